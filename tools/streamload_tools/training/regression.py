"""Fitting the head that gives ratings: tune its members out of fold, then blend them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls

from streamload import parallel
from streamload.frontend.frames import Floats
from streamload.models.heads import ValueHead
from streamload.models.stages import Projection, ValueBlend
from streamload.onnx_session import Graph
from streamload_tools.method_b.member import Setting
from streamload_tools.method_b.regressors import REGRESSORS
from streamload_tools.ratings import ratings_of
from streamload_tools.training.chance import correlates
from streamload_tools.training.members import fit_members, try_members
from streamload_tools.training.splits import InnerFolds
from streamload_tools.training.windows import Windows

EQUAL_TRUST_CLIPS = 10.0  # how hard the members' weights are pulled together, as so many clips


class FittedValues(NamedTuple):
    projection: Projection
    head: ValueHead
    settings: dict[str, Setting]
    clips: Windows  # one window of each clip that was held out
    out_of_fold: dict[str, Floats]  # by member and "blend": (clips, values)
    beats_chance: bool


def fit_values(
    windows: Windows, inner: InnerFolds, names: Sequence[str], seed: int
) -> FittedValues:
    ratings = ratings_of(windows.rows, names)
    least, most = ratings.min(axis=0), ratings.max(axis=0)
    mean, spread = ratings.mean(axis=0), ratings.std(axis=0) + 1e-12
    targets = ((ratings - mean) / spread).astype(np.float32)
    jobs = [(windows.features[a], targets[a], windows.features[b]) for a, b in inner.splits()]
    tried = parallel.run(partial(try_members, REGRESSORS, _values, seed), jobs, "Tuning members")
    grids = {name: inner.in_order([fold[name] for fold in tried]) for name in REGRESSORS}

    held, truth = windows[inner.is_scored], targets[inner.is_scored]
    errors = {x: np.square(grid - truth[:, None]).mean(axis=(0, 2)) for x, grid in grids.items()}
    best = {name: int(own.argmin()) for name, own in errors.items()}
    settings = {name: REGRESSORS[name].grid[index] for name, index in best.items()}
    clips, said = held.by_clip(np.stack([grids[x][:, index] for x, index in best.items()], axis=1))
    _, truth = held.by_clip(truth)
    weights, bias = _fit_blend(said, truth)
    stored = (weights * spread, bias * spread + mean, least, most)
    blend = ValueBlend(*(array.astype(np.float32) for array in stored))

    is_learned = inner.is_learned
    projection, graphs = fit_members(
        REGRESSORS,
        windows.features[is_learned],
        targets[is_learned],
        {x: [s] for x, s in settings.items()},
        seed,
    )
    head = ValueHead({name: Graph(onnx) for name, (onnx,) in graphs.items()}, blend)
    by_member = dict(zip(REGRESSORS, (said * spread + mean).swapaxes(0, 1), strict=True))
    # As with labels, the test is of the mean of all settings, which no held-out rating shaped.
    _, untuned = held.by_clip(np.mean([grid.mean(axis=1) for grid in grids.values()], axis=0))
    is_real = correlates(truth, untuned, clips.groups, is_cross_validated=len(inner.folds) > 1)
    out_of_fold = by_member | {"blend": blend.values(said)}
    return FittedValues(projection, head, settings, clips, out_of_fold, is_real)


def _values(onnx: bytes, components: Floats) -> Floats:
    return Graph(onnx).run(components)


def _fit_blend(said: Floats, truth: Floats) -> tuple[Floats, Floats]:
    """From (clips, members, values), the weights (members * values, values) and the bias."""
    _, members, count = said.shape
    weights = np.zeros((members, count, count), np.float32)
    pull = np.sqrt(EQUAL_TRUST_CLIPS) * (np.eye(members) - 1 / members)
    for value in range(count):
        own, wanted = (x - x.mean(axis=0) for x in (said[..., value], truth[:, value]))
        trust, _ = nnls(np.vstack((own, pull)), np.pad(wanted, (0, members)))
        # Least squares narrows the ratings' spread to r. The full spread gives the best
        # concordance, and halfway between gives nearly the best of both.
        narrowed = (own @ trust).std() / (wanted.std() + 1e-6)
        weights[:, value, value] = trust / np.sqrt(max(narrowed, 0.1))
    matrix = weights.reshape(-1, count)
    return matrix, (truth - said.reshape(len(said), -1) @ matrix).mean(axis=0)
