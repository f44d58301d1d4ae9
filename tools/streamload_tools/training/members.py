"""Training the members of both methods: on each inner fold to tune them, then on everything."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from streamload.frontend.frames import Floats
from streamload.models.method_a import MethodA
from streamload.models.stages import Projection
from streamload_tools import method_a
from streamload_tools.method_a import Selection
from streamload_tools.method_b import MEMBERS
from streamload_tools.method_b.member import Classifier, Setting
from streamload_tools.method_b.projection import fit_projection
from streamload_tools.training.windows import Windows

ORDINARY_SHARE = 0.01  # unlabelled speech, as a share of the resting label's own windows
MOST_HMM_WINDOWS = 2400


@dataclass(frozen=True)
class Tried:
    """What the members made of windows that they did not train on."""

    grid: dict[str, Floats]  # by member: (windows, settings, classes)
    hmms: Floats | None  # (windows, method A's members, classes)

    @classmethod
    def joined(cls, folds: list["Tried"], order: np.ndarray) -> "Tried":
        grid = {
            name: np.concatenate([fold.grid[name] for fold in folds])[order] for name in MEMBERS
        }
        hmms = [fold.hmms for fold in folds if fold.hmms is not None]
        return cls(grid, np.concatenate(hmms)[order] if hmms else None)


def select_features(windows: Windows, clusters: int | None) -> Selection:
    # Neither the user's seed nor the altered copies, which follow it, may change the ranking.
    sample = _for_hmms(windows[windows.is_plain], seed=0)
    return method_a.select(sample.with_frames(), sample.labels, sample.groups, clusters=clusters)


def fit_hmms(windows: Windows, selection: Selection, seed: int) -> MethodA:
    sample = _for_hmms(windows, seed)
    return method_a.train(selection, sample.with_frames(), sample.labels, sample.groups, seed=seed)


def fit_classifiers(
    windows: Windows, settings: Mapping[str, list[Setting]], seed: int
) -> tuple[Projection, dict[str, list[Classifier]]]:
    """Fit the projection, and each member at each of its `settings`."""
    windows = _with_little_ordinary(windows, seed)
    projection = fit_projection(windows.features, seed)
    components = _project(projection, windows)
    return projection, {
        name: [MEMBERS[name].fit(components, windows.labels, seed, **one) for one in several]
        for name, several in settings.items()
    }


def try_out(training: Windows, held: Windows, selection: Selection | None, seed: int) -> Tried:
    """Train every setting of every member, and score the held-out windows."""
    grids = {name: list(member.grid) for name, member in MEMBERS.items()}
    projection, classifiers = fit_classifiers(training, grids, seed)
    components = _project(projection, held)
    grid = {
        name: np.stack([classifier.probabilities(components) for classifier in several], axis=1)
        for name, several in classifiers.items()
    }
    if selection is None:
        return Tried(grid, None)
    hmms = fit_hmms(training, selection, seed)
    verdicts = [hmms.scorer().score(window) for window in held.with_frames()]
    return Tried(grid, np.array([verdict.probabilities for verdict in verdicts], np.float32))


def _project(projection: Projection, windows: Windows) -> Floats:
    return projection.standardise(windows.features) @ projection.components


def _with_little_ordinary(windows: Windows, seed: int) -> Windows:
    """Much of it would teach that any voice unlike the labelled ones is at rest."""
    ordinary = windows.is_ordinary
    own = np.isin(windows.labels, windows.labels[ordinary]) & ~ordinary
    return windows[~ordinary | windows.sample(ordinary, int(ORDINARY_SHARE * own.sum()), seed)]


def _for_hmms(windows: Windows, seed: int) -> Windows:
    tiles = windows.is_tile & ~windows.is_ordinary
    each = MOST_HMM_WINDOWS // (windows.labels.max() + 1)
    chosen = [
        windows.sample(tiles & (windows.labels == n), each, seed) for n in set(windows.labels)
    ]
    return windows[np.any(chosen, axis=0)]
