"""Fitting one ensemble: tune out of fold, blend, decide, then train the members on everything."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from streamload import parallel
from streamload.frontend.frames import Floats
from streamload.models import method_a
from streamload.models.ensemble import Ensemble
from streamload.models.heads import LabelHead
from streamload.models.method_a.states import Indices
from streamload.models.score import softmax
from streamload.onnx_session import Graph
from streamload_tools.method_a import Selection
from streamload_tools.method_b import MEMBERS
from streamload_tools.method_b.member import Setting
from streamload_tools.metrics import uar
from streamload_tools.ratings import resting_rows
from streamload_tools.training import members
from streamload_tools.training.blend import blend_out_of_fold, fit_blend
from streamload_tools.training.chance import beats_chance
from streamload_tools.training.coordinates import Coordinates
from streamload_tools.training.decision import fit_decision, fit_novelty
from streamload_tools.training.derived import fit_derivation
from streamload_tools.training.prior import everyday_prior, own_prior
from streamload_tools.training.regression import fit_values
from streamload_tools.training.relative import against_baselines, for_changes, zeroed
from streamload_tools.training.splits import InnerFolds
from streamload_tools.training.windows import Mask, Windows

MOST_EXTRA_WINDOWS = 5000  # live and altered windows to validate on, beside each clip's result
MOST_ORDINARY_WINDOWS = 4000


@dataclass(frozen=True)
class FittedEnsemble:
    ensemble: Ensemble
    without_method_a: Ensemble
    settings: dict[str, Setting]
    clips: Windows  # one window of each clip that was held out
    out_of_fold: dict[str, Floats]  # by member and "blend": (clips, classes or values)
    beats_chance: bool


@dataclass(frozen=True)
class Goal:
    """What is learned, beyond the windows' own labels."""

    resting: int | None = None  # the label of ordinary speech
    coordinates: Coordinates | None = None  # of the labels, from which values are derived
    ratings: Sequence[str] = ()  # the columns of numbers that stand in place of labels
    baseline_share: float = 0  # above 0, a relative ensemble is fitted too


def fit_ensemble(
    windows: Windows,
    folds: list[Mask],
    goal: Goal,
    *,
    selection: Selection | None,
    noise: Floats | None,
    seed: int,
) -> FittedEnsemble:
    """A relative ensemble comes with a plain one, for speakers who have no baseline."""
    inner = _inner_folds(windows, folds, selection, seed)
    fit_head = _fit_regressors if goal.ratings else _fit_classifiers
    plain = fit_head(windows, inner, replace(goal, baseline_share=0), noise, seed)
    hmms = members.fit_hmms(windows[inner.is_learned], selection, seed) if selection else None
    ensemble = replace(plain.ensemble, method_a=hmms)
    if not goal.baseline_share:
        return replace(plain, ensemble=ensemble)
    changes, chosen = against_baselines(windows, _at_rest(windows, goal), goal.baseline_share, seed)
    relative = fit_head(changes[chosen], inner.where(chosen), goal, None, seed)
    if goal.baseline_share == 1 and not hmms:
        relative = replace(relative, ensemble=zeroed(relative.ensemble))
    return replace(
        plain if windows.is_ordinary.any() else relative,  # the one that is used by default
        ensemble=replace(ensemble, relative=relative.ensemble),
        without_method_a=replace(plain.without_method_a, relative=relative.without_method_a),
    )


def _at_rest(windows: Windows, goal: Goal) -> Mask:
    if not goal.ratings:
        return windows.labels == goal.resting
    clips, first = np.unique(windows.clips, return_index=True)
    return np.isin(windows.clips, clips[resting_rows(windows[first].rows, goal.ratings)])


def _inner_folds(
    windows: Windows, folds: list[Mask], selection: Selection | None, seed: int
) -> InnerFolds:
    if not (np.any(folds, axis=0) & windows.is_ordinary).any():  # the prior needs some of it
        folds = [folds[0] | windows.is_ordinary, *folds[1:]]
    is_held = np.any(folds, axis=0)
    extra = windows.sample(
        is_held & ~windows.in_result & ~windows.is_ordinary, MOST_EXTRA_WINDOWS, seed
    )
    ordinary = windows.sample(is_held & windows.is_ordinary, MOST_ORDINARY_WINDOWS, seed)
    inner = InnerFolds(folds, is_held & windows.in_result | extra | ordinary)
    if selection is None:
        return inner
    hmms = np.zeros((len(windows), len(method_a.MEMBERS), selection.classes), np.float32)

    def score(split: tuple[Mask, Mask]) -> None:
        hmms[split[1]] = members.try_hmms(windows[split[0]], windows[split[1]], selection, seed)

    with ThreadPoolExecutor() as threads:  # the frames are too large to send to workers
        list(threads.map(score, inner.splits()))
    return replace(inner, hmms=hmms)


def _fit_regressors(
    windows: Windows, inner: InnerFolds, goal: Goal, noise: Floats | None, seed: int
) -> FittedEnsemble:
    fitted = fit_values(windows, inner, goal.ratings, seed)
    novelty = fit_novelty(fitted.projection, windows.features[inner.is_learned], noise)
    ensemble = Ensemble(fitted.projection, novelty, values=fitted.head)
    return FittedEnsemble(
        ensemble, ensemble, fitted.settings, fitted.clips, fitted.out_of_fold, fitted.beats_chance
    )


def _fit_classifiers(
    windows: Windows, inner: InnerFolds, goal: Goal, noise: Floats | None, seed: int
) -> FittedEnsemble:
    """Method B's members, blended with what method A said and without it."""
    scored, (grids, fold_of) = windows[inner.is_scored], _try_grids(windows, inner, seed)
    labelled, resting = ~scored.is_ordinary, goal.resting
    has_ordinary = not labelled.all()
    held, held_grids = scored[labelled], {name: grid[labelled] for name, grid in grids.items()}
    best = {name: _best_setting(held, grid) for name, grid in held_grids.items()}
    settings = {name: MEMBERS[name].grid[index] for name, index in best.items()}
    of_b = of_both = np.stack([grids[name][:, index] for name, index in best.items()], axis=1)
    if inner.hmms is not None:
        of_both = np.concatenate((of_b, inner.hmms[inner.is_scored]), axis=1)

    training = windows[inner.is_learned]
    projection, classifiers = members.fit_members(
        MEMBERS,
        *members.for_classifiers(training, seed),
        {x: [one] for x, one in settings.items()},
        seed,
    )
    graphs = {name: Graph(classifier.onnx()) for name, (classifier,) in classifiers.items()}
    novelty = fit_novelty(projection, training.features, noise)
    unchanged = resting if goal.baseline_share else None
    fit = partial(fit_blend, for_strangers=has_ordinary, unchanged=unchanged)

    def blended(said: Floats) -> tuple[Ensemble, Floats]:
        given = said[labelled], held.labels, len(set(held.clips))
        blend, logits = fit(*given), blend_out_of_fold(fit, *given, fold_of[labelled])
        clips, logits = held.by_clip(logits)
        decision = fit_decision(clips, logits, resting, seed)
        if goal.baseline_share == 1 and resting is not None:
            decision = for_changes(decision, logits[clips.labels == resting], resting)
        prior = own_prior(training.labels[training.in_result], decision.thresholds)
        if resting is not None and has_ordinary:
            corpora = scored[~labelled].of_rows("corpus")
            prior = everyday_prior(
                blend.logits(said[~labelled]), corpora, resting, is_relative=goal.baseline_share > 0
            )
        head = LabelHead(graphs, blend, decision, prior)
        ensemble = Ensemble(projection, novelty, labels=head)
        if places := goal.coordinates:
            fitted = fit_derivation(places, windows, inner, projection, blend.logits(said), resting)
            ensemble = replace(ensemble, derivation=fitted)
        return ensemble, softmax(logits)

    ensemble, probabilities = blended(of_both)
    clips, pooled = held.by_clip(of_both[labelled])
    by_member = dict(zip([*MEMBERS, *method_a.MEMBERS], pooled.swapaxes(0, 1), strict=False))
    return FittedEnsemble(
        ensemble,
        ensemble if inner.hmms is None else blended(of_b)[0],
        settings,
        clips,
        by_member | {"blend": probabilities},
        _beats_chance_untuned(held, held_grids, is_cross_validated=len(inner.folds) > 1),
    )


def _try_grids(windows: Windows, inner: InnerFolds, seed: int) -> tuple[dict[str, Floats], Indices]:
    """For the scored windows in their own order: what every setting said, and the fold of each."""
    splits = inner.splits()
    jobs = [(*members.for_classifiers(windows[a], seed), windows.features[b]) for a, b in splits]
    tried = parallel.run(partial(members.try_classifiers, seed), jobs, "Tuning members")
    fold_of = inner.in_order([np.full(held.sum(), n) for n, (_, held) in enumerate(splits)])
    return {x: inner.in_order([fold[x] for fold in tried]) for x in MEMBERS}, fold_of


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


def _best_setting(held: Windows, grid: Floats) -> int:
    """The most cautious setting within a standard error of the best: it travels further."""
    scores = np.array([uar(held.labels, chosen) for chosen in grid.argmax(axis=2).T])
    best = scores.max()
    return int(np.argmax(scores >= best - np.sqrt(best * (1 - best) / len(set(held.clips)))))
