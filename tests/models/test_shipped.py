"""The shipped model still answers as it did. After retraining it, renew the two figures below."""

import csv

import pytest

import streamload
from streamload_tools.metrics import uar

# From `streamload predict streamload/assets/demo.opus --json`.
DEMO_PROBABILITIES = {
    "anger": 0.109,
    "disgust": 0.015,
    "fear": 0.072,
    "happiness": 0.176,
    "neutral": 0.583,
    "sadness": 0.044,
}
LEAST_UAR = 0.62  # the sample scores 0.68; a sound retraining moves that by a few points

EVERY = 13  # coprime with the number of emotions, so that the sample holds them all


def test_the_demo_clip_has_its_known_probabilities(demo_clip):
    result = streamload.classify(demo_clip)
    # The tolerance is for int8 arithmetic, which differs between processors.
    assert result.probabilities == pytest.approx(DEMO_PROBABILITIES, abs=0.03)
    assert result.label == max(DEMO_PROBABILITIES, key=DEMO_PROBABILITIES.get)


def test_real_clips_of_unseen_speakers_are_still_recognised(corpora):
    with (corpora / "crema-d" / "manifest.csv").open(newline="") as manifest:
        rows = [row for row in csv.DictReader(manifest) if row["fold"] == "1"][::EVERY]
    results = [streamload.classify(corpora / "crema-d" / row["file"]) for row in rows]
    chosen = [max(odds, key=odds.get) if (odds := r.probabilities) else "" for r in results]
    assert uar([row["emotion"] for row in rows], chosen) >= LEAST_UAR
