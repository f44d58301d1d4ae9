"""Who speaks when in a whole recording: whose each frame is, and how each person takes turns."""

import statistics
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Frames, seconds
from streamload.pipeline.gate import PAUSE_FRAMES

Mask = NDArray[np.bool]


class Turn(NamedTuple):
    """Frames `start` up to `stop` of one person's talk."""

    start: int
    stop: int
    speaker: str


class TurnTaking(TypedDict):
    speaking_s: float
    turns: int
    answer_gap_s: float | None


def alone(turns: Iterable[Turn]) -> list[Turn]:
    """The parts of `turns` in which exactly one person speaks, in order."""
    edges = sorted(
        (frame, step, turn.speaker)
        for turn in turns
        for frame, step in ((turn.start, 1), (turn.stop, -1))
    )
    parts, talking = [], Counter[str]()
    for (start, step, speaker), (stop, _, _) in pairwise(edges):
        talking += Counter({speaker: step})  # which drops whoever has stopped
        if len(talking) == 1 and start < stop:
            parts.append(Turn(start, stop, *talking))
    return parts


def with_pauses(turns: Iterable[Turn], is_spoken: Mask) -> list[Turn]:
    """Join a person's turns over the silence between them, but not over unmarked speech."""
    joined: list[Turn] = []
    for turn in turns:
        last = joined[-1] if joined and joined[-1].speaker == turn.speaker else None
        if last and np.count_nonzero(is_spoken[last.stop : turn.start]) < PAUSE_FRAMES:
            turn = turn._replace(start=joined.pop().start)
        joined.append(turn)
    return joined


def spoken_parts(turn: Turn, is_spoken: Mask, pause: float = PAUSE_FRAMES) -> list[Turn]:
    """`turn` without the silence at its ends, and split at each silence longer than `pause`."""
    frames = turn.start + np.flatnonzero(is_spoken[turn.start : turn.stop])
    runs = np.split(frames, np.flatnonzero(np.diff(frames) > pause) + 1)
    return [Turn(int(run[0]), int(run[-1]) + 1, turn.speaker) for run in runs if len(run)]


def turn_taking(talk: Sequence[Turn], speaker: str) -> TurnTaking:
    """A turn lasts until someone else takes over. A remark within another's talk takes none."""
    own = alone(turn for turn in talk if turn.speaker == speaker)
    count, gaps, last = 0, list[int](), None
    for turn in sorted(talk, key=lambda turn: (turn.start, -turn.stop)):
        if last and turn.stop <= last.stop:
            continue
        if turn.speaker == speaker and not (last and last.speaker == speaker):
            count += 1
            gaps += [turn.start - last.stop] if last else []
        last = turn
    return TurnTaking(
        speaking_s=seconds(sum(turn.stop - turn.start for turn in own)),
        turns=count,
        answer_gap_s=seconds(round(statistics.median(gaps))) if gaps else None,
    )


class KnownTurns:
    """Passes a stream's frames on with their speaker. Those of nobody hold no speech."""

    def __init__(self, turns: Iterable[Turn]) -> None:
        self._coming, self._now = deque(turns), 0

    def push(self, frames: Frames) -> Iterator[tuple[str | None, Frames]]:
        while len(frames):
            while self._coming and self._coming[0].stop <= self._now:
                self._coming.popleft()
            speaker, edge = None, self._now + len(frames)
            if self._coming:
                start, stop, name = self._coming[0]
                speaker, edge = (name, stop) if start <= self._now else (None, start)
            part, frames = np.split(frames, [edge - self._now])
            self._now += len(part)
            if speaker is None:
                part = part.copy()
                part["speech"] = 0
            yield speaker, part

    def flush(self) -> Iterable[tuple[str | None, Frames]]:
        return ()

    def skip_to(self, frame: int) -> None:
        self._now = frame
