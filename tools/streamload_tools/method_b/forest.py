"""A random forest, bounded so that it stays small on disk and quick to load."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from onnx.helper import make_node
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import BaseDecisionTree

from streamload.frontend.frames import Floats
from streamload_tools.method_b.discriminants import SPACES, axes_of
from streamload_tools.method_b.member import Labels, Member, graph

TREES = 60
MOST_ROWS_A_TREE = 1500


class Forest:
    def __init__(self, axes: Floats, fitted: RandomForestClassifier) -> None:
        self._axes, self._fitted = axes, fitted

    def probabilities(self, components: Floats) -> Floats:
        return self._fitted.predict_proba(components @ self._axes).astype(np.float32)

    def onnx(self) -> bytes:
        return as_graph(self._axes, self._fitted.estimators_, self._fitted.n_classes_)


def as_graph(axes: Floats, estimators: Sequence[BaseDecisionTree], outputs: int) -> bytes:
    """Class shares are regressed too, since ONNX's classifier treats two classes apart."""
    trees = [_attributes(*numbered) for numbered in enumerate(estimators)]
    node = make_node(
        "TreeEnsembleRegressor",
        ["projected"],
        ["mean"],
        domain="ai.onnx.ml",
        aggregate_function="AVERAGE",
        n_targets=outputs,
        **{name: np.concatenate([tree[name] for tree in trees]).tolist() for name in trees[0]},
    )
    nodes = [make_node("MatMul", ["components", "axes"], ["projected"]), node]
    return graph(nodes, {"axes": axes}, len(axes), outputs)


def _attributes(number: int, estimator: BaseDecisionTree) -> dict[str, NDArray]:
    """One tree's part of the ONNX operator's lists."""
    tree = estimator.tree_
    is_leaf, shares = tree.children_left < 0, tree.value.reshape(tree.node_count, -1)
    leaves, classes = np.nonzero(shares * is_leaf[:, None])
    # Round down, or a value just above a threshold could fall on its other side.
    rounded = tree.threshold.astype(np.float32)
    thresholds = np.where(rounded > tree.threshold, np.nextafter(rounded, -np.inf), rounded)
    return {
        "nodes_treeids": np.full(tree.node_count, number),
        "nodes_nodeids": np.arange(tree.node_count),
        "nodes_modes": np.where(is_leaf, "LEAF", "BRANCH_LEQ"),
        "nodes_featureids": tree.feature.clip(0),
        "nodes_values": thresholds,
        "nodes_truenodeids": tree.children_left.clip(0),
        "nodes_falsenodeids": tree.children_right.clip(0),
        "target_treeids": np.full(len(leaves), number),
        "target_nodeids": leaves,
        "target_ids": classes,
        "target_weights": shares[leaves, classes],
    }


def _fit(components: Floats, labels: Labels, seed: int, *, leaves: int, space: str) -> Forest:
    rows = min(len(labels), MOST_ROWS_A_TREE)
    forest = RandomForestClassifier(
        TREES,
        max_leaf_nodes=leaves,
        min_samples_leaf=max(1, rows // leaves),  # or a rare class shrinks to its points
        max_samples=rows,
        class_weight="balanced",
        random_state=seed,
    )
    axes = axes_of(space, components, labels)
    return Forest(axes, forest.fit(components @ axes, labels))


FOREST = Member(
    _fit, [{"leaves": leaves, "space": space} for space in SPACES for leaves in (16, 64)]
)
