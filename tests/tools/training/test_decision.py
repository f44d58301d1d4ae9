import numpy as np
import pytest

from streamload.models.score import softmax
from streamload_tools.method_b.projection import fit_projection
from streamload_tools.training.decision import fit_novelty, fit_thresholds


def labelled(effect, classes, seed, rows=300):
    """Fit on calibrated logits. Whether each of the fresh clips that get a label is right."""
    labels = np.arange(rows + 5000) % classes
    noise = np.random.default_rng(seed).normal(size=(len(labels), classes))
    logits = max(effect, 0.1) * (noise + effect * np.eye(classes)[labels])
    thresholds = fit_thresholds(labels[:rows], logits[:rows], None)
    best = logits.argmax(axis=1)
    return (best == labels)[rows:][(softmax(logits).max(axis=1) >= thresholds[best])[rows:]]


@pytest.mark.parametrize("classes", [2, 3, 6])
def test_the_better_the_model_the_more_it_labels(classes):
    useless, weak, strong = (
        [labelled(effect, classes, seed) for seed in range(10)] for effect in (0, 0.3, 3)
    )
    assert np.mean([len(hits) for hits in useless]) < 0.02 * 5000
    assert np.mean([len(hits) for hits in weak]) < 0.2 * 5000
    assert min(len(hits) for hits in strong) > 0.75 * 5000
    assert np.concatenate(strong).mean() > 0.9


def test_a_middling_model_of_many_labels_names_its_surest_clips():
    hits = np.concatenate([labelled(1.1, 7, seed) for seed in range(10)])  # 45 % are right
    assert 0.1 < len(hits) / 50_000 < 0.3
    assert hits.mean() > 0.6


def test_guessing_the_commonest_label_earns_no_threshold():
    labels = (np.arange(200) % 10 == 0).astype(int)
    logits = np.tile([1.0, 0], (200, 1)) + np.random.default_rng(0).normal(0, 0.01, (200, 2))
    assert softmax(logits).max(axis=1).mean() < fit_thresholds(labels, logits, None).min()


def test_a_sound_between_noise_and_speech_is_strange_but_new_speech_is_not():
    speech, unheard, noise = np.random.default_rng(0).normal(size=(3, 1000, 8)).astype(np.float32)
    projection = fit_projection(speech, seed=0)
    novelty = fit_novelty(projection, speech, noise + np.float32(2.5))
    nearer_speech = np.full((1, 8), 1.15, np.float32)
    assert novelty.strangeness(projection.standardise(nearer_speech)) > 1
    assert (novelty.strangeness(projection.standardise(unheard)) > 1).mean() < 0.01
