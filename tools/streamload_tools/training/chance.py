"""Whether a score could be luck."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

STANDARD_ERRORS = 2  # a useless model passes about one time in forty
# Two clips in different folds each help to predict the other, so their luck counts twice.
CROSS_VALIDATED_VARIANCE = 2


def beats_chance(
    labels: NDArray, predicted: NDArray, groups: NDArray, *, is_cross_validated: bool
) -> bool:
    """Whether the UAR is clearly above chance. Nothing may have been tuned on `predicted`.

    Clips of one speaker err together, so the error also counts the spread between groups.
    """
    classes = np.unique(labels)
    chance, recalls, variance = 1 / len(classes), [], 0.0
    for label in classes:
        own = labels == label
        hits = predicted[own] == label
        _, group = np.unique(groups[own], return_inverse=True)
        between_groups = np.square(np.bincount(group, hits - hits.mean())).sum() / len(hits) ** 2
        between_clips = chance * (1 - chance) / len(hits)
        recalls.append(hits.mean())
        variance += max(between_groups, between_clips)
    if is_cross_validated:
        variance *= CROSS_VALIDATED_VARIANCE
    error = np.sqrt(variance) / len(classes)
    return bool(np.mean(recalls) - STANDARD_ERRORS * error > chance)


def correlates(
    ratings: NDArray, predicted: NDArray, groups: NDArray, *, is_cross_validated: bool
) -> bool:
    """The same for columns of numbers: whether r is clearly above 0 for any of them."""
    _, group = np.unique(groups, return_inverse=True)
    centred = [each - each.mean(axis=0) for each in (ratings, predicted)]
    products = np.prod([each / (each.std(axis=0) + 1e-12) for each in centred], axis=0)
    # Each further column is a further chance of luck.
    needed = -NormalDist().inv_cdf(NormalDist().cdf(-STANDARD_ERRORS) / ratings.shape[1])
    for own in products.T:
        between_groups = np.square(np.bincount(group, own - own.mean())).sum() / len(own) ** 2
        variance = max(between_groups, 1 / len(own))
        variance *= CROSS_VALIDATED_VARIANCE if is_cross_validated else 1
        if own.mean() > needed * np.sqrt(variance):
            return True
    return False
