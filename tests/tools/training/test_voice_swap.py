import numpy as np
import pytest

import streamload
from support.studies import write_rows


@pytest.fixture(autouse=True)
def one_core(monkeypatch, tmp_path):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.chdir(tmp_path)


def corpus(folder, microphone, labels, rng):
    """`pitch` tells the labels apart, though weakly, and `hiss` only the corpora."""
    folder.mkdir()
    rows = [
        {
            "speaker": f"{folder.name}{speaker}",
            "emotion": label,
            "pitch": round(rng.normal(1.5 * (label == "fear")), 4),
            "hiss": round(rng.normal(microphone, 0.3), 4),
            "gappy": "" if rng.random() < 0.3 else round(rng.normal(), 4),
        }
        for speaker in range(9)
        for label in labels * 15
    ]
    return write_rows(folder / "manifest.csv", rows)


@pytest.mark.filterwarnings("ignore:.*missing numbers")
def test_a_microphone_is_no_evidence_against_a_label_that_its_corpus_lacks(tmp_path):
    rng = np.random.default_rng(0)
    both = corpus(tmp_path / "studio", 0, ["neutral", "fear"], rng)
    calm = corpus(tmp_path / "phone", 4, ["neutral"], rng)
    model = streamload.train([both, calm], label="emotion", out="m")
    scores = model.score_rows([[2.5, 4, 0], [-1, 4, 0], [2.5, 0, 0], [-1, 0, 0]])
    assert [model.labels[score.logits.argmax()] for score in scores] == ["fear", "neutral"] * 2
