import pytest

from streamload.audio.files import read
from streamload.corpora import load
from streamload_tools.studies.prosody import pauses_found, pitch_score, syllable_errors


@pytest.fixture(scope="module")
def acted(corpora):
    rows = load([corpora / "crema-d"], label=None, where=["fold=1"]).rows[::13]
    return [read(row.path) for row in rows], [row.value("sentence") for row in rows]


@pytest.fixture(scope="module")
def reading(corpora):
    rows = load([corpora / "librispeech"], label=None, where=["split=test"]).rows[::10]
    return [read(row.path) for row in rows]


def test_pitch_agrees_with_praat(acted, reading):
    for clips, least_found in ((acted[0], 0.7), (reading, 0.9)):
        score = pitch_score(clips)
        assert score.agreeing >= 0.95
        assert score.found >= least_found


def test_pauses_cut_into_real_speech_are_found(acted, reading):
    assert pauses_found(reading) == 1
    assert pauses_found(acted[0]) >= 0.9


def test_syllables_are_counted_within_a_fifth(acted):
    assert abs(syllable_errors(*acted)).mean() <= 0.2
