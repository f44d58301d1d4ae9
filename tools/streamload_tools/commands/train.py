"""`streamload train`: from data on disk to a model folder and its report."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from streamload import corpora, parallel
from streamload.corpora.dataset import Dataset, warn_of
from streamload.corpora.loading import Paths, join
from streamload.errors import InputError, warn
from streamload.features.prosody import MEASURES
from streamload.labels import in_order
from streamload.models import folder
from streamload.models.encoder import Encoder
from streamload.models.model import Model
from streamload_tools.commands.fine_tune import tuned_encoder
from streamload_tools.commands.training_plan import TrainingPlan
from streamload_tools.commands.training_report import training_files
from streamload_tools.encoder.choice import find_encoder
from streamload_tools.evaluation.summary import NO_SPEAKERS
from streamload_tools.extraction.examples import extract
from streamload_tools.options import Options
from streamload_tools.ratings import check_not_ratings, rated
from streamload_tools.training.background import background_caveats
from streamload_tools.training.card import card
from streamload_tools.training.coordinates import Coordinates
from streamload_tools.training.model import check_learnable, fit, resting_label, speaking_task_rows
from streamload_tools.training.recipes import fit_as_paper, fit_as_poster
from streamload_tools.training.validation import check_validation, set_aside

TOO_WEAK = (
    "even this model's surest answers are too often wrong, so it gives probabilities but no labels"
)


class _Trained(NamedTuple):
    model: Model
    card: str
    reports: dict[str, bytes]


def train(data: Paths, plan: TrainingPlan, options: Options) -> Model | None:
    """Train, write the model to `plan.out`, and return it as loaded from there.

    The poster's recipe needs no `out`, and then only prints its table.
    """
    _refuse_unused(plan, options)
    out = None if plan.out is None else Path(plan.out)
    if out:
        folder.check_destination(out)
    with parallel.cluster(plan.scheduler):
        trained = (_train_as_poster if plan.recipe == "poster" else _train)(data, plan, options)
    if out is None:
        return None
    folder.save(trained.model, out, trained.card, trained.reports)
    model = folder.load(out)
    head = model.head(is_relative=model.spec.needs_baseline)
    if model.spec.beats_chance and head and (head.decision.thresholds >= 1).all():
        warn(TOO_WEAK)
    return model


def _refuse_unused(plan: TrainingPlan, options: Options) -> None:
    if plan.fine_tune:
        options.refuse("with --fine-tune, which starts from Whisper-tiny", encoder="whisper-tiny")
    if options.continuous and (plan.ordinary or plan.coordinates or plan.fine_tune):
        raise InputError("--continuous takes no --ordinary, --coordinates or --fine-tune")
    if options.continuous and plan.recipe != "default":
        raise InputError(f"--recipe {plan.recipe} learns labels: drop it, or --continuous")
    recipe, column = f"with --recipe {plan.recipe}", "speaking_task_column"
    if plan.recipe == "paper":
        options.refuse(recipe, column, "clusters", "relative", method_a=False, augment=0)
    if plan.recipe == "poster":
        options.refuse(
            recipe,
            column,
            "features",
            "relative",
            encoder="none",
            window_s=3,
            method_a=True,
            augment=0,
        )
    if plan.rooms and not (plan.fine_tune or (options.augment and plan.recipe != "paper")):
        raise InputError("--rooms has no effect without altered copies or --fine-tune: drop it")
    if plan.out is None:
        options.refuse("without --out", "task", "resting_label")


def _train_as_poster(data: Paths, plan: TrainingPlan, options: Options) -> _Trained:
    dataset = corpora.load(data, label=plan.label, **plan.data_options)
    check_not_ratings(dataset, plan.label)
    poster = fit_as_poster(dataset, options)
    print(poster.table)
    return _Trained(poster.model, poster.card, {})


def _train(data: Paths, plan: TrainingPlan, options: Options) -> _Trained:
    label, as_paper = plan.label, plan.recipe == "paper"
    described = [options.speaking_task_column, *options.continuous]
    given, held, at_rest, sounds, rooms = corpora.load_each(
        [
            (data, label),
            (plan.validation, label),
            (plan.ordinary, None),
            (plan.noise, None),
            (plan.rooms, None),
        ],
        **plan.data_options,
        features=[*options.features, *(f"!{column}" for column in described)],
    )
    given, held = (rated(each, options.continuous) for each in (given, held))
    check_not_ratings(given, label)
    dataset = join([given, held]) if held.rows else given
    dataset = replace(
        dataset, skipped=[*dataset.skipped, *at_rest.skipped, *sounds.skipped, *rooms.skipped]
    )
    _check(dataset, options, [at_rest, sounds, rooms], fine_tune=plan.fine_tune)
    notes = _notes(Path(plan.card)) if plan.card else None
    coordinates = None
    if plan.coordinates:
        coordinates = Coordinates.read(Path(plan.coordinates), in_order(dataset.labels), data)
    if held.rows:
        check_validation(dataset, range(len(given), len(dataset)))
    resting = resting_label(dataset, options, needed=bool(at_rest.rows or options.relative))
    if as_paper:
        options = replace(options, augment=0)

    if plan.fine_tune:
        encoder: Encoder | None = tuned_encoder(
            [*given.rows, *at_rest.rows],
            sounds.rows,
            rooms.rows,
            epochs=plan.epochs,
            seed=options.seed,
            resting_label=resting,
        )
    else:
        encoder = find_encoder(options.encoder) if dataset.features is None else None
    examples = extract(
        dataset, options, encoder, ordinary=at_rest.rows, noise=sounds.rows, rooms=rooms.rows
    )
    rows = None
    if held.rows and examples.clips:
        examples, rows = set_aside(examples, dataset.rows[len(given) :])
    warn_of("skipped", examples.dataset.skipped)
    caveats = background_caveats(examples)
    for caveat in caveats:
        warn(caveat)
    fitted = (
        fit_as_paper(examples, options, rows)
        if as_paper
        else fit(examples, options, validation=rows, coordinates=coordinates)
    )
    if not any(row.speaker for row in dataset.rows):
        warn(NO_SPEAKERS)
    text = card(
        fitted.model, examples.dataset, caveats, notes, is_out_of_fold=not (as_paper or rows)
    )
    return _Trained(fitted.model, text, training_files(fitted, examples, caveats))


def _notes(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"--card {path} is not UTF-8 text") from None


def _check(dataset: Dataset, options: Options, others: list[Dataset], *, fine_tune: bool) -> None:
    """Stop before any long work on what would fail after it."""
    check_learnable(dataset, options)
    speaking_task_rows(dataset, options)
    has_table = any(part.features is not None for part in (dataset, *others))
    if has_table and (fine_tune or any(part.rows for part in others)):
        raise InputError(
            "--ordinary, --noise, --rooms and --fine-tune need recordings, not a feature table"
        )
    options.check_suits(is_table=has_table)
    if has_table and not set(dataset.feature_names or ()) <= set(MEASURES):
        options.refuse("on a table whose columns streamload does not measure", "window_s")
