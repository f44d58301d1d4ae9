"""The shipped model still answers as it did. After retraining it, renew the two figures below."""

import csv
from collections import Counter

import numpy as np
import pytest

import streamload
from streamload import baselines
from streamload.frontend.analyser import analyse
from streamload_tools.metrics import uar

# From `streamload predict streamload/assets/demo.opus --json`.
DEMO_PROBABILITIES = {
    "anger": 0.131,
    "disgust": 0.006,
    "fear": 0.010,
    "happiness": 0.045,
    "neutral": 0.802,
    "sadness": 0.005,
}
LEAST_UAR = 0.62  # a sound retraining moves the sample's score by a few points

EVERY = 13  # coprime with the number of emotions, so that the sample holds them all


def test_the_demo_clip_has_its_known_probabilities(demo_clip):
    result = streamload.classify(demo_clip)
    # The tolerance is for int8 arithmetic, which differs between processors.
    assert result.probabilities == pytest.approx(DEMO_PROBABILITIES, abs=0.03)
    assert result.label == max(DEMO_PROBABILITIES, key=DEMO_PROBABILITIES.get)


def test_real_clips_of_unseen_speakers_are_still_recognised(corpora):
    with (corpora / "crema-d" / "manifest.csv").open(newline="") as manifest:
        rows = [row for row in csv.DictReader(manifest) if row["fold"] == "1"][::EVERY]
    results = [streamload.classify(corpora / "crema-d" / row["file"], prior="even") for row in rows]
    chosen = [max(odds, key=odds.get) if (odds := r.probabilities) else "" for r in results]
    assert uar([row["emotion"] for row in rows], chosen) >= LEAST_UAR


def test_everyday_speech_is_mostly_neutral(corpora):
    with (corpora / "speechocean" / "manifest.csv").open(newline="") as manifest:
        rows = [row for row in csv.DictReader(manifest) if row["split"] == "test"][::5]
    messages = (
        x for row in rows for x in streamload.timeline(corpora / "speechocean" / row["file"])
    )
    labels = Counter(each.label for each in messages if isinstance(each, streamload.Prediction))
    assert labels["neutral"] > 0.6 * labels.total()
    assert labels["neutral"] + labels[None] > 0.93 * labels.total()


def test_a_tune_cannot_be_enrolled():
    time_s = np.arange(16_000) / 16_000
    notes = [
        sum(np.sin(2 * np.pi * k * hz * time_s) / k for k in range(1, 9)) for hz in (220, 262, 330)
    ]
    frames = analyse(np.tile(np.concatenate(notes) * 0.1, 4).astype(np.float32))
    frames["speech"] = 1  # as when the detector is fooled
    with pytest.raises(streamload.InputError, match="music or noise"):
        baselines.save("ada", frames)
