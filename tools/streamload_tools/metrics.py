"""Scores of predictions, and their spread over resampled speakers."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

RESAMPLES = 2000
MOST_GROUPS = 1000  # more are pooled at random, which leaves the spread as it is
CONFIDENCE = 0.95
CALIBRATION_BINS = 10

Interval = tuple[float, float]


def uar(truth: ArrayLike, predicted: ArrayLike) -> float:
    """Unweighted average recall, over the classes that occur in `truth`."""
    _, classes = np.unique(truth, return_inverse=True)
    hits = np.asarray(truth) == np.asarray(predicted)
    return float(np.mean(np.bincount(classes, hits) / np.bincount(classes)))


def ccc(truth: NDArray, predicted: NDArray) -> float:
    """Lin's concordance: r, less what a wrong mean or spread costs."""
    concordance, _ = Bootstrap(np.zeros(len(truth))).agreement(truth, predicted)
    return float(np.nan_to_num(concordance[0]))


def confidence_bins(confidence: NDArray) -> NDArray[np.intp]:
    return np.minimum(confidence * CALIBRATION_BINS, CALIBRATION_BINS - 1).astype(np.intp)


def interval(samples: NDArray) -> Interval | None:
    """The central range of a `Bootstrap`'s samples, or None if there was nothing to resample."""
    resampled = samples[1:][np.isfinite(samples[1:])]
    if not len(resampled):
        return None
    low, high = np.quantile(resampled, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


class Bootstrap:
    """Resamples whole groups, because one speaker's clips are right or wrong together.

    Each method gives an array: the figure for the data as it is, then for each resample. It is
    NaN where there is nothing to count. The draws depend on the groups alone, so subtracting
    two models' arrays gives a paired difference.
    """

    def __init__(self, groups: ArrayLike) -> None:
        names, numbers = np.unique(groups, return_inverse=True)
        rng, count = np.random.default_rng(0), min(len(names), MOST_GROUPS)
        self._groups = rng.permutation(len(names))[numbers] % count
        draws = rng.multinomial(count, np.full(count, 1 / count), RESAMPLES if count > 1 else 0)
        self._weights = np.concatenate((np.ones((1, count)), draws))

    def mean(self, values: NDArray, counts: NDArray | None = None) -> NDArray:
        """The sum of `values` over the sum of `counts`, which is one a clip unless given."""
        return self.uar(values, np.zeros(len(values), np.intp), counts)

    def uar(self, hits: NDArray, truth: NDArray, counts: NDArray | None = None) -> NDArray:
        totals = self._sums(np.ones(len(hits)) if counts is None else counts, truth)
        recalls = self._sums(hits, truth) / np.maximum(totals, 1)
        return _ratio(recalls.sum(axis=1), (totals > 0).sum(axis=1))

    def agreement(self, truth: NDArray, predicted: NDArray) -> tuple[NDArray, NDArray]:
        """The concordance correlation coefficient, and Pearson's r."""
        x, y = (np.asarray(each, float) - np.mean(truth) for each in (truth, predicted))
        mean_x, mean_y = self.mean(x), self.mean(y)
        spread_x, spread_y = self.mean(x * x) - mean_x**2, self.mean(y * y) - mean_y**2
        shared = self.mean(x * y) - mean_x * mean_y
        return (
            _ratio(2 * shared, spread_x + spread_y + (mean_x - mean_y) ** 2),
            _ratio(shared, np.sqrt((spread_x * spread_y).clip(0))).clip(-1, 1),
        )

    def ece(self, confidence: NDArray, hits: NDArray) -> NDArray:
        """Expected calibration error of the top choice. NaN marks a clip without one."""
        is_known = ~np.isnan(confidence)
        confidence = np.nan_to_num(confidence)
        bins = confidence_bins(confidence)
        gaps = np.abs(self._sums(is_known * (confidence - hits), bins))
        errors = _ratio(gaps.sum(axis=1), self._sums(is_known, bins).sum(axis=1))
        # Resampling adds noise, and absolute gaps turn noise into error: take that excess off.
        resampled = errors[1:]
        if np.isfinite(resampled).any():
            errors[1:] = (resampled - np.nanmedian(resampled) + errors[0]).clip(0, 1)
        return errors

    def _sums(self, values: NDArray, strata: NDArray) -> NDArray:
        """(samples, strata)."""
        by_group = np.zeros((self._weights.shape[1], strata.max() + 1))
        np.add.at(by_group, (self._groups, strata), values)
        return self._weights @ by_group


def _ratio(above: NDArray, below: NDArray) -> NDArray:
    return np.divide(above, below, out=np.full(len(above), np.nan), where=below > 0)
