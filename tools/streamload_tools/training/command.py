"""`streamload train`: from data on disk to a model folder and its report."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from streamload.errors import InputError, StreamloadWarning
from streamload.models import folder
from streamload.models.model import Model
from streamload_tools import corpora, report
from streamload_tools.corpora.dataset import Dataset, warn_of
from streamload_tools.corpora.loading import Paths, join
from streamload_tools.encoder.command import tuned_encoder
from streamload_tools.evaluation.summary import NO_SPEAKERS
from streamload_tools.examples import prepare
from streamload_tools.options import Options
from streamload_tools.training.card import card
from streamload_tools.training.model import check_labels, fit, resting_label, speaking_task_rows
from streamload_tools.training.recipes import fit_as_paper
from streamload_tools.training.validation import check_validation, set_aside


def train(
    data: Paths,
    *,
    label: str,
    out: Path,
    options: Options,
    where: Sequence[str] = (),
    features: Sequence[str] = (),
    ordinary: Paths = (),
    noise: Paths = (),
    validation: Paths = (),
    as_paper: bool = False,
    fine_tune: bool = False,
    epochs: int | None = None,
) -> Model:
    """Train, write the model to `out`, and return it as loaded from there.

    `ordinary` is unlabelled speech at rest, and `noise` is sound without speech.
    """
    folder.check_destination(out)
    given, held, at_rest, sounds = corpora.load_each(
        [(data, label), (validation, label), (ordinary, None), (noise, None)],
        where=where,
        features=[*features, f"!{options.speaking_task}"],
    )
    dataset = join([given, held]) if held.rows else given
    dataset = replace(dataset, skipped=[*dataset.skipped, *at_rest.skipped, *sounds.skipped])
    _check(dataset, options, at_rest, sounds, fine_tune=fine_tune)
    if held.rows:
        check_validation(dataset, range(len(given), len(dataset)))
    resting = resting_label(dataset, options, needed=bool(at_rest.rows))
    if as_paper:
        options = replace(options, augment=0)

    encoder = None
    if fine_tune:
        encoder = tuned_encoder(
            [*given.rows, *at_rest.rows],
            sounds.rows,
            epochs=epochs,
            seed=options.seed,
            resting_label=resting,
        )
    examples = prepare(dataset, options, ordinary=at_rest.rows, noise=sounds.rows, encoder=encoder)
    rows = None
    if held.rows and examples.heard:
        examples, rows = set_aside(examples, dataset.rows[len(given) :])
    warn_of("skipped", examples.dataset.skipped)
    fitted = (
        fit_as_paper(examples, options, rows)
        if as_paper
        else fit(examples, options, validation=rows)
    )
    if not any(row.speaker for row in dataset.rows):
        warnings.warn(NO_SPEAKERS, StreamloadWarning, stacklevel=2)
    text = card(fitted.model, examples.dataset, is_out_of_fold=not (as_paper or rows))
    folder.save(fitted.model, out, text, report.training_files(fitted, examples))
    return folder.load(out)


def _check(
    dataset: Dataset, options: Options, at_rest: Dataset, sounds: Dataset, *, fine_tune: bool
) -> None:
    """Stop before any long work on what would fail after it."""
    check_labels(dataset)
    speaking_task_rows(dataset, options)
    has_table = any(part.features is not None for part in (dataset, at_rest, sounds))
    if has_table and (at_rest.rows or sounds.rows or fine_tune):
        raise InputError("--ordinary, --noise and --fine-tune need recordings, not a feature table")
    if fine_tune and options.encoder not in (Options.encoder, "whisper-tiny"):
        raise InputError("--fine-tune always starts from Whisper-tiny: drop --encoder")
