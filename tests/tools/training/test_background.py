import json

import numpy as np
import pytest

import streamload
from streamload import corpora
from streamload.frontend.frames import RATE_HZ
from streamload_tools.extraction.examples import extract
from streamload_tools.options import Options
from streamload_tools.training.background import background_caveats
from support.studies import write_rows, write_wav

pytestmark = pytest.mark.filterwarnings("ignore::streamload.errors.StreamloadWarning")
PROSODY = {"encoder": "none", "method_a": False, "augment": 0}


@pytest.fixture
def study(tmp_path, speech, monkeypatch):
    """Clips under a hiss, of which each label has its own level of voice and of hiss."""
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")

    def write(gains, hisses):
        rng, rows = np.random.default_rng(0), []
        for number in range(12 * len(gains)):
            label, start = number % len(gains), rng.integers(len(speech) - 2 * RATE_HZ)
            voice = np.pad(gains[label] * speech[start : start + 2 * RATE_HZ], (RATE_HZ // 2, 0))
            hiss = rng.normal(0, hisses[label] * rng.uniform(0.8, 1.2), len(voice))
            path = write_wav(tmp_path / f"{number}.wav", voice + hiss)
            rows.append({"file": path, "speaker": number // len(gains) % 4, "kind": "abc"[label]})
        return write_rows(tmp_path / "manifest.csv", rows)

    return write


def caveats(manifest):
    return background_caveats(extract(corpora.load([manifest], label="kind"), Options(**PROSODY)))


def test_labels_that_differ_only_in_the_voice_raise_no_doubt(study):
    assert caveats(study([1, 0.3], [0.002, 0.002])) == []


def test_the_label_that_was_recorded_elsewhere_is_named(study):
    (caveat,) = caveats(study([1, 1, 1], [0.002, 0.002, 0.006]))
    assert "'c'" in caveat


def test_training_and_cross_validation_warn_and_write_it_down(study, tmp_path):
    manifest, out = study([1, 1], [0.002, 0.006]), tmp_path / "model"
    with pytest.warns(streamload.StreamloadWarning, match="background alone"):
        streamload.train(manifest, label="kind", out=out, **PROSODY)
    with pytest.warns(streamload.StreamloadWarning, match="background alone"):
        report = streamload.evaluate(manifest, label="kind", windows=False, **PROSODY)
    stored = json.loads((out / "report.json").read_text())["caveats"]
    for text in ((out / "CARD.md").read_text(), " ".join(stored), " ".join(report.caveats)):
        assert "background alone" in text
