import numpy as np
import pytest

from streamload.models.method_a.hmm import Hmms
from streamload_tools.method_a import baum_welch


@pytest.fixture(scope="module")
def sequences():
    """Two models' sequences, which drift slowly: (models, features, frames, sequences)."""
    steps = np.random.default_rng(0).normal(size=(2, 3, 30, 70))
    return (steps.cumsum(axis=2) / 4).astype(np.float32)


def test_a_step_without_its_prior_is_hmmlearns(with_hmmlearn, sequences, monkeypatch):
    monkeypatch.setattr(baum_welch, "PRIOR_FRAMES", 1e-6)
    monkeypatch.setattr(baum_welch, "VARIANCE_FLOOR", 0)
    monkeypatch.setattr(baum_welch, "SLAB_DENSITIES", 1)
    start = baum_welch.initial(sequences)
    ours = baum_welch.fit(start, sequences, start, iterations=1)
    for model, own in enumerate(sequences):
        theirs = with_hmmlearn.as_hmmlearn(start, (model,)).set_params(n_iter=1)
        theirs.fit(own.T.reshape(-1, 3).astype(float), [30] * 70)
        # hmmlearn measures the variances about the means that it began the step with.
        variances = theirs.covars_ - (theirs.means_ - start.means[model]) ** 2
        expected = theirs.startprob_, theirs.transmat_, theirs.weights_, theirs.means_, variances
        for found, wanted in zip(ours, expected, strict=True):
            np.testing.assert_allclose(found[model], wanted, atol=1e-3)


def test_log_likelihoods_are_hmmlearns_and_rise_with_training(with_hmmlearn, sequences):
    start, totals = baum_welch.initial(sequences), []
    for iterations in (1, 3, 9):
        hmms = baum_welch.fit(start, sequences, start, iterations)
        found = baum_welch.log_likelihoods(Hmms(*(part[:, None] for part in hmms)), sequences)
        expected = [with_hmmlearn.as_hmmlearn(hmms, (1,)).score(own) for own in sequences[1].T]
        np.testing.assert_allclose(found[1, 0], expected, atol=1e-2)
        totals.append(found.sum())
    assert totals[0] < totals[1] < totals[2]


@pytest.mark.parametrize("value", [0, 6])
def test_one_repeated_frame_collapses_nothing(value):
    sequences = np.full((1, 4, 50, 200), value, np.float32)
    start = baum_welch.initial(sequences)
    hmms = baum_welch.fit(start, sequences, start, iterations=30)
    assert all(np.isfinite(part).all() for part in hmms)
    assert hmms.variances.min() >= np.float32(baum_welch.VARIANCE_FLOOR)
