"""`streamload evaluate`: from data on disk to a report."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace

from streamload import parallel
from streamload.corpora import Dataset, Skipped, load_each
from streamload.corpora.dataset import warn_of
from streamload.corpora.loading import Paths
from streamload.corpora.spelling import heading_key, label_key, listing
from streamload.errors import InputError, warn
from streamload.labels import in_order
from streamload.models import folder, shipped
from streamload.models.model import Model
from streamload_tools.evaluation.enrolment import clips_needed, enrolled
from streamload_tools.evaluation.overlap import Overlap
from streamload_tools.evaluation.plan import EvaluationPlan
from streamload_tools.evaluation.predictions import Playback, predict_rows
from streamload_tools.evaluation.results import Method, Report
from streamload_tools.evaluation.scores import Tally
from streamload_tools.evaluation.selection import stored_selection
from streamload_tools.evaluation.slices import by_values
from streamload_tools.evaluation.summary import summarise
from streamload_tools.evaluation.table import clip_table
from streamload_tools.evaluation.trial import RowPrediction, Trial
from streamload_tools.extraction.clips import Sounds
from streamload_tools.options import Options
from streamload_tools.ratings import check_not_ratings, rated

# With a model given, its speaking tasks still need their column, and a condition its seed.
TRAINING_ONLY = (
    "task",
    "encoder",
    "window_s",
    "method_a",
    "clusters",
    "augment",
    "relative",
    "resting_label",
    "features",
)


def evaluate(data: Paths, plan: EvaluationPlan, options: Options) -> Report:
    """Score `plan.model` on the data or, without one, cross-validate training with `options`."""
    data = list(data)
    model = None if plan.model is None else folder.load(plan.model)
    if model:
        _refuse_training_options(options, plan, model)
    dataset, validation, noises, rooms = _load(data, plan, options, model)
    sounds = Sounds(tuple(noises.rows), tuple(rooms.rows))
    with parallel.cluster(plan.scheduler):
        report = _score(dataset, validation, sounds, plan, options, model)
    chosen = {"data": data, **asdict(plan), **({} if model else asdict(options))}
    chosen["continuous"] = options.continuous
    chosen["enrol"] = report.settings["enrol"]
    chosen["windows"] = report.window_shares is not None
    report.settings = {
        name: _plain(value) for name, value in chosen.items() if name not in ("given", "scheduler")
    }
    warn_of("skipped", report.skipped)
    warn_of("counted as wrong", report.unanswered if report.labels else ())
    warn_of("left out", report.unanswered if options.continuous else ())
    for caveat in report.caveats:
        warn(caveat)
    return report


def _refuse_training_options(options: Options, plan: EvaluationPlan, model: Model) -> None:
    options.refuse("with --model, which is already trained", *TRAINING_ONLY)
    values = set(map(heading_key, model.spec.values))
    if absent := [name for name in options.continuous if heading_key(name) not in values]:
        raise InputError(
            f"model {model.task} has no value {listing(absent)}; "
            f"its values are: {listing(model.spec.values)}"
        )
    if plan.label and not (options.continuous or model.labels):
        raise InputError(f"model {model.task} gives numbers, not labels: add --continuous")
    if not plan.condition:
        options.refuse("with --model, unless there is a --condition", "seed")
    if not model.by_speaking_task:
        options.refuse("on a model without speaking tasks", "speaking_task_column")


def _score(
    dataset: Dataset,
    validation: Dataset,
    sounds: Sounds,
    plan: EvaluationPlan,
    options: Options,
    model: Model | None,
) -> Report:
    caveats: list[str] = []
    if model:
        column = options.speaking_task_column
        trials = [Trial(model, _shared(dataset, model), speaking_task_column=column)]
    else:
        # Only training needs torch and scikit-learn, which take seconds to import.
        from streamload_tools.evaluation.cross_validation import cross_validate

        dataset, trials, caveats = cross_validate(dataset, validation, plan, options)
    count = plan.enrol or clips_needed(trials[0].model)
    try:
        trials = enrolled(trials, dataset, count, options.continuous) if count else trials
    except InputError as error:
        if plan.enrol:
            raise
        caveats.append(f"The model needs each speaker's baseline, and none could be made: {error}.")
        count = 0
    trials = [replace(trial, model=trial.model.with_prior(plan.prior)) for trial in trials]
    playback = Playback(plan.windows is not False, plan.condition, sounds, options.seed)
    report = _report(dataset, trials, predict_rows(trials, playback), plan, options.continuous)
    report.settings["enrol"] = count
    report.caveats += caveats
    return report


def _load(
    data: Paths, plan: EvaluationPlan, options: Options, model: Model | None
) -> list[Dataset]:
    described = [options.speaking_task_column, *plan.by, *filter(None, [plan.folds])]
    described += options.continuous
    features = [*options.features, *(f"!{column}" for column in described)]
    scores_tables = model and not model.spec.needs_audio
    dataset, validation, *sounds = load_each(
        [(data, plan.label), (plan.validation, plan.label), (plan.noise, None), (plan.rooms, None)],
        **plan.data_options,
        features=features,
        measures=model.spec.measures if model and scores_tables else None,
    )
    dataset, validation = (rated(each, options.continuous) for each in (dataset, validation))
    if plan.label and not (model and set(dataset.labels) & set(model.labels)):
        check_not_ratings(dataset, plan.label)
    is_table = dataset.features is not None
    can_enrol = model.ensemble.relative if model else options.relative
    if (is_table and ((plan.enrol and not can_enrol) or plan.condition or plan.windows)) or any(
        each.features is not None for each in sounds
    ):
        raise InputError(
            "--enrol, --condition, --noise, --rooms and --windows need recordings, not a table"
        )
    options.check_suits(is_table=is_table)
    if is_table:
        options.refuse("on a feature table", "window_s")
    named = [options.speaking_task_column] if "speaking_task_column" in options.given else []
    for column in [*plan.by, *named]:
        (validation if plan.validation else dataset).column(column)  # fail before the long work
    if model and is_table and not scores_tables:
        raise InputError(f"model {model.task} scores audio, but the data is a feature table")
    if model and not is_table:
        model.check_scores_audio()
    return [dataset, validation, *sounds]


def _shared(dataset: Dataset, model: Model) -> Dataset:
    """The rows whose label the model knows."""
    if not dataset.labels:
        return replace(dataset, skipped=())
    known = set(map(label_key, model.labels))
    if len(known & set(map(label_key, dataset.labels))) < 2:
        raise InputError(
            f"a score needs two labels that the model ({listing(model.labels)}) shares with the "
            f"data ({listing(dataset.labels)}); without --label its answers are counted"
        )
    foreign = {
        index: f"the model has no label {row.label!r}"
        for index, row in enumerate(dataset.rows)
        if label_key(row.label or "") not in known
    }
    return replace(dataset, skipped=()).without(foreign)


def _report(
    dataset: Dataset,
    trials: Sequence[Trial],
    predicted: list[list[RowPrediction | Skipped]],
    plan: EvaluationPlan,
    ratings: Sequence[str],
) -> Report:
    overlap, model = Overlap(), trials[0].model
    predictions: list[RowPrediction] = []
    folds: list[str] = []
    skipped = list(dataset.skipped)
    for trial, results in zip(trials, predicted, strict=True):
        own = [result for result in results if isinstance(result, RowPrediction)]
        skipped += [*trial.test.skipped, *(each for each in results if isinstance(each, Skipped))]
        overlap.add(trial.model, own)
        predictions += own
        folds += [trial.fold] * len(own)
    if not predictions:
        raise InputError(f"no clip can be read; {skipped[-1].name!r}: {skipped[-1].reason}")
    resting = None if ratings else model.spec.resting_label  # rated clips are not all at rest
    tally = Tally(predictions, _choices(predictions, trials), resting, ratings)
    method: Method = "validation" if plan.validation else "cross_validation"
    report = summarise(
        tally,
        overlap,
        replace(dataset, skipped=skipped),
        method=method if plan.model is None else "model",
        task=model.task,
        by=plan.by,
        is_split_given=bool(plan.model or plan.folds or plan.validation),
    )
    report.method_a = trials[0].selected
    if plan.model is not None:
        report.model, report.method_a = model.id, stored_selection(shipped.find(plan.model))
    report.predictions = clip_table(tally, folds)
    report.folds = by_values(tally, folds) if len(trials) > 1 else {}
    if copies := [each for trial in trials for each in trial.duplicates]:
        report.duplicates += copies
        report.caveats.append(
            "The same recording lay on both sides of a split. These duplicates were kept out of "
            f"training when their twins were tested: {listing(each.name for each in copies)}."
        )
    if plan.remove_speaker_means:
        report.caveats.append(
            "Offline only: each speaker's mean was removed using all their rows, which a live "
            "system has not yet predicted."
        )
    return report


def _choices(predictions: Sequence[RowPrediction], trials: Sequence[Trial]) -> list[str]:
    """The labels of the scored rows, as the models spell them."""
    spellings = {label_key(label): label for trial in trials for label in trial.model.labels}
    present = Dataset([prediction.row for prediction in predictions]).labels
    if len(present) == 1:
        raise InputError(
            f"only clips labelled {present[0]!r} are left, and a score needs two labels"
        )
    return [spellings.get(label_key(label), label) for label in in_order(present)]


def _plain(value: object) -> object:
    if isinstance(value, Mapping):
        return [f"{key}={each}" for key, each in value.items()]
    if isinstance(value, list | tuple):
        return [str(each) for each in value]
    return value if isinstance(value, bool | int | float | None) else str(value)
