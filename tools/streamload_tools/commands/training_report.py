"""The report that `train` leaves in a model's folder."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from streamload.models.score import Score
from streamload_tools.evaluation.overlap import Overlap
from streamload_tools.evaluation.predictions import answer_of
from streamload_tools.evaluation.scores import Tally
from streamload_tools.evaluation.selection import TRAINING_REPORT, describe_selection
from streamload_tools.evaluation.summary import summarise
from streamload_tools.evaluation.trial import RowPrediction
from streamload_tools.extraction.examples import Examples
from streamload_tools.report.page import render
from streamload_tools.training import Fitted

AT_CHANCE = "Before any tuning, this model's members are NO BETTER THAN CHANCE, so {}."
TUNED_ON_THESE = (
    "These rows also chose the members' settings, method A's features and the thresholds, so the "
    "figures lean high. Publish those of 'streamload evaluate'."
)


def training_files(fitted: Fitted, examples: Examples, caveats: Sequence[str]) -> dict[str, bytes]:
    """Report the predictions that training made for the rows it held out."""
    model, marks = fitted.model, examples.fingerprints
    predictions = []
    for place, index in enumerate(fitted.held_out.tolist()):
        said = {name: own[place] for name, own in fitted.out_of_fold.items()}
        blend = said.pop("blend")
        score = Score(blend[:0], 0, blend)
        if model.labels:
            by_member = np.array(list(said.values()))
            score = Score(np.log(blend + 1e-12), 0, members=tuple(said), by_member=by_member)
        score = replace(score, is_relative=model.spec.needs_baseline)
        predictions.append(
            RowPrediction(examples.dataset.rows[index], marks[index], answer_of(model, score))
        )
    overlap = Overlap(is_knowable=examples.dataset.grouping == "speaker")
    overlap.add_encoder(model, predictions)
    rated = () if model.labels else model.spec.values
    tally = Tally(predictions, model.labels, model.spec.resting_label, rated)
    report = summarise(tally, overlap, examples.dataset, method="training", task=model.task)
    report.speakers_unseen = False  # the finished model has learned from them all
    if not model.spec.beats_chance:
        report.caveats.append(AT_CHANCE.format(model.spec.at_chance))
    report.caveats += [*caveats, TUNED_ON_THESE]
    report.method_a = describe_selection(fitted.selection)
    described = ("window_s", "resting_label", "has_encoder", "speaking_tasks")
    report.settings = {name: getattr(model.spec, name) for name in described} | model.spec.settings
    return render(report, TRAINING_REPORT)
