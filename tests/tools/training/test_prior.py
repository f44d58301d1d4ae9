import numpy as np
import pytest

from streamload.models.score import softmax
from streamload_tools.training import prior

SAD, CALM, ANGRY = range(3)


def everyday(count, sadness, seed):
    """Logits of plain speech, which sounds somewhat sad and never angry."""
    return np.random.default_rng(seed).normal([sadness, 1, -2], 1, (count, 3)).astype(np.float32)


def alarms(fitted, logits):
    probabilities = softmax(logits + fitted.log_odds)
    best = probabilities.argmax(axis=1)
    return (best != CALM) & (probabilities.max(axis=1) >= fitted.thresholds[best])


def test_the_worst_corpus_sets_the_false_alarms_and_a_telling_class_is_not_held_back():
    logits = np.concatenate([everyday(3000, -0.5, 0), everyday(600, 1, 1)])
    corpora = np.repeat(["books", "calls"], [3000, 600])
    fitted = prior.everyday_prior(logits, corpora, CALM, is_relative=False)
    assert alarms(fitted, everyday(9000, 1, 2)).mean() == pytest.approx(prior.FALSE_SHARE, abs=0.02)
    assert fitted.log_odds[ANGRY] > fitted.log_odds[SAD] + 1
    assert alarms(fitted, np.array([[0, 0, 2]], np.float32)).all()


def test_only_uneven_data_has_a_prior_of_its_own():
    thresholds = np.full(2, 0.6, np.float32)
    assert prior.own_prior(np.repeat([0, 1], [50, 52]), thresholds) is None
    uneven = prior.own_prior(np.repeat([0, 1], [20, 80]), thresholds)
    assert softmax(uneven.log_odds) == pytest.approx([0.2, 0.8])
