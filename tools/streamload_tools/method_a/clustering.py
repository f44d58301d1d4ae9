"""The states: k-means centroids of the windows' mean features, with k at the elbow."""

import numpy as np
from sklearn.cluster import KMeans

from streamload.errors import InputError
from streamload.frontend.frames import Floats

ELBOW_STATES = 8  # the most that the elbow considers
MOST_STATES = 32  # each may add two sets of HMMs
STARTS = 5


def find_states(means: Floats, count: int | None) -> tuple[Floats, dict[int, float]]:
    """The centroids, and the squared error at each k. Without `count`, k is the elbow.

    No seed reaches k-means: two values of k are often close, and chance should not choose.
    """
    most = min(MOST_STATES, len(np.unique(means.round(3), axis=0)))
    if count is not None and not 1 <= count <= most:
        raise InputError(f"cannot make {count} clusters: choose from 1 to {most}")
    tried = sorted({*range(1, min(ELBOW_STATES, most) + 1), count or 1})
    fits = {k: KMeans(k, n_init=STARTS, random_state=0).fit(means) for k in tried}
    errors = {k: float(fit.inertia_) for k, fit in fits.items()}
    return fits[count or elbow(errors)].cluster_centers_, errors


def elbow(errors: dict[int, float]) -> int:
    """The k whose error lies farthest below the straight line from the first to the last."""
    counts, values = zip(*errors.items(), strict=True)
    return counts[np.argmax(np.linspace(values[0], values[-1], len(values)) - values)]
