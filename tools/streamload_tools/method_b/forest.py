"""A random forest, bounded so that it stays small on disk and quick to load."""

from sklearn.ensemble import RandomForestClassifier

from streamload.frontend.frames import Floats
from streamload_tools.method_b.member import FromSklearn, Labels, Member

TREES = 60
MOST_ROWS_A_TREE = 1500


def _fit(components: Floats, labels: Labels, seed: int, *, leaves: int) -> FromSklearn:
    forest = RandomForestClassifier(
        TREES,
        max_leaf_nodes=leaves,
        max_samples=min(len(labels), MOST_ROWS_A_TREE),
        class_weight="balanced",
        random_state=seed,
    )
    return FromSklearn(forest.fit(components, labels))


FOREST = Member(_fit, [{"leaves": 16}, {"leaves": 64}])
