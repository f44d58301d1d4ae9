import numpy as np
import pytest

from streamload_tools.training.chance import beats_chance


def share_passing(classes, effect, trials=500):
    """Cross-validate a nearest-mean classifier on 36 rows of six speakers, many times."""
    rng, rows = np.random.default_rng(0), np.arange(36)
    labels, groups, folds = rows % classes, rows // 6, rows // 12
    passed = 0
    for _ in range(trials):
        features = rng.normal(size=(36, 8)) + effect * np.eye(8)[labels]
        predicted = np.zeros(36, int)
        for held in (folds == fold for fold in range(3)):
            means = [features[~held & (labels == n)].mean(axis=0) for n in range(classes)]
            predicted[held] = np.square(features[held, None] - means).sum(axis=2).argmin(axis=1)
        passed += beats_chance(labels, predicted, groups, is_cross_validated=True)
    return passed / trials


@pytest.mark.parametrize("classes", [2, 3])
def test_noise_passes_at_most_one_time_in_forty_and_a_clear_effect_passes(classes):
    assert share_passing(classes, effect=0) <= 1 / 40
    assert share_passing(classes, effect=2.5, trials=100) > 0.9
