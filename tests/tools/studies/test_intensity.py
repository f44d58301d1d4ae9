import pytest

from streamload_tools.studies.intensity import EMOTIONS, strong_against_normal


def test_emotions_are_compared_alone_and_together():
    clips = [
        {"file": f"a/03-01-05-0{take}-01-01-07.wav", "true_label": label, "arousal": 2 * n + take}
        for n, label in enumerate(EMOTIONS)
        for take in (1, 2)
    ]
    found = strong_against_normal([*clips, clips[0] | {"arousal": None}])
    assert found == pytest.approx(dict.fromkeys(EMOTIONS, 1) | {"together": 6 / 9})
