"""Fitting a whole model: its pooled ensemble, one for each speaking task, and its description."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import msgspec
import numpy as np
from threadpoolctl import threadpool_limits

from streamload.corpora.dataset import Dataset
from streamload.corpora.spelling import label_key, listing
from streamload.errors import InputError, warn
from streamload.features.window import FEATURES_VERSION, WINDOW_FRAMES
from streamload.frontend.frames import Floats, seconds
from streamload.labels import in_order
from streamload.models.method_a.states import Indices
from streamload.models.model import Model
from streamload.models.spec import MAX_LABEL_LENGTH, MAX_LABELS, ModelSpec
from streamload_tools.extraction.examples import Examples
from streamload_tools.method_a import Selection
from streamload_tools.metrics import ccc, uar
from streamload_tools.options import Options
from streamload_tools.ratings import check_ratings, ratings_of
from streamload_tools.training.coordinates import Coordinates
from streamload_tools.training.ensemble import FittedEnsemble, Goal, fit_ensemble
from streamload_tools.training.members import select_features
from streamload_tools.training.relative import baseline_share
from streamload_tools.training.splits import validation_folds
from streamload_tools.training.validation import check_validation
from streamload_tools.training.windows import Windows

RESTING_LABELS = ("neutral", "low", "rest", "control")


@dataclass(frozen=True)
class Fitted:
    model: Model
    without_method_a: Model  # the same members of method B, blended alone
    selection: Selection | None
    held_out: Indices  # the rows validated: all but the voices that the encoder was tuned on
    out_of_fold: dict[str, Floats]  # by member and "blend": (held_out, classes or values)


def check_learnable(dataset: Dataset, options: Options) -> None:
    """Stop before any long work if there is nothing to learn."""
    if options.continuous:
        check_ratings(dataset, options.continuous)
    else:
        _check_labels(dataset)
    table = dataset.features
    if table is not None and not (np.fmin.reduce(table) < np.fmax.reduce(table)).any():
        raise InputError("no feature column varies, so there is nothing to learn from")


def _check_labels(dataset: Dataset) -> None:
    labels = dataset.labels
    if len(labels) < 2:
        found = f"only the label {labels[0]!r}" if labels else "no usable labelled row"
        skipped = "".join(f" ({s.name} was skipped: {s.reason})" for s in dataset.skipped[:1])
        raise InputError(f"training needs two labels or more, but the data has {found}{skipped}")
    if len(labels) > MAX_LABELS:
        raise InputError(f"the label column has {len(labels)} values; the limit is {MAX_LABELS}")
    if len(longest := max(labels, key=len)) > MAX_LABEL_LENGTH:
        raise InputError(f"the label {longest[:40]!r}... is over {MAX_LABEL_LENGTH} characters")


@threadpool_limits.wrap(limits=1)  # sums round alike, so a seed fixes the model on any machine
def fit(
    examples: Examples,
    options: Options,
    *,
    by_speaking_task: bool = True,
    validation: Sequence[int] | None = None,
    coordinates: Coordinates | None = None,
) -> Fitted:
    """Tune and blend out of fold, or on the one `validation` set of rows as the paper does."""
    dataset = examples.dataset
    check_learnable(dataset, options)
    labels = in_order(dataset.labels)
    resting = resting_label(dataset, options, needed=bool(examples.ordinary or options.relative))
    windows = Windows.of(examples, labels, resting)
    if validation is None:
        folds = validation_folds(windows, labels, dataset.grouping, options.seed)
    else:
        check_validation(dataset, validation)
        folds = [np.isin(windows.clips, validation)]
    selection = None
    if labels and options.method_a and examples.is_audio and options.window_frames == WINDOW_FRAMES:
        selection = select_features(windows, options.clusters)
    noise = np.concatenate([clip.features for clip in examples.noise]) if examples.noise else None
    goal = Goal(
        resting=None if resting is None else labels.index(resting),
        coordinates=coordinates,
        ratings=options.continuous,
        baseline_share=baseline_share(dataset, options, resting),
    )
    pooled = fit_ensemble(windows, folds, goal, selection=selection, noise=noise, seed=options.seed)
    options = replace(options, relative=goal.baseline_share > 0)  # for every speaking task alike
    others = (
        dict(_speaking_tasks(examples, options, validation, coordinates))
        if by_speaking_task
        else {}
    )
    spec = _describe(examples, options, pooled, goal, others)
    ensembles = {name: own.ensemble for name, own in others.items()}
    model = Model(spec, examples.encoder, pooled.ensemble, ensembles)
    plain_spec = msgspec.structs.replace(spec, has_method_a=False, speaking_tasks=[])
    plain = Model(plain_spec, examples.encoder, pooled.without_method_a)
    return Fitted(model, plain, selection, pooled.clips.clips, pooled.out_of_fold)


def resting_label(dataset: Dataset, options: Options, *, needed: bool) -> str | None:
    """The label of ordinary speech, as the data spells it."""
    if options.continuous:
        return None
    labels = {label_key(label): label for label in dataset.labels}
    wanted = [options.resting_label] if options.resting_label else RESTING_LABELS
    found = next((labels[name] for name in map(label_key, wanted) if name in labels), None)
    if found is None and (options.resting_label or needed):
        raise InputError(f"--resting-label must be one of the labels: {listing(labels.values())}")
    return found


def speaking_task_rows(dataset: Dataset, options: Options) -> dict[str, Indices]:
    """The rows of each speaking task, if there are several. Only the usual column may be absent."""
    heading = options.speaking_task_column
    if heading == Options.speaking_task_column and not any(
        row.value(heading) for row in dataset.rows
    ):
        return {}
    column = dataset.column(heading)
    names = sorted(set(column.tolist()) - {""})
    return {name: np.flatnonzero(column == name) for name in names} if len(names) > 1 else {}


def _speaking_tasks(
    examples: Examples,
    options: Options,
    validation: Sequence[int] | None,
    coordinates: Coordinates | None,
) -> Iterator[tuple[str, Model]]:
    dataset = examples.dataset
    for name, rows in speaking_task_rows(dataset, options).items():
        own = examples.subset(rows.tolist())
        held = None if validation is None else np.flatnonzero(np.isin(rows, validation)).tolist()
        try:
            if own.dataset.labels != dataset.labels:
                raise InputError("it lacks some of the labels")
            model = fit(
                own, options, by_speaking_task=False, validation=held, coordinates=coordinates
            ).model
        except InputError as error:
            message = f"speaking task {name!r} gets no model of its own: {error}"
            warn(message)
            continue
        if not model.spec.beats_chance:
            message = f"SPEAKING TASK {name!r} IS NO BETTER THAN CHANCE: {model.spec.at_chance}"
            warn(message)
        yield name, model


def provenance(examples: Examples) -> dict[str, Any]:
    """The fields of a `ModelSpec` that say what it learned from."""
    clips = [copies[0] for copies in (*examples.clips, *examples.ordinary)] + examples.noise
    rows = [clip.row for clip in clips]
    return {
        "features_version": FEATURES_VERSION,
        "corpora": sorted({row.corpus for row in rows}),
        "speakers": sorted({row.speaker_id for row in rows if row.speaker_id}),
        "recordings": sorted({clip.fingerprint for clip in clips}),
    }


def _score(clips: Windows, said: Floats, goal: Goal) -> float:
    """The UAR or, of ratings, the mean CCC."""
    if not goal.ratings:
        return uar(clips.labels, said.argmax(axis=1))
    return float(np.mean(list(map(ccc, ratings_of(clips.rows, goal.ratings).T, said.T))))


def _describe(
    examples: Examples,
    options: Options,
    pooled: FittedEnsemble,
    goal: Goal,
    speaking_tasks: dict[str, Model],
) -> ModelSpec:
    labels, members = in_order(examples.dataset.labels), list(pooled.settings)
    return ModelSpec(
        task=options.task,
        labels=labels,
        values=goal.coordinates.names if goal.coordinates else list(goal.ratings),
        resting_label=None if goal.resting is None else labels[goal.resting],
        window_s=seconds(options.window_frames),
        baseline_share=goal.baseline_share,
        needs_baseline=goal.baseline_share > 0 and not examples.ordinary,
        has_encoder=examples.encoder is not None,
        has_method_a=pooled.ensemble.method_a is not None,
        measures=examples.measures,
        members=members if labels else [],
        value_members=[] if labels else members,
        settings={name: dict(setting) for name, setting in pooled.settings.items()},
        speaking_tasks=list(speaking_tasks),
        **provenance(examples),
        scores={
            x: round(_score(pooled.clips, own, goal), 4) for x, own in pooled.out_of_fold.items()
        },
        beats_chance=pooled.beats_chance,
        speaking_task_beats_chance={
            name: own.spec.beats_chance for name, own in speaking_tasks.items()
        },
    )
