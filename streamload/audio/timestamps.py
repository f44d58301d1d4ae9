"""Where decoded frames belong in time, given timestamps that are rounded, jittery or wrong."""

from collections import deque
from collections.abc import Iterable, Iterator
from statistics import fmean, median_low

import av

RUN_S = 0.5  # timestamps are judged by this much sound, never one by one
ROUNDING_S = 0.001  # Matroska, FLV and ASF count in milliseconds
MIN_STEP_S = 0.015  # less than one lost packet of a call
JITTER_S = 0.1  # the least step where the file starts or ends, and no whole run bears it out
MAX_OVERLAP_S = 0.5  # a longer step back is a clock that has started again
MAX_GAPS_S = 3 * 3600  # in all, beyond the length of the sound itself

Stamped = tuple[float | None, av.AudioFrame]
Placed = tuple[float, av.AudioFrame]


def length_s(frame: av.AudioFrame) -> float:
    return frame.samples / frame.sample_rate


def take_run(frames: Iterator[Stamped], taken: Iterable[Stamped] = ()) -> list[Stamped]:
    """`taken`, and as many of `frames` as make it `RUN_S` long."""
    run = list(taken)
    run_s = _run_s(run)
    while run_s < RUN_S and (stamped := next(frames, None)):
        run.append(stamped)
        run_s += length_s(stamped[1])
    return run


def start_of(run: Iterable[Stamped]) -> float | None:
    """The first frame's timestamp as most of the run has it, with the rounding averaged out."""
    if not (starts_s := _starts(run)):
        return None
    usual_s = median_low(starts_s)
    return fmean(start_s for start_s in starts_s if abs(start_s - usual_s) <= ROUNDING_S)


class Placer:
    """Lays frames end to end, and leaves a gap or an overlap where the timestamps insist."""

    def __init__(self, origin_s: float, now_s: float) -> None:
        self.origin_s = origin_s  # the timestamp of 0 s
        self.now_s = now_s
        self.gaps_s = 0.0
        self.first_jump_s: float | None = None  # where a gap was too long to be believed

    def place(self, frames: Iterator[Stamped]) -> Iterator[Placed]:
        ahead: deque[Stamped] = deque()
        while stamped := ahead.popleft() if ahead else next(frames, None):
            stamp_s, frame = stamped
            if stamp_s is not None and abs(stamp_s - self.origin_s - self.now_s) > MIN_STEP_S:
                run = take_run(frames, (stamped, *ahead))
                ahead = deque(run[1:])
                self._follow(run)
            yield self.now_s, frame
            self.now_s += length_s(frame)

    def _follow(self, run: list[Stamped]) -> None:
        """Take the step that a whole run agrees on. Jitter and one bad timestamp make none."""
        steps_s = [start_s - self.origin_s - self.now_s for start_s in _starts(run)]
        least_s = MIN_STEP_S if _run_s(run) >= RUN_S else JITTER_S
        if min(steps_s) <= least_s and max(steps_s) >= -least_s:
            return
        step_s = min(steps_s, key=abs)
        sound_s = self.now_s - self.gaps_s
        if step_s < -MAX_OVERLAP_S:
            self.origin_s += step_s
        elif self.gaps_s + step_s > MAX_GAPS_S + sound_s:
            self.origin_s += step_s
            self.first_jump_s = self.now_s if self.first_jump_s is None else self.first_jump_s
        else:
            self.now_s += step_s
            self.gaps_s += step_s


def _run_s(run: Iterable[Stamped]) -> float:
    return sum(length_s(frame) for _, frame in run)


def _starts(run: Iterable[Stamped]) -> list[float]:
    """When the run starts, according to each of its timestamps."""
    starts_s, run_s = [], 0.0
    for stamp_s, frame in run:
        if stamp_s is not None:
            starts_s.append(stamp_s - run_s)
        run_s += length_s(frame)
    return starts_s
