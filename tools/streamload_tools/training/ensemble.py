"""Fitting one ensemble: tune out of fold, blend, decide, then train the members on everything."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from streamload import parallel
from streamload.frontend.frames import Floats
from streamload.models import method_a
from streamload.models.ensemble import Ensemble
from streamload.models.heads import LabelHead
from streamload.models.score import softmax
from streamload.models.stages import Blend, Decision
from streamload.onnx_session import Graph
from streamload_tools.method_a import Selection
from streamload_tools.method_b import MEMBERS
from streamload_tools.method_b.member import Setting
from streamload_tools.metrics import uar
from streamload_tools.training import members
from streamload_tools.training.blend import blend_out_of_fold, fit_blend
from streamload_tools.training.chance import beats_chance
from streamload_tools.training.decision import fit_decision, fit_novelty
from streamload_tools.training.windows import Indices, Mask, Windows

MOST_EXTRA_WINDOWS = 5000  # live and altered windows to validate on, beside each clip's result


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
    held, fold_of, grids, of_a = _validate(windows, folds, selection, seed)
    best = {name: _best_setting(held, grid) for name, grid in grids.items()}
    settings = {name: MEMBERS[name].grid[index] for name, index in best.items()}
    of_b = np.stack([grids[name][:, index] for name, index in best.items()], axis=1)
    of_both = of_b if of_a is None else np.concatenate((of_b, of_a), axis=1)

    def combine(probabilities: Floats) -> tuple[Blend, Decision, Floats]:
        count = len(set(held.clips))
        clips, logits = held.by_clip(blend_out_of_fold(probabilities, held.labels, count, fold_of))
        blend = fit_blend(probabilities, held.labels, count)
        return blend, fit_decision(clips, logits, resting, seed), softmax(logits)

    blend, decision, blended = combine(of_both)
    if len(folds) == 1:  # a single validation set never trains the members
        windows = windows[~folds[0]]
    projection, classifiers = members.fit_classifiers(
        *members.for_classifiers(windows, seed),
        {name: [setting] for name, setting in settings.items()},
        seed,
    )
    graphs = {name: Graph(classifier.onnx()) for name, (classifier,) in classifiers.items()}
    novelty, head = (
        fit_novelty(projection, windows.features, noise),
        LabelHead(graphs, blend, decision),
    )
    ensemble = plain = Ensemble(projection, novelty, labels=head)
    if selection:
        ensemble = replace(ensemble, method_a=members.fit_hmms(windows, selection, seed))
        plain = replace(plain, labels=LabelHead(graphs, *combine(of_b)[:2]))
    clips, pooled = held.by_clip(of_both)
    by_member = dict(zip([*MEMBERS, *method_a.MEMBERS], pooled.swapaxes(0, 1), strict=False))
    is_useful = _beats_chance_untuned(held, grids, is_cross_validated=len(folds) > 1)
    by_member["blend"] = blended
    return FittedEnsemble(ensemble, plain, settings, clips, by_member, is_useful)


def _beats_chance_untuned(
    held: Windows, grids: dict[str, Floats], *, is_cross_validated: bool
) -> bool:
    """Test the plain mean of every setting of method B's members, which no held-out label shaped.

    The chosen settings, the blend and method A's features have all seen these labels.
    """
    untuned = np.mean([grid.mean(axis=1) for grid in grids.values()], axis=0)
    clips, pooled = held.by_clip(untuned)
    return beats_chance(
        clips.labels, pooled.argmax(axis=1), clips.groups, is_cross_validated=is_cross_validated
    )


def _validate(
    windows: Windows, folds: list[Mask], selection: Selection | None, seed: int
) -> tuple[Windows, Indices, dict[str, Floats], Floats | None]:
    """The held-out windows in their own order, the fold of each, and what B and A said."""
    is_extra = np.any(folds, axis=0) & ~windows.in_result & ~windows.is_ordinary
    is_scored = windows.in_result | windows.sample(is_extra, MOST_EXTRA_WINDOWS, seed)
    pairs = [(~fold, np.flatnonzero(fold & is_scored)) for fold in folds]
    pairs = [(rest, held) for rest, held in pairs if len(held)]
    rows = np.concatenate([held for _, held in pairs])
    fold_of, order = np.repeat(np.arange(len(pairs)), [len(x) for _, x in pairs]), np.argsort(rows)
    jobs = [(*members.for_classifiers(windows[a], seed), windows.features[b]) for a, b in pairs]
    tried = parallel.run(partial(members.try_classifiers, seed), jobs, "Tuning members")
    grids = {name: np.concatenate([fold[name] for fold in tried])[order] for name in MEMBERS}
    of_a = None
    if selection:
        with ThreadPoolExecutor() as threads:  # its frames are too large to send to workers
            futures = [
                threads.submit(members.try_hmms, windows[a], windows[b], selection, seed)
                for a, b in pairs
            ]
        of_a = np.concatenate([future.result() for future in futures])[order]
    return windows[rows[order]], fold_of[order], grids, of_a


def _best_setting(held: Windows, grid: Floats) -> int:
    """The most cautious setting within a standard error of the best: it travels further."""
    scores = np.array([uar(held.labels, chosen) for chosen in grid.argmax(axis=2).T])
    best = scores.max()
    return int(np.argmax(scores >= best - np.sqrt(best * (1 - best) / len(set(held.clips)))))
