"""Fitting one ensemble: tune out of fold, blend, decide, then train the members on everything."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from streamload import parallel
from streamload.frontend.frames import Floats
from streamload.models import method_a
from streamload.models.ensemble import Ensemble
from streamload.models.score import softmax
from streamload.models.stages import Blend, Decision
from streamload_tools.method_a import Selection
from streamload_tools.method_b import MEMBERS
from streamload_tools.method_b.member import Setting
from streamload_tools.metrics import uar
from streamload_tools.training import members
from streamload_tools.training.blend import blend_out_of_fold, fit_blend
from streamload_tools.training.chance import beats_chance
from streamload_tools.training.decision import fit_decision, fit_novelty
from streamload_tools.training.members import Tried
from streamload_tools.training.windows import Indices, Mask, Windows

MOST_EXTRA_WINDOWS = 5000  # live and altered windows to validate on, beside every clip's tiles


@dataclass(frozen=True)
class FittedEnsemble:
    ensemble: Ensemble
    without_method_a: Ensemble
    settings: dict[str, Setting]
    clips: Windows  # one window of each clip that was held out
    out_of_fold: dict[str, Floats]  # by member and "blend": (clips, classes)
    beats_chance: bool


def fit_ensemble(
    windows: Windows,
    folds: list[Mask],
    *,
    selection: Selection | None,
    resting: int | None,
    noise: Floats | None,
    seed: int,
) -> FittedEnsemble:
    held, fold_of, tried = _validate(windows, folds, selection, seed)
    best = {name: _best_setting(held, grid) for name, grid in tried.grid.items()}
    settings = {name: MEMBERS[name].grid[index] for name, index in best.items()}
    of_b = np.stack([tried.grid[name][:, index] for name, index in best.items()], axis=1)
    of_both = of_b if tried.hmms is None else np.concatenate((of_b, tried.hmms), axis=1)

    def combine(probabilities: Floats) -> tuple[Blend, Decision, Floats]:
        count = len(set(held.clips))
        clips, logits = held.by_clip(blend_out_of_fold(probabilities, held.labels, count, fold_of))
        blend = fit_blend(probabilities, held.labels, count)
        return blend, fit_decision(clips, logits, resting, seed), softmax(logits)

    blend, decision, blended = combine(of_both)
    if len(folds) == 1:  # a single validation set never trains the members
        windows = windows[~folds[0]]
    projection, classifiers = members.fit_classifiers(
        windows, {name: [setting] for name, setting in settings.items()}, seed
    )
    ensemble = plain = Ensemble(
        projection,
        fit_novelty(projection, windows.features, noise),
        {name: classifier.onnx() for name, (classifier,) in classifiers.items()},
        members.fit_hmms(windows, selection, seed) if selection else None,
        blend,
        decision,
    )
    if selection:
        blend, decision, _ = combine(of_b)
        plain = replace(ensemble, method_a=None, blend=blend, decision=decision)
    clips, pooled = held.by_clip(of_both)
    by_member = dict(zip([*MEMBERS, *method_a.MEMBERS], pooled.swapaxes(0, 1), strict=False))
    is_useful = _beats_chance_untuned(held, tried, is_cross_validated=len(folds) > 1)
    by_member["blend"] = blended
    return FittedEnsemble(ensemble, plain, settings, clips, by_member, is_useful)


def _beats_chance_untuned(held: Windows, tried: Tried, *, is_cross_validated: bool) -> bool:
    """Test the plain mean of every setting of method B's members, which no held-out label shaped.

    The chosen settings, the blend and method A's features have all seen these labels.
    """
    untuned = np.mean([grid.mean(axis=1) for grid in tried.grid.values()], axis=0)
    clips, pooled = held.by_clip(untuned)
    return beats_chance(
        clips.labels, pooled.argmax(axis=1), clips.groups, is_cross_validated=is_cross_validated
    )


def _validate(
    windows: Windows, folds: list[Mask], selection: Selection | None, seed: int
) -> tuple[Windows, Indices, Tried]:
    """The held-out windows in their own order, the fold of each, and what the members said."""
    is_extra = np.any(folds, axis=0) & ~windows.is_verdict & ~windows.is_ordinary
    is_scored = windows.is_verdict | windows.sample(is_extra, MOST_EXTRA_WINDOWS, seed)
    pairs = [(~fold, np.flatnonzero(fold & is_scored)) for fold in folds]
    pairs = [(rest, held) for rest, held in pairs if len(held)]
    tried = parallel.run(partial(_try_fold, windows, selection, seed), pairs, "Tuning members")
    rows = np.concatenate([held for _, held in pairs])
    fold_of = np.repeat(np.arange(len(pairs)), [len(held) for _, held in pairs])
    order = np.argsort(rows)
    return windows[rows[order]], fold_of[order], Tried.joined(tried, order)


def _try_fold(
    windows: Windows, selection: Selection | None, seed: int, pair: tuple[Mask, Indices]
) -> Tried:
    return members.try_out(windows[pair[0]], windows[pair[1]], selection, seed)


def _best_setting(held: Windows, grid: Floats) -> int:
    """The most cautious setting within a standard error of the best: it travels further."""
    scores = np.array([uar(held.labels, chosen) for chosen in grid.argmax(axis=2).T])
    best = scores.max()
    return int(np.argmax(scores >= best - np.sqrt(best * (1 - best) / len(set(held.clips)))))
