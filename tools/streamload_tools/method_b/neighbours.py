"""k nearest neighbours, among a condensed set of points."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier

from streamload.frontend.frames import Floats
from streamload_tools.method_b.member import FromSklearn, Labels, Member

# An equal number for each class balances the vote, and bounds the model's size and cost.
MOST_POINTS = 64
FEWEST_POINTS = 8


def _condense(points: Floats, count: int, seed: int) -> Floats:
    distinct = np.unique(points, axis=0)
    if len(distinct) <= count:
        return distinct
    means = KMeans(count, init="random", n_init=1, max_iter=8, random_state=seed)
    return means.fit(distinct).cluster_centers_


def _fit(components: Floats, labels: Labels, seed: int, *, k: int) -> FromSklearn:
    sizes = np.bincount(labels)
    count = int(np.clip(sizes.min(), FEWEST_POINTS, MOST_POINTS))
    kept = [_condense(components[labels == label], count, seed) for label in range(len(sizes))]
    kept_labels = np.repeat(np.arange(len(sizes)), [len(points) for points in kept])
    vote = KNeighborsClassifier(min(k, len(kept_labels) // 2), algorithm="brute")
    return FromSklearn(vote.fit(np.concatenate(kept), kept_labels), {"optim": "cdist"})


KNN = Member(_fit, [{"k": 20}, {"k": 9}])
