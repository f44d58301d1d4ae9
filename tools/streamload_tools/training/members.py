"""Training the members of both methods: on each inner fold to tune them, then on everything."""

from collections.abc import Mapping, Sequence

import numpy as np

from streamload.frontend.frames import Floats
from streamload.models.method_a import MethodA
from streamload.models.stages import Projection
from streamload_tools import method_a
from streamload_tools.method_a import Selection
from streamload_tools.method_b import MEMBERS
from streamload_tools.method_b.member import Classifier, Setting
from streamload_tools.method_b.projection import fit_projection
from streamload_tools.training.windows import Indices, Windows

ORDINARY_SHARE = 0.03  # unlabelled speech, as a share of the resting label's own windows
MOST_HMM_WINDOWS = 2400


def select_features(windows: Windows, clusters: int | None) -> Selection:
    # Neither the user's seed nor the altered copies, which follow it, may change the ranking.
    sample = _for_hmms(windows[windows.is_plain], seed=0)
    return method_a.select(sample.with_frames(), sample.labels, sample.groups, clusters=clusters)


def fit_hmms(windows: Windows, selection: Selection, seed: int) -> MethodA:
    sample = _for_hmms(windows, seed)
    return method_a.train(selection, sample.with_frames(), sample.labels, sample.groups, seed=seed)


def try_hmms(training: Windows, held: Windows, selection: Selection, seed: int) -> Floats:
    """What method A makes of windows that it did not train on: (windows, members, classes)."""
    hmms = fit_hmms(training, selection, seed)
    scores = [hmms.scorer().score(window) for window in held.with_frames()]
    return np.array([score.probabilities for score in scores], np.float32)


def for_classifiers(windows: Windows, seed: int) -> tuple[Floats, Indices]:
    """The features and labels that method B learns from."""
    kept = _with_little_ordinary(windows, seed)
    return kept.features, kept.labels


def fit_classifiers(
    features: Floats, labels: Indices, settings: Mapping[str, Sequence[Setting]], seed: int
) -> tuple[Projection, dict[str, list[Classifier]]]:
    """Fit the projection, and each member at each of its `settings`."""
    projection = fit_projection(features, seed)
    components = projection.project(features)
    return projection, {
        name: [MEMBERS[name].fit(components, labels, seed, **one) for one in several]
        for name, several in settings.items()
    }


def try_classifiers(seed: int, fold: tuple[Floats, Indices, Floats]) -> dict[str, Floats]:
    """Train every setting of every member, and score the fold's held-out features.

    Each member gives (windows, settings, classes).
    """
    features, labels, held = fold
    grids = {name: member.grid for name, member in MEMBERS.items()}
    projection, classifiers = fit_classifiers(features, labels, grids, seed)
    components = projection.project(held)
    return {
        name: np.stack([classifier.probabilities(components) for classifier in several], axis=1)
        for name, several in classifiers.items()
    }


def _with_little_ordinary(windows: Windows, seed: int) -> Windows:
    """Much of it would teach that any voice unlike the labelled ones is at rest."""
    ordinary = windows.is_ordinary
    own = np.isin(windows.labels, windows.labels[ordinary]) & ~ordinary
    return windows[~ordinary | windows.sample(ordinary, int(ORDINARY_SHARE * own.sum()), seed)]


def _for_hmms(windows: Windows, seed: int) -> Windows:
    in_files = ~windows.is_live & ~windows.is_ordinary
    each = MOST_HMM_WINDOWS // (windows.labels.max() + 1)
    chosen = [
        windows.sample(in_files & (windows.labels == n), each, seed) for n in set(windows.labels)
    ]
    return windows[np.any(chosen, axis=0)]
