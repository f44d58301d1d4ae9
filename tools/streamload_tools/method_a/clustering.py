"""The states: k-means centroids of the windows' mean features, with k at the elbow."""

import numpy as np
from sklearn.cluster import KMeans

from streamload.errors import InputError
from streamload.frontend.frames import Floats

MOST_STATES = 8  # that the elbow considers
STARTS = 20


def find_states(means: Floats, count: int | None, seed: int) -> tuple[Floats, dict[int, float]]:
    """The centroids, and the squared error at each k. Without `count`, k is the elbow."""
    distinct = len(np.unique(means.round(3), axis=0))
    if count is not None and not 1 <= count <= distinct:
        raise InputError(f"cannot make {count} clusters: choose from 1 to {distinct}")
    # Only the chosen k is worth many starts; the curve barely moves with them.
    errors = {
        k: float(KMeans(k, n_init=2, random_state=seed).fit(means).inertia_)
        for k in range(1, min(MOST_STATES, distinct) + 1)
    }
    count = count or elbow(errors)
    best = KMeans(count, n_init=STARTS, random_state=seed).fit(means)
    errors[count] = float(best.inertia_)
    # Numbered along the feature that varies most, so a state keeps its number across seeds.
    order = best.cluster_centers_[:, means.var(axis=0).argmax()].argsort()
    return best.cluster_centers_[order], errors


def elbow(errors: dict[int, float]) -> int:
    """The k whose error lies farthest below the straight line from the first to the last."""
    counts, values = zip(*errors.items(), strict=True)
    return counts[np.argmax(np.linspace(values[0], values[-1], len(values)) - values)]
