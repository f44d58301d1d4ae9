"""The two published protocols, each printing its source's table."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from streamload.corpora.dataset import Dataset, warn_of
from streamload.errors import InputError, warn
from streamload.features.window import WINDOW_FRAMES
from streamload.frontend.frames import seconds
from streamload.labels import in_order
from streamload.models.ensemble import Ensemble
from streamload.models.heads import LabelHead
from streamload.models.method_a import MEMBERS
from streamload.models.model import Model
from streamload.models.spec import ModelSpec
from streamload.models.stages import Blend, Decision
from streamload.pipeline.file_windows import file_windows
from streamload_tools.extraction.examples import Examples, extract
from streamload_tools.method_a import poster
from streamload_tools.method_b.projection import fit_projection
from streamload_tools.metrics import uar
from streamload_tools.options import Options
from streamload_tools.training.background import background_caveats
from streamload_tools.training.card import card
from streamload_tools.training.chance import beats_chance
from streamload_tools.training.decision import fit_novelty
from streamload_tools.training.model import Fitted, check_learnable, fit, provenance, resting_label
from streamload_tools.training.splits import validation_folds
from streamload_tools.training.windows import Windows

POSTER_CAVEAT = (
    "This is the poster's system, for comparison. Its scores come from speakers that it trained "
    "on. Its probabilities are not calibrated and change with the microphone's gain, and it names "
    "its likeliest class however weak the evidence."
)


class FittedPoster(NamedTuple):
    model: Model
    table: str
    card: str


def fit_as_poster(dataset: Dataset, options: Options) -> FittedPoster:
    """Method A alone, as its poster has it."""
    poster.check_installed()
    if dataset.features is not None:
        raise InputError("--recipe poster needs recordings, not a feature table")
    window_s = seconds(WINDOW_FRAMES)
    examples = extract(dataset, replace(options, augment=0, window_s=window_s))
    dataset = examples.dataset
    warn_of("skipped", dataset.skipped)
    check_learnable(dataset, options)
    caveats = background_caveats(examples)
    for caveat in caveats:
        warn(caveat)
    names, resting = in_order(dataset.labels), resting_label(dataset, options, needed=False)
    labels = np.array([names.index(str(row.label)) for row in dataset.rows])
    clips = [file_windows(examples.frames(index)) for index in range(len(labels))]
    table, hmms, split = poster.run(clips, labels, names, options.seed, options.clusters)

    # The blend passes the poster's ensemble through. The poster has no threshold or baseline.
    zeros = np.zeros(len(names), np.float32)
    decision = Decision(zeros, zeros, np.zeros((), np.float32))
    blend = Blend(np.eye(len(MEMBERS) * len(names), dtype=np.float32)[:, -len(names) :], zeros)
    windows = Windows.of(examples, names, resting)
    held = windows[windows.in_result & np.isin(windows.clips, [*split.validation, *split.test])]
    scorer = hmms.scorer()
    said = np.array([scorer.score(w).probabilities for w in held.with_frames()], np.float32)
    rows, logits = held.by_clip(blend.logits(said))
    projection = fit_projection(windows.features, options.seed)  # to know unfamiliar sounds by
    novelty = fit_novelty(projection, windows.features, None)

    is_test, chosen = np.isin(rows.clips, split.test), held.by_clip(said)[1].argmax(axis=2)
    validated = zip(MEMBERS, chosen[~is_test].T, strict=True)
    tested = rows.labels[is_test], logits[is_test].argmax(axis=1), rows.groups[is_test]
    spec = ModelSpec(
        task=options.task,
        labels=names,
        resting_label=resting,
        window_s=window_s,
        has_encoder=False,
        has_method_a=True,
        measures=examples.measures,
        members=[],
        scores={name: round(uar(rows.labels[~is_test], own), 4) for name, own in validated},
        beats_chance=beats_chance(*tested, is_cross_validated=False),
        **provenance(examples),
    )
    model = Model(spec, None, Ensemble(projection, novelty, hmms, LabelHead({}, blend, decision)))
    learned = dataset.subset(split.train.tolist())
    text = card(model, learned, [POSTER_CAVEAT, *caveats], is_out_of_fold=False)
    return FittedPoster(model, table, text)


def fit_as_paper(examples: Examples, options: Options, validation: list[int] | None) -> Fitted:
    """Method B alone, with one set of rows both to tune the members and to fit the blend."""
    if validation is None:
        dataset = examples.dataset
        windows = Windows.of(replace(examples, ordinary=[]), dataset.labels, None)
        folds = validation_folds(windows, dataset.labels, dataset.grouping, options.seed)
        fullest = max(folds, key=lambda fold: len(set(windows.labels[fold])))
        validation = sorted(set(windows.clips[fullest]))
    options = replace(options, method_a=False, relative=False)
    return fit(examples, options, by_speaking_task=False, validation=validation)
