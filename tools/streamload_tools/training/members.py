"""Training the members of both methods: on each inner fold to tune them, then on everything."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from streamload.frontend.frames import Floats
from streamload.models.method_a import MethodA
from streamload.models.method_a.states import Indices
from streamload.models.stages import Projection
from streamload_tools import method_a
from streamload_tools.method_a import Selection
from streamload_tools.method_b import MEMBERS
from streamload_tools.method_b.member import Member, Setting, Trained
from streamload_tools.method_b.projection import fit_projection
from streamload_tools.training.voice_swap import with_voices_swapped
from streamload_tools.training.windows import Windows

ORDINARY_LEARNED_SHARE = 0.03  # unlabelled speech, as a share of the resting label's own windows
MOST_HMM_WINDOWS = 2400

LabelsOrRatings = Indices | Floats  # (windows,) or (windows, values)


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
    kept = _with_little_ordinary(with_voices_swapped(windows, seed), seed)
    return kept.features, kept.labels


def fit_members(
    members: Mapping[str, Member[Trained]],
    features: Floats,
    targets: LabelsOrRatings,
    settings: Mapping[str, Sequence[Setting]],
    seed: int,
) -> tuple[Projection, dict[str, list[Trained]]]:
    """Fit the projection, and each member at each of its `settings`."""
    projection = fit_projection(features, seed)
    components = projection.project(features)
    return projection, {
        name: [members[name].fit(components, targets, seed, **one) for one in several]
        for name, several in settings.items()
    }


def try_members(
    members: Mapping[str, Member[Trained]],
    score: Callable[[Trained, Floats], Floats],
    seed: int,
    fold: tuple[Floats, LabelsOrRatings, Floats],
) -> dict[str, Floats]:
    """Train every setting of every member, and score the fold's held-out features.

    Each member gives (windows, settings, classes or values).
    """
    features, targets, held = fold
    grids = {name: member.grid for name, member in members.items()}
    projection, trained = fit_members(members, features, targets, grids, seed)
    components = projection.project(held)
    return {x: np.stack([score(one, components) for one in own], 1) for x, own in trained.items()}


def try_classifiers(seed: int, fold: tuple[Floats, Indices, Floats]) -> dict[str, Floats]:
    return try_members(MEMBERS, lambda one, components: one.probabilities(components), seed, fold)


def _with_little_ordinary(windows: Windows, seed: int) -> Windows:
    """Much of it would teach that any voice unlike the labelled ones is at rest."""
    ordinary = windows.is_ordinary
    own = np.isin(windows.labels, windows.labels[ordinary]) & ~ordinary
    return windows[
        ~ordinary | windows.sample(ordinary, int(ORDINARY_LEARNED_SHARE * own.sum()), seed)
    ]


def _for_hmms(windows: Windows, seed: int) -> Windows:
    in_files = ~windows.is_live & ~windows.is_ordinary
    each = MOST_HMM_WINDOWS // (windows.labels.max() + 1)
    chosen = [
        windows.sample(in_files & (windows.labels == n), each, seed) for n in set(windows.labels)
    ]
    return windows[np.any(chosen, axis=0)]
