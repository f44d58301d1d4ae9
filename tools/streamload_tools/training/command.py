"""`streamload train`: from data on disk to a model folder and its report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from streamload.errors import InputError
from streamload.models import folder
from streamload.models.model import Model
from streamload_tools import corpora, report
from streamload_tools.corpora.dataset import warn_of
from streamload_tools.corpora.loading import Paths, join
from streamload_tools.encoder.command import tuned_encoder
from streamload_tools.examples import prepare
from streamload_tools.options import Options
from streamload_tools.training.card import card
from streamload_tools.training.model import check_labels, fit, resting_label
from streamload_tools.training.recipes import fit_as_paper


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
    check_labels(dataset)
    resting = resting_label(dataset, options, needed=bool(at_rest.rows))
    if dataset.features is not None and (at_rest.rows or sounds.rows or fine_tune):
        raise InputError("--ordinary, --noise and --fine-tune need recordings, not a feature table")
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
    warn_of("skipped", examples.dataset.skipped)

    is_held = {id(row) for row in dataset.rows[len(given) :]}
    rows = [index for index, row in enumerate(examples.dataset.rows) if id(row) in is_held] or None
    fitted = (
        fit_as_paper(examples, options, rows)
        if as_paper
        else fit(examples, options, validation=rows)
    )
    reports = report.training_files(fitted, examples)
    folder.save(fitted.model, out, card(fitted.model, examples.dataset), reports)
    return folder.load(out)
