"""The speech gate: which frames form a stretch of speech."""

from typing import NamedTuple

import numpy as np

from streamload.frontend.frames import Floats, Frames

OPEN_AT = 0.5  # speech probability that opens a stretch
HOLD_AT = 0.3  # and that keeps it open
CONFIRM_FRAMES = 20  # fewer frames above OPEN_AT are a knock or the start of a beep
PAUSE_FRAMES = 50  # a pause this long closes it
LEAD_FRAMES = 20  # the detector answers late, so a stretch starts before it fires
TAIL_FRAMES = 10


class Span(NamedTuple):
    """Frames `start` up to `stop`, counted from the start of the stream."""

    start: int
    stop: int

    @property
    def size(self) -> int:
        return self.stop - self.start


class Gate:
    """Finds stretches of speech in a stream, the same for any chunking."""

    def __init__(self, first_frame: int = 0) -> None:
        self._first = self._now = self._start = first_frame
        self._evidence = 0
        self.speech_end = first_frame  # the frame after the newest speech

    @property
    def opened(self) -> int | None:
        """Where the open stretch starts, if one is open."""
        return self._start if self._evidence >= CONFIRM_FRAMES else None

    def push(self, speech: Floats) -> list[Span]:
        """Take each frame's speech probability; return the stretches that ended."""
        ended = []
        held = np.flatnonzero(speech >= HOLD_AT)
        for frame, is_clear in zip(
            (held + self._now).tolist(), (speech[held] >= OPEN_AT).tolist(), strict=True
        ):
            if frame - self.speech_end >= PAUSE_FRAMES:
                ended += self._close(frame)
            if is_clear and not self._evidence:
                self._start = max(self._first, frame - LEAD_FRAMES)
            self._evidence += is_clear
            if self._evidence:
                self.speech_end = frame + 1
        self._now += len(speech)
        if self._now - self.speech_end >= PAUSE_FRAMES:
            ended += self._close(self._now)
        return ended

    def flush(self) -> list[Span]:
        """End the open stretch, if there is one."""
        return self._close(self._now)

    def _close(self, now: int) -> list[Span]:
        start, self._evidence = self.opened, 0
        return [] if start is None else [Span(start, min(now, self.speech_end + TAIL_FRAMES))]


def stretches(frames: Frames) -> list[Span]:
    """Every stretch of speech in a whole clip."""
    gate = Gate()
    return gate.push(frames["speech"]) + gate.flush()
