"""k nearest neighbours, among a condensed set of points."""

import numpy as np
from onnx.helper import make_node
from sklearn.cluster import KMeans
from sklearn.neighbors import KNeighborsClassifier

from streamload.frontend.frames import Floats
from streamload_tools.method_b.discriminants import SPACES, axes_of
from streamload_tools.method_b.member import Labels, Member, graph

# An equal number for each class balances the vote, and bounds the model's size and cost.
MOST_POINTS = 64
FEWEST_POINTS = 8


class Neighbours:
    def __init__(self, axes: Floats, points: Floats, labels: Labels, k: int) -> None:
        self._axes, self._points, self._labels, self._k = axes, points, labels, k
        self._vote = KNeighborsClassifier(k, algorithm="brute").fit(points, labels)

    def probabilities(self, components: Floats) -> Floats:
        return self._vote.predict_proba(components @ self._axes).astype(np.float32)

    def onnx(self) -> bytes:
        ballots = np.eye(len(self._vote.classes_), dtype=np.float32)[self._labels]
        return as_graph(self._axes, self._points, ballots, self._k)


def as_graph(axes: Floats, points: Floats, ballots: Floats, k: int) -> bytes:
    """The mean ballot of the nearest points p to x: those with the greatest x.p - p.p / 2."""
    constants = {
        "points": (points @ axes.T).astype(np.float32),
        "bias": -np.square(points).sum(axis=1, dtype=np.float32) / 2,
        "k": np.array([k], np.int64),
        "ballots": ballots,
    }
    nodes = [
        make_node("Gemm", ["components", "points", "bias"], ["nearness"], transB=1),
        make_node("TopK", ["nearness", "k"], ["greatest", "nearest"]),
        make_node("Gather", ["ballots", "nearest"], ["votes"]),
        make_node("ReduceMean", ["votes"], ["mean"], axes=[1], keepdims=0),
    ]
    return graph(nodes, constants, len(axes), ballots.shape[1])


def _condense(points: Floats, count: int, seed: int) -> Floats:
    distinct = np.unique(points, axis=0)
    if len(distinct) <= count:
        return distinct
    means = KMeans(count, init="random", n_init=1, max_iter=8, random_state=seed)
    return means.fit(distinct).cluster_centers_


def _fit(components: Floats, labels: Labels, seed: int, *, k: int, space: str) -> Neighbours:
    axes = axes_of(space, components, labels)
    components, sizes = components @ axes, np.bincount(labels)
    count = int(np.clip(sizes.min(), FEWEST_POINTS, MOST_POINTS))
    kept = [_condense(components[labels == label], count, seed) for label in range(len(sizes))]
    kept_labels = np.repeat(np.arange(len(sizes)), [len(points) for points in kept])
    return Neighbours(axes, np.concatenate(kept), kept_labels, min(k, len(kept_labels) // 2))


KNN = Member(_fit, [{"k": k, "space": space} for space in SPACES for k in (20, 9)])
