"""A manifest's rows as recordings, each with its own columns and its speaker's baseline."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, get_args

import numpy as np

from streamload import baselines, parallel
from streamload.api.batch import Predictor, Recording
from streamload.audio.files import File
from streamload.corpora import DataOptions, Row, Skipped, load_recordings
from streamload.corpora.options import listed
from streamload.corpora.spelling import heading_key, listing
from streamload.corpora.where import Condition
from streamload.errors import InputError, warn
from streamload.frontend.frames import Frames, no_frames
from streamload.messages import Marker, Message, Prosody, Result, Status
from streamload.models.model import Model
from streamload.names import distinct_names
from streamload.outputs.exports.tables import OWN_PREFIX
from streamload.pipeline.enrolment import Baseline


def rows(
    paths: Sequence[File], data: Mapping[str, Any], baseline: Sequence[str], predictor: Predictor
) -> tuple[list[Recording], Sequence[Skipped]]:
    """The rows to score, and those that cannot be. `baseline` picks rows, as `where` does."""
    if baseline and predictor.analysis.baseline:
        raise InputError("--baseline and --speaker each choose a baseline: give one of them")
    if baseline and predictor.analysis.tells_people_apart:
        raise InputError("--baseline needs one speaker in each row, not several voices or channels")
    options, baseline = DataOptions(**data), listed(baseline)
    dataset = load_recordings(map(Path, paths), options)
    recordings = _recordings(dataset.rows, _reserved_for(predictor))
    if predictor.analysis.tells_people_apart:
        recordings = [replace(each, speaker=None) for each in recordings]
    if not baseline:
        return recordings, dataset.skipped
    if not any(row.speaker or row.start_s or row.end_s for row in dataset.rows):
        raise InputError("--baseline needs to know who speaks: add --column speaker=HEADING")
    at_rest = load_recordings(map(Path, paths), resting(options, baseline))
    by_voice = _baselines(at_rest.rows, predictor)
    if lacking := [row.speaker or row.name for row in dataset.rows if row.voice not in by_voice]:
        warn(
            f"scored without a baseline, for want of {baselines.LEAST_S} s of speech "
            f"in the rows of --baseline: {listing(lacking)}"
        )
    pairs = zip(recordings, dataset.rows, strict=True)
    return [replace(each, baseline=by_voice.get(row.voice)) for each, row in pairs], dataset.skipped


def _recordings(rows: Sequence[Row], reserved: set[str]) -> list[Recording]:
    paths = list(dict.fromkeys(row.path for row in rows if row.path))
    names = dict(zip(paths, distinct_names([path.stem for path in paths]), strict=True))
    recordings = []
    for row in rows:
        assert row.path
        cells = {} if "file" in row.columns or "file" in row.cells else {"file": str(row.path)}
        cells |= own_cells(row, reserved)
        span = row.start_s, row.end_s
        recordings.append(Recording(row.name, names[row.path], row.path, *span, cells, row.speaker))
    return recordings


def own_cells(row: Row, reserved: set[str]) -> dict[str, str]:
    """The row's cells, under other headings where the results need theirs."""
    return {OWN_PREFIX * (heading_key(x) in reserved) + x: cell for x, cell in row.cells.items()}


def result_keys(models: Sequence[Model], *kinds: type[Message]) -> set[str]:
    """The columns that results, and messages of these kinds, fill themselves."""
    keys = {"type", *(key for kind in (Result, *kinds) for key in kind.__struct_fields__)}
    for model in models:
        keys.update(model.spec.values, (f"p_{label}" for label in model.labels))
    return set(map(heading_key, keys))


def _reserved_for(predictor: Predictor) -> set[str]:
    kinds = set(get_args(Message)) - {Marker, Status} if predictor.timeline else {Prosody}
    shared = {"file"} if predictor.analysis.tells_people_apart else {"file", "speaker"}
    return result_keys(predictor.analysis.models(), *kinds) - shared


def resting(options: DataOptions, baseline: Sequence[str]) -> DataOptions:
    """`--where condition!=rest` must not take away the rows of `--baseline condition=rest`."""
    own = [Condition.parse(text, "--baseline") for text in baseline]
    columns = {heading_key(each.column) for each in own}
    where = map(Condition.parse, listed(options.where))
    return replace(
        options, where=[*(x for x in where if heading_key(x.column) not in columns), *own]
    )


def _baselines(at_rest: Sequence[Row], predictor: Predictor) -> dict[str, Baseline]:
    """They stay in memory: nobody is enrolled."""
    by_voice = defaultdict(list)
    for row, recording in zip(at_rest, _recordings(at_rest, set()), strict=True):
        by_voice[row.voice].append(recording)
    made = parallel.run(partial(_baseline, predictor), by_voice.values(), "baselines")
    return {voice: each for voice, each in zip(by_voice, made, strict=True) if each}


def _baseline(predictor: Predictor, recordings: Sequence[Recording]) -> Baseline | None:
    def readable() -> Iterable[Frames]:
        for each in recordings:
            try:
                yield np.concatenate(
                    [no_frames(), *(x for _, own in predictor.streams(each) for x in own)]
                )
            except InputError as error:
                warn(f"left out of a baseline: {error}")

    frames, name = baselines.join(readable()), recordings[0].speaker or recordings[0].name
    return Baseline(name, frames) if baselines.speech_s(frames) >= baselines.LEAST_S else None
