"""Fitting the one linear map that gives derived values beside a model's labels."""

import numpy as np
from sklearn.linear_model import Ridge

from streamload.frontend.frames import Floats
from streamload.models.score import softmax
from streamload.models.stages import Derivation, Projection
from streamload_tools.training.coordinates import Coordinates
from streamload_tools.training.splits import InnerFolds
from streamload_tools.training.windows import Mask, Windows

# Probabilities place a clip among the labels, and a regression tells a strong take from a mild one.
# This share is for the value that it fits best. Others, such as valence, lean on it less.
REGRESSION_SHARE = 0.6
PENALTY = 0.008  # as a share of the components' whole variance
FEW_CLIPS = 1200  # with fewer, the penalty grows in proportion
ORDINARY_WEIGHT = 0.2  # of all ordinary speech, against all labelled speech
CORPUS_WEIGHT = 3.0  # of each corpus's mean at rest, so that no microphone has a mood of its own
# Strangers' values spread less than held-out speakers' do, and tanh narrows them further.
GAIN = 1.35


def fit_derivation(
    coordinates: Coordinates,
    windows: Windows,
    inner: InnerFolds,
    projection: Projection,
    logits: Floats,
    resting: int | None,
) -> Derivation:
    """`logits` are out of fold, for the scored windows. They set the spread and the zero."""
    scored, count = windows[inner.is_scored], len(coordinates.names)
    by_split = [
        _regression(coordinates, windows[learned], projection, resting).predict(
            projection.project(windows.features[held])
        )
        for learned, held in inner.splits()
    ]
    regressed = inner.in_order(by_split).reshape(-1, count)
    placed = softmax(logits) @ coordinates.of_labels

    # Each part gets its share of the spread, and their sum spreads as the labels do.
    clips = scored.in_result
    explained = _explained(regressed[clips], coordinates.of_labels[scored.labels[clips]])
    share = REGRESSION_SHARE * explained / explained.max()
    by_regression = share / _spread(regressed[clips])
    by_place = (1 - share) / _spread(placed[clips])
    mixed = by_regression * regressed + by_place * placed
    gain = GAIN * coordinates.of_labels.std(axis=0) / _spread(mixed[clips])

    final = _regression(coordinates, windows[inner.is_learned], projection, resting)
    from_components = by_regression * final.coef_.reshape(count, -1).T
    weights = gain * np.concatenate((from_components, by_place * coordinates.of_labels))
    shift = _shift(gain * mixed, scored, coordinates, resting)
    bias = gain * by_regression * final.intercept_ + shift
    return Derivation(weights.astype(np.float32), bias.astype(np.float32))


def _regression(
    coordinates: Coordinates, windows: Windows, projection: Projection, resting: int | None
) -> Ridge:
    """From components to targets, which are 0 for ordinary speech."""
    components, is_ordinary = projection.project(windows.features), windows.is_ordinary
    labelled = np.count_nonzero(~is_ordinary)
    targets = coordinates.targets(windows.rows, windows.labels) * ~is_ordinary[:, None]
    weights = np.where(is_ordinary, ORDINARY_WEIGHT / max(is_ordinary.sum(), 1), 1 / labelled)
    at_rest = windows.labels == resting
    means, wanted = (_corpus_means(each, windows, at_rest) for each in (components, targets))
    penalty = PENALTY * max(1, FEW_CLIPS / len(set(windows.clips)))
    return Ridge(penalty * components.var(axis=0).sum() + 1e-6).fit(
        np.concatenate((components, means)),
        np.concatenate((targets, wanted)),
        np.pad(weights, (0, len(means)), constant_values=CORPUS_WEIGHT),
    )


def _shift(
    values: Floats, scored: Windows, coordinates: Coordinates, resting: int | None
) -> Floats:
    """Ordinary speech goes to 0. Without any, the resting label or all labels go in place."""
    if scored.is_ordinary.any():
        return -_corpus_means(values, scored, scored.is_ordinary).mean(axis=0)
    at_rest = scored.labels == resting
    chosen = at_rest if at_rest.any() else ~at_rest
    return (coordinates.of_labels[scored.labels] - values)[chosen].mean(axis=0)


def _corpus_means(rows: Floats, windows: Windows, among: Mask) -> Floats:
    """One row for each corpus, from its windows as they were recorded."""
    is_used, corpora = among & windows.is_plain, windows.of_rows("corpus")
    means = [rows[is_used & (corpora == each)].mean(axis=0) for each in np.unique(corpora[is_used])]
    return np.array(means, np.float32).reshape(-1, rows.shape[1])


def _explained(values: Floats, wanted: Floats) -> Floats:
    """The squared correlation of each column, never quite 0."""
    covariance = ((values - values.mean(axis=0)) * wanted).mean(axis=0)
    return np.square(covariance.clip(0) / (_spread(values) * _spread(wanted))) + np.float32(1e-4)


def _spread(values: Floats) -> Floats:
    return values.std(axis=0) + np.float32(1e-4)
