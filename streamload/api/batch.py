"""Many recordings or segments: the work spread over cores, and bad files set aside."""

import math
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
from msgspec import structs

from streamload.api.analysis import Analysis
from streamload.api.audio import Streams, as_text, streams_of
from streamload.audio import EACH
from streamload.audio.files import File, duration_s, read
from streamload.audio.folders import recordings_in
from streamload.errors import InputError, warn
from streamload.features.prosody import MEASURES
from streamload.frontend.analyser import analyse_chunks
from streamload.frontend.frames import FRAMES_PER_S, RATE_HZ, Floats, Frames, seconds
from streamload.messages import Message, Prosody, Result
from streamload.models.scoring import MeanEmbedding
from streamload.names import distinct_names
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.prosody import DECIMALS

# Below both of these, the work is over before worker processes could start.
FEW_FILES = 32
FEW_BYTES = 4_000_000
# Finding a segment costs as much as decoding several seconds, so neighbours are decoded as one.
NEIGHBOUR_S, DECODED_AT_ONCE_S = 5, 240
OVERRUN_S = 0.25  # an annotation's last boundary is often this inexact

AnyMessage = TypeVar("AnyMessage", bound=Message | Result)


@dataclass(frozen=True)
class Recording:
    """A file, or a row of a manifest."""

    given: str  # what the user calls it
    name: str  # a stream name, which only the segments of one file share
    path: Path
    start_s: float | None = None
    end_s: float | None = None
    cells: Mapping[str, str] | None = None  # a manifest's own
    speaker: str | None = None
    baseline: Baseline | None = None


class Finding(NamedTuple):
    message: Message | Result
    about: dict[str, Any]  # the rest of its row: the file, a manifest's cells, perhaps measures
    embedding: Floats | None = None


Predicted = tuple[Recording, Iterable[Finding]]
"""A bad file raises its `InputError` when its findings are read, and the batch goes on."""


def recordings(paths: Iterable[File]) -> list[Recording]:
    """Each file, and each recording in each folder."""
    files: list[File] = []
    for path in paths:
        if not Path(path).is_dir():
            files.append(path)
        elif found := recordings_in(Path(path)):
            files += found
        else:
            raise InputError(f"{path} holds no audio or video files")
    names = distinct_names([Path(file).stem for file in files])
    return [
        Recording(as_text(file), name, Path(file)) for file, name in zip(files, names, strict=True)
    ]


@dataclass(frozen=True)
class Predictor:
    """What to do with each recording."""

    analysis: Analysis
    timeline: bool = False
    prosody: bool = False
    embeddings: bool = False
    progress: bool = False  # within a long file; a batch always shows its own

    def __post_init__(self) -> None:
        if self.embeddings:
            self.analysis.encoder()
        if self.embeddings and self.timeline:
            raise InputError("a timeline has no embeddings: there is one for each file or segment")

    def check(self, batch: Sequence[Recording]) -> None:
        """Refuse turns that do not suit these recordings, before any work."""
        if (voices := self.analysis.voices) and voices.marked is not None:
            if any(each.start_s for each in batch):
                raise InputError("--turns count from the start of a recording, so give whole files")
            voices.check_marked(list(dict.fromkeys(each.name for each in batch)))

    def run(
        self, batch: Sequence[Recording], *, on_cluster: bool = False
    ) -> Generator[Predicted, None, None]:
        """Each recording's findings, in order."""
        if not on_cluster and not _is_worth_spreading(batch):
            for each in batch:
                streams = self.streams(each)
                if self.progress and each.cells is None and _size(each.path) > FEW_BYTES:
                    streams = _with_progress(streams, each.path)
                yield each, self._findings(each, streams)
            return
        from streamload import parallel

        jobs, done, upcoming = _jobs(batch), dict[int, list[Finding] | InputError](), 0
        located = [[replace(batch[i], path=batch[i].path.absolute()) for i in job] for job in jobs]
        outcomes = parallel.each(self._on_worker, located, "predicting", list(map(len, jobs)))
        for outcome, job in zip(outcomes, jobs, strict=True):
            done.update(zip(job, outcome, strict=True))
            while upcoming in done:
                yield batch[upcoming], _raising(done.pop(upcoming))
                upcoming += 1

    def streams(self, recording: Recording) -> Streams:
        return streams_of(
            recording.path,
            recording.name,
            channel=self.analysis.channel,
            track=self.analysis.track,
            start_s=recording.start_s,
            end_s=recording.end_s,
        )

    def _on_worker(self, job: Sequence[Recording]) -> list[list[Finding] | InputError]:
        outcomes: list[list[Finding] | InputError] = []
        for recording, streams in zip(job, self._streams_of_each(job), strict=True):
            try:
                outcomes.append(list(self._findings(recording, streams)))
            except InputError as error:
                outcomes.append(error)
        return outcomes

    def _streams_of_each(self, job: Sequence[Recording]) -> Iterator[Streams]:
        """A segment that one decoding does not reach is tried alone, which says why it fails."""
        channel, track = self.analysis.channel, self.analysis.track
        first_s, last_s = job[0].start_s or 0, max(each.end_s or 0 for each in job)
        samples = np.empty(0, np.float32)
        if len(job) > 1 and channel != EACH:
            with suppress(InputError):
                samples = read(
                    job[0].path, channel=channel, track=track, start_s=first_s, end_s=last_s
                )
        for each in job:
            times_s = (each.start_s or 0, each.end_s or 0)
            start, stop = (round(time_s * RATE_HZ) - round(first_s * RATE_HZ) for time_s in times_s)
            if start < len(samples):
                yield [(each.name, analyse_chunks([samples[start:stop]]))]
            else:
                yield self.streams(each)

    def _findings(self, recording: Recording, streams: Streams) -> Iterator[Finding]:
        try:
            for name, chunks in streams:
                yield from self._of_stream(recording, name, _to_its_end(chunks, recording))
        except InputError as error:
            if recording.cells is None:
                raise
            cause = str(error).removeprefix(f"{recording.path}: ")
            raise InputError(f"{recording.given}: {cause}") from error

    def _of_stream(
        self, recording: Recording, name: str, chunks: Iterable[Frames]
    ) -> Iterator[Finding]:
        analysis = replace(self.analysis, baseline=recording.baseline or self.analysis.baseline)
        about: dict[str, Any] = dict(recording.cells or {"file": recording.given})
        if self.timeline:
            message = None
            for message in analysis.timeline(chunks, name):
                yield Finding(_placed(message, recording), about)
            if message is None:
                what = recording.given if name == recording.name else name
                warn(f"{what}: no speech was found, so its timeline is empty")
            return
        mean = MeanEmbedding(analysis.encoder()) if self.embeddings else None
        found = analysis.results(chunks, name, prosody=self.prosody, embedding=mean)
        measured = [each for each in found if isinstance(each, Prosody)]
        for each in found:
            if isinstance(each, Result):
                each.file = about.get("file")
                row = about if recording.cells is None else about | _measures(each, measured)
                yield Finding(_placed(each, recording), row, mean.value if mean else None)
            elif recording.cells is None:
                yield Finding(each, about)


def _placed(message: AnyMessage, recording: Recording) -> AnyMessage:
    """On the file's clock, and under the name that a manifest gives its speaker."""
    changes: dict[str, Any] = {"speaker": getattr(message, "speaker", None) or recording.speaker}
    for key in ("time", "start_s", "end_s"):
        if recording.start_s and isinstance(time_s := getattr(message, key, None), int | float):
            changes[key] = round(time_s + recording.start_s, 6)
    return structs.replace(message, **changes)


def _measures(result: Result, measured: Sequence[Prosody]) -> dict[str, Any]:
    """The prosody of a result's own voice. The parts of a long recording weigh by their length."""
    parts = [x for x in measured if (x.stream, x.speaker) == (result.stream, result.speaker)]
    if not parts:
        return {}

    def mean(values: Sequence[float | None]) -> float | None:
        pairs = [
            (v, x.end_s - x.start_s) for v, x in zip(values, parts, strict=True) if v is not None
        ]
        return (
            round(sum(v * w for v, w in pairs) / sum(w for _, w in pairs), DECIMALS)
            if pairs
            else None
        )

    measures = {name: mean([getattr(part, name) for part in parts]) for name in MEASURES}
    for name in parts[0].vs_baseline or ():
        measures[f"vs_baseline_{name}"] = mean([(x.vs_baseline or {}).get(name) for x in parts])
    return measures


def _to_its_end(chunks: Iterable[Frames], recording: Recording) -> Iterator[Frames]:
    """Pass `chunks` on, and warn of a segment that they do not fill."""
    count = 0
    for frames in chunks:
        count += len(frames)
        yield frames
    reached_s = (recording.start_s or 0) + seconds(count)
    if recording.end_s and reached_s < recording.end_s - OVERRUN_S:
        warn(f"{recording.given}: the recording ends at {reached_s:.1f} s, so only that is scored")


def _jobs(batch: Sequence[Recording]) -> list[list[int]]:
    """The batch's indices, with each run of neighbouring segments as one job."""
    jobs: list[list[int]] = []
    open_job: dict[Path, tuple[list[int], float, float]] = {}  # with its start and its end
    for index in sorted(range(len(batch)), key=lambda index: batch[index].start_s or 0):
        each = batch[index]
        start_s, end_s = each.start_s or 0, each.end_s or math.inf
        job, first_s, last_s = open_job.get(each.path, ([], 0, -math.inf))
        if start_s > last_s + NEIGHBOUR_S or max(end_s, last_s) > first_s + DECODED_AT_ONCE_S:
            jobs.append(job := [])
            first_s = last_s = start_s
        job.append(index)
        open_job[each.path] = job, first_s, max(last_s, end_s)
    return sorted(jobs, key=min)


def _raising(done: list[Finding] | InputError) -> Iterator[Finding]:
    if isinstance(done, InputError):
        raise done
    yield from done


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def _is_worth_spreading(batch: Sequence[Recording]) -> bool:
    if len(batch) > FEW_FILES:
        return True
    return len(batch) > 1 and sum(_size(each.path) for each in batch) > FEW_BYTES


def _with_progress(streams: Streams, path: Path) -> Streams:
    return ((name, _counting_minutes(chunks, path)) for name, chunks in streams)


def _counting_minutes(chunks: Iterator[Frames], path: Path) -> Iterator[Frames]:
    """Pass `chunks` on, and show how many minutes have gone by."""
    from streamload.progress import track

    minutes, frames_done = int(duration_s(path) // 60), 0
    for minute in track(range(1, minutes + 1), "minutes", minutes):
        for frames in chunks:
            yield frames
            frames_done += len(frames)
            if frames_done >= minute * 60 * FRAMES_PER_S:
                break
    yield from chunks
