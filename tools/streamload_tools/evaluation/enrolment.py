"""Setting a few of each speaker's clips aside as that speaker's baseline."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from streamload.corpora import Dataset
from streamload.corpora.spelling import label_key
from streamload.errors import InputError
from streamload.features.window import WINDOW_FRAMES
from streamload.models.model import Model
from streamload_tools.evaluation.trial import Trial
from streamload_tools.ratings import resting_rows

SHORT_CLIPS_A_BASELINE = 3


def clips_needed(model: Model) -> int:
    """How many clips to enrol on unasked, for a model that gives no label without a baseline."""
    if not model.spec.needs_baseline:
        return 0
    is_short = model.spec.needs_audio and model.spec.window_frames == WINDOW_FRAMES
    return SHORT_CLIPS_A_BASELINE if is_short else 1


def enrolled(
    trials: Sequence[Trial], dataset: Dataset, count: int, rated: Sequence[str]
) -> list[Trial]:
    """Take each speaker's first `count` clips at rest, or any clips if there are no labels.

    They come from the whole `dataset`, since one speaker's blocks may lie in several folds.
    """
    model, rows = trials[0].model, dataset.rows
    if not all(row.speaker for row in rows):
        raise InputError("--enrol needs a speaker for every clip: add a 'speaker' column")
    chosen: defaultdict[str | None, list[int]] = defaultdict(list)
    for index in _at_rest(model, dataset, rated):
        chosen[rows[index].person].append(index)
    taken = {who: dataset.subset(own[:count]) for who, own in chosen.items() if len(own) >= count}
    in_baselines = {id(row) for own in taken.values() for row in own.rows}
    kind = f"{model.spec.resting_label} clips" if dataset.labels else "clips"

    def apart(trial: Trial) -> Trial:
        reasons = {}
        for index, row in enumerate(trial.test.rows):
            if row.person not in taken:
                reasons[index] = f"its speaker has fewer than {count} {kind} to enrol with"
            elif id(row) in in_baselines:
                reasons[index] = "part of its speaker's baseline"
        test = trial.test.without(reasons)
        return replace(trial, test=test, baselines={r.person: taken[r.person] for r in test.rows})

    trials = list(map(apart, trials))
    if not any(trial.test.rows for trial in trials):
        raise InputError(f"no speaker has {count} {kind} to enrol with and more to score")
    return trials


def _at_rest(model: Model, dataset: Dataset, rated: Sequence[str]) -> Sequence[int]:
    resting = model.spec.resting_label
    if resting is None and not model.ensemble.relative:
        raise InputError(f"model {model.task} has no resting label, so it cannot enrol anyone")
    if rated:
        return resting_rows(dataset.rows, rated)
    return [
        index
        for index, row in enumerate(dataset.rows)
        if row.label is None or label_key(row.label) == label_key(resting or "")
    ]
