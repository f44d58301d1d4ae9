"""Many recordings: folders opened, the work spread over cores, and bad files set aside."""

import os
from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from streamload.api.analysis import Analysis
from streamload.api.audio import as_text, frames_of
from streamload.audio.files import File, duration_s
from streamload.audio.folders import recordings_in
from streamload.errors import InputError, warn
from streamload.frontend.frames import FRAMES_PER_S, Frames
from streamload.messages import Message, Prosody, Result
from streamload.names import distinct_names

# Below both of these, the work is over before worker processes could start.
FEW_FILES = 32
FEW_BYTES = 4_000_000


@dataclass(frozen=True)
class Recording:
    given: str
    name: str  # a stream name that no other recording of the batch has


Messages = Iterable[Message | Result]
Predicted = tuple[Recording, Messages]
"""A bad file raises its `InputError` when its messages are read, and the batch goes on."""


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
    return [Recording(os.fspath(file), name) for file, name in zip(files, names, strict=True)]


@dataclass(frozen=True)
class Predictor:
    """What to do with each recording."""

    analysis: Analysis
    channel: int | None = None
    track: int | None = None
    timeline: bool = False
    prosody: bool = False
    progress: bool = False  # within a long file; a batch always shows its own

    def run(
        self, batch: Sequence[Recording], *, on_cluster: bool = False
    ) -> Generator[Predicted, None, None]:
        """Each recording's messages, in order."""
        if not on_cluster and not _is_worth_spreading(batch):
            for each in batch:
                chunks = frames_of(each.given, channel=self.channel, track=self.track)
                is_long = self.progress and _size(each.given) > FEW_BYTES
                chunks = _with_progress(chunks, each.given) if is_long else chunks
                yield each, self._messages(each, chunks)
            return
        from streamload import parallel

        located = [(each, Path(each.given).absolute()) for each in batch]
        done = parallel.each(self._on_worker, located, "predicting")
        yield from zip(batch, map(_raising, done), strict=True)

    def _on_worker(self, located: tuple[Recording, Path]) -> Messages | InputError:
        recording, path = located
        try:
            chunks = frames_of(path, channel=self.channel, track=self.track)
            return list(self._messages(recording, chunks))
        except InputError as error:
            return error

    def _messages(self, recording: Recording, chunks: Iterable[Frames]) -> Messages:
        if self.timeline:
            message = None
            for message in self.analysis.timeline(chunks, recording.name):
                yield message
            if message is None:
                warn(f"{recording.given}: no speech was found, so its timeline is empty")
            return
        measured: list[Prosody] = []
        if self.prosody:
            chunks = self.analysis.measuring(chunks, recording.name, measured)
        for result in self.analysis.classify(chunks, recording.name):
            result.file = as_text(recording.given)
            yield result
        yield from measured


def _raising(done: Messages | InputError) -> Messages:
    if isinstance(done, InputError):
        raise done
    yield from done


def _size(path: str) -> int:
    try:
        return Path(path).stat().st_size
    except OSError:
        return 0


def _is_worth_spreading(batch: Sequence[Recording]) -> bool:
    if len(batch) > FEW_FILES:
        return True
    return len(batch) > 1 and sum(_size(each.given) for each in batch) > FEW_BYTES


def _with_progress(chunks: Iterator[Frames], path: str) -> Iterator[Frames]:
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
