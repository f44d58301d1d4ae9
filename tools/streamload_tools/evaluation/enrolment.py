"""Setting a few of each speaker's clips aside as that speaker's baseline."""

from collections import defaultdict
from dataclasses import replace

from streamload.corpora.spelling import label_key
from streamload.errors import InputError
from streamload_tools.evaluation.trial import Trial


def enrolled(trial: Trial, count: int) -> Trial:
    """Take each speaker's first `count` clips at rest, or any clips if there are no labels."""
    rows, resting = trial.test.rows, trial.model.spec.resting_label
    if resting is None:
        raise InputError(
            f"model {trial.model.task} has no resting label, so it cannot enrol anyone"
        )
    if not all(row.speaker for row in rows):
        raise InputError("--enrol needs a speaker for every clip: add a 'speaker' column")
    chosen: defaultdict[str | None, list[int]] = defaultdict(list)
    for index, row in enumerate(rows):
        is_at_rest = row.label is None or label_key(row.label) == label_key(resting)
        if is_at_rest and len(chosen[row.person]) < count:
            chosen[row.person].append(index)
    taken = {speaker: own for speaker, own in chosen.items() if len(own) == count}
    kind = f"{resting} clips" if trial.test.labels else "clips"
    reasons = {
        index: f"its speaker has fewer than {count} {kind} to enrol with"
        for index, row in enumerate(rows)
        if row.person not in taken
    }
    reasons |= {index: "part of its speaker's baseline" for own in taken.values() for index in own}
    if len(reasons) == len(rows):
        raise InputError(f"no speaker has {count} {kind} to enrol with and more to score")
    clips = {person: [rows[index] for index in own] for person, own in taken.items()}
    baselines = {row.speaker_id: clips[row.person] for row in rows if row.person in clips}
    return replace(trial, test=trial.test.without(reasons), baselines=baselines)
