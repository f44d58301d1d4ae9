import numpy as np
import pytest

from streamload_tools.encoder.targets import make_targets

NAMES = ["anger", "neutral", "sadness"]


def corpus(clips):
    """Features in which the voice is louder than the class, for (class, label, speaker) triples."""
    rng = np.random.default_rng(0)
    kinds = dict(zip(NAMES, rng.normal(0, 1, (3, 300)), strict=True))
    voices = {name: rng.normal(0, 2, 300) for name in sorted({clip[2] for clip in clips})}
    heard = np.array([kinds[kind] + voices[speaker] for kind, _, speaker in clips])
    _, labels, speakers = zip(*clips, strict=True)
    return heard + rng.normal(0, 0.3, heard.shape), labels, speakers


ACTED = [(name, name, f"actor{n}") for n in range(6) for name in NAMES] * 10


def nearest_class(targets, rows):
    means = targets.features[:180].reshape(60, 3, -1).mean(axis=0)
    return np.square(targets.features[rows, None] - means).sum(axis=2).argmin(axis=1).tolist()


def test_a_readers_average_is_neutral_but_an_outburst_is_not():
    read = [("neutral", None, "reader")] * 39 + [("anger", None, "reader")]
    targets = make_targets(*corpus(ACTED + read), "neutral")
    assert nearest_class(targets, slice(-40, None)) == [1] * 39 + [0]
    assert targets.probabilities.sum(axis=1) == pytest.approx([1] * 180 + [0] * 40, abs=1e-5)


def test_a_class_that_a_corpus_lacks_is_not_learned_against():
    other = [(name, name, "other/actor") for name in ("anger", "anger", "neutral")] * 10
    targets = make_targets(*corpus(ACTED + other), "neutral")
    assert np.exp(targets.log_odds[0]) == pytest.approx([1, 1, 1], abs=0.001)
    assert np.exp(targets.log_odds[-1]) == pytest.approx([1, 0.5, 0], abs=0.001)
    assert not targets.probabilities[-30:, 2].any()


def test_features_tell_the_class_and_not_the_voice():
    features = make_targets(*corpus(ACTED), "neutral").features[:180].reshape(10, 6, 3, -1)
    between_voices = features.mean(axis=(0, 2)).var(axis=0).sum()
    between_classes = features.mean(axis=(0, 1)).var(axis=0).sum()
    assert between_voices < between_classes / 3


def test_someone_who_is_only_ever_angry_stays_angry():
    targets = make_targets(*corpus(ACTED + [("anger", "anger", "shouter")] * 30), "neutral")
    assert targets.probabilities[-30:, 0].min() > 0.8


def test_without_a_resting_label_ordinary_speech_teaches_no_class():
    targets = make_targets(*corpus(ACTED + [("neutral", None, "reader")] * 5), None)
    assert not targets.probabilities[-5:].any()
    assert np.isfinite(targets.features).all()
