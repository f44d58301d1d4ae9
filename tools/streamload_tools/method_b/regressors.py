"""The members that have a regression form. Each gives a graph from components to ratings.

The ratings (rows, values) come standardised.
"""

import numpy as np
import torch
from onnx.helper import make_node
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.svm import LinearSVR

from streamload.frontend.frames import Floats
from streamload_tools.method_b import forest, neighbours, network
from streamload_tools.method_b.descent import NOISES, descend
from streamload_tools.method_b.member import Member, exported, graph

MOST_POINTS = 500  # bounds the size and cost of the nearest neighbours
RIDGE_FOR_AXES = 1000.0
LEADING_COMPONENTS = 8


def _affine(weights: Floats, bias: Floats) -> bytes:
    constants = {"weights": weights.astype(np.float32), "bias": bias.astype(np.float32)}
    node = make_node("Gemm", ["components", "weights", "bias"], ["values"])
    return graph([node], constants, *weights.shape)


def _ridge_weights(components: Floats, ratings: Floats, penalty: float) -> Floats:
    return Ridge(penalty).fit(components, ratings).coef_.reshape(ratings.shape[1], -1).T


def _ridge(components: Floats, ratings: Floats, seed: int, *, penalty: float) -> bytes:
    weights = _ridge_weights(components, ratings, penalty)
    return _affine(weights, (ratings - components @ weights).mean(axis=0))


def _svm(components: Floats, ratings: Floats, seed: int, *, c: float) -> bytes:
    machines = [
        LinearSVR(C=c, epsilon=0.3, loss="squared_epsilon_insensitive", dual=False, tol=1e-2).fit(
            components, column
        )
        for column in ratings.T
    ]
    weights = np.stack([machine.coef_ for machine in machines], axis=1)
    return _affine(weights, np.concatenate([machine.intercept_ for machine in machines]))


def _axes(components: Floats, ratings: Floats) -> Floats:
    """The direction of each rating, and the largest components, which count a third as much."""
    along = _ridge_weights(components, ratings, RIDGE_FOR_AXES)
    axes = np.hstack((along, np.eye(len(along), dtype=np.float32)[:, :LEADING_COMPONENTS]))
    shares = np.where(np.arange(axes.shape[1]) < along.shape[1], 1, 1 / 3)
    return (shares * axes / ((components @ axes).std(axis=0) + 1e-6)).astype(np.float32)


def _knn(components: Floats, ratings: Floats, seed: int, *, k: int) -> bytes:
    axes = _axes(components, ratings)
    kept = np.random.default_rng(seed).permutation(len(ratings))[:MOST_POINTS]
    return neighbours.as_graph(axes, components[kept] @ axes, ratings[kept], min(k, len(kept) // 2))


def _forest(components: Floats, ratings: Floats, seed: int, *, leaves: int) -> bytes:
    axes = _axes(components, ratings)
    trees = RandomForestRegressor(
        forest.TREES,
        max_features=0.5,
        max_leaf_nodes=leaves,
        max_samples=min(len(ratings), forest.MOST_ROWS_A_TREE),
        random_state=seed,
    )
    trees.fit(components @ axes, ratings if ratings.shape[1] > 1 else ratings[:, 0])
    return forest.as_graph(axes, trees.estimators_, ratings.shape[1])


def _network(components: Floats, ratings: Floats, seed: int, *, noise: float) -> bytes:
    module = network.layers(components.shape[1], ratings.shape[1], seed)

    def loss(batch: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return torch.nn.functional.mse_loss(module(batch), targets)

    descend(module, loss, components, ratings, noise)
    return exported(module.eval(), components.shape[1], "values")


REGRESSORS = {
    "svm": Member(_svm, [{"c": c} for c in (0.00003, 0.0003, 0.003, 0.03)]),
    "ridge": Member(_ridge, [{"penalty": penalty} for penalty in (3e4, 5e3, 1e3, 100, 10)]),
    "knn": Member(_knn, [{"k": k} for k in (30, 9)]),
    "forest": Member(_forest, [{"leaves": leaves} for leaves in (16, 64)]),
    "network": Member(_network, [{"noise": noise} for noise in NOISES]),
}
