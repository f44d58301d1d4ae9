"""A whole recording of several people: each one's result, or the messages of all.

It is read twice: first to find who speaks when, then to score. Its frames wait in between, so that
it is decoded only once and may be a pipe.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
from msgspec import structs

from streamload.errors import InputError, StreamloadError, warn
from streamload.features.pauses import spoken
from streamload.frontend.frames import FRAME, FRAMES_PER_S, Frames, no_frames, seconds
from streamload.messages import Message, Prosody, Result
from streamload.models.model import Model
from streamload.pipeline import prosody, recording
from streamload.pipeline.envelopes import Envelopes
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule
from streamload.pipeline.gate import OPEN_AT
from streamload.pipeline.recording import Prefetcher, no_threads
from streamload.pipeline.stream import Stream
from streamload.pipeline.turns import (
    KnownTurns,
    Turn,
    alone,
    spoken_parts,
    turn_taking,
    with_pauses,
)
from streamload.pipeline.voices import Voices

BLOCK_FRAMES = 4 * FRAMES_PER_S
IN_MEMORY_BYTES = 40_000_000  # 20 minutes; the frames of a longer recording go to a nameless file
OVERRUN_FRAMES = FRAMES_PER_S  # marks are often this inexact at the end


def classify(
    chunks: Iterable[Frames],
    models: Sequence[Model],
    *,
    name: str,
    voices: Voices,
    with_prosody: bool = False,
    prefetcher: Prefetcher = no_threads,
) -> list[Result | Prosody]:
    """A result for each person and model, in the order that they first speak, then any prosody.

    A person's turns are joined end to end, so that nobody else's counts as their speech or pause.
    """
    results: list[Result] = []
    measured: list[Prosody] = []
    with _read(chunks, name, voices) as recorded:
        envelopes, end_s = Envelopes(name), seconds(len(recorded.is_spoken))
        for speaker in dict.fromkeys(turn.speaker for turn in sorted(recorded.talk)):
            own, baseline = recorded.own_turns(speaker), voices.baseline(speaker)
            talk = [turn for turn in recorded.talk if turn.speaker == speaker]
            about = {**_extent(talk, speaker), **turn_taking(recorded.talk, speaker)}
            for result in recording.classify(
                recorded.chunks(own), models, name=name, baseline=baseline, prefetcher=prefetcher
            ):
                stamp = envelopes.stamp(result.task, end_s)
                results.append(structs.replace(result, **stamp, **about))
            for part in (_parts(own) or [[]]) if with_prosody else ():
                turns = [np.concatenate(list(recorded.chunks([turn]))) for turn in part]
                report = prosody.of_recording(turns, 0, baseline, envelopes.stamp("", end_s))
                measured.append(structs.replace(report, **_extent(part or talk, speaker)))
        if not results:
            results = recording.classify(recorded.chunks([]), models, name=name)
            results = [structs.replace(each, time=end_s, end_s=end_s) for each in results]
    return [*results, *measured]


def timeline(
    chunks: Iterable[Frames],
    models: Sequence[Model],
    *,
    name: str,
    voices: Voices,
    episodes: EpisodeRule = DEFAULT_RULE,
    prefetcher: Prefetcher = no_threads,
) -> Iterator[Message]:
    """The messages of a live stream that knew each turn as it began."""
    with _read(chunks, name, voices) as recorded:
        labeller = KnownTurns(recorded.turns)
        stream = Stream(name, models, voices=voices, labeller=labeller, episodes=episodes)
        whole = Turn(0, len(recorded.is_spoken), "")
        yield from recording.played(recorded.chunks([whole]), stream, prefetcher=prefetcher)


class _Conversation:
    """`turns` say whose each frame is. `talk` leaves out silence, and may overlap."""

    def __init__(self, chunks: Iterable[Frames], name: str, voices: Voices, spool: IO[bytes]):
        self._spool = spool
        if (marked := voices.marked_turns(name)) is not None:
            self._keep(chunks, lambda _: None)
            self.talk = _within(marked, len(self.is_spoken), name)
            self.turns = with_pauses(alone(self.talk), self.is_spoken)
            return
        from streamload.voices.offline import Diariser

        diariser = Diariser(voices.roster)
        self._keep(chunks, diariser.add)
        changes = [*diariser.changes(self.is_spoken), (len(self.is_spoken), "")]
        self.turns = [Turn(start, stop, who) for (start, who), (stop, _) in pairwise(changes)]
        self.talk = [part for turn in self.turns for part in spoken_parts(turn, self.is_spoken)]

    def own_turns(self, speaker: str) -> list[Turn]:
        own = (turn for turn in self.turns if turn.speaker == speaker)
        return [part for turn in own for part in spoken_parts(turn, self.is_spoken, math.inf)]

    def chunks(self, turns: Iterable[Turn]) -> Iterator[Frames]:
        for turn in turns:
            for start in range(turn.start, turn.stop, BLOCK_FRAMES):
                self._spool.seek(start * FRAME.itemsize)
                size = min(BLOCK_FRAMES, turn.stop - start)
                yield np.frombuffer(self._spool.read(size * FRAME.itemsize), FRAME)

    def _keep(self, chunks: Iterable[Frames], examine: Callable[[Frames], None]) -> None:
        masks = [np.zeros(0, bool)]
        for block in _blocks(chunks):
            try:
                self._spool.write(block.tobytes())
            except OSError as error:
                raise StreamloadError(
                    f"cannot keep the recording's frames in a temporary file ({error.strerror}): "
                    "they need 120 MB an hour, so set TMPDIR to a folder with room"
                ) from error
            examine(block)
            masks.append(spoken(block) & (block["speech"] >= OPEN_AT).any())
        self.is_spoken = np.concatenate(masks)


@contextmanager
def _read(chunks: Iterable[Frames], name: str, voices: Voices) -> Iterator[_Conversation]:
    with SpooledTemporaryFile(IN_MEMORY_BYTES) as spool:
        yield _Conversation(chunks, name, voices, spool)


def _blocks(chunks: Iterable[Frames]) -> Iterator[Frames]:
    held = no_frames()
    for frames in chunks:
        held = np.concatenate((held, frames))
        while len(held) >= BLOCK_FRAMES:
            block, held = np.split(held, [BLOCK_FRAMES])
            yield block
    if len(held):
        yield held


def _within(marked: Sequence[Turn], size: int, name: str) -> list[Turn]:
    """Marks that mostly lie past the end are in another unit, or of another recording."""
    kept = [turn._replace(stop=min(turn.stop, size)) for turn in marked if turn.start < size]
    last = max(turn.stop for turn in marked)
    overrun = f"{name} ends at {seconds(size):.1f} s, but its turns go on to {seconds(last):.1f} s"
    if last > 2 * size + OVERRUN_FRAMES or not kept:
        raise InputError(f"{overrun}: are they in seconds, and of this recording?")
    if last > size + OVERRUN_FRAMES:
        warn(overrun)
    return kept


def _parts(turns: Iterable[Turn]) -> list[list[Turn]]:
    """A person's turns, in groups of the length that prosody is measured in."""
    parts: list[list[Turn]] = []
    room = 0
    for start, stop, speaker in turns:
        while start < stop:
            if not room:
                parts.append([])
                room = prosody.PART_FRAMES
            size = min(room, stop - start)
            parts[-1].append(Turn(start, start + size, speaker))
            start, room = start + size, room - size
    return parts


def _extent(turns: Sequence[Turn], speaker: str) -> dict[str, object]:
    start, stop = min(turn.start for turn in turns), max(turn.stop for turn in turns)
    return {"start_s": seconds(start), "end_s": seconds(stop), "speaker": speaker}
