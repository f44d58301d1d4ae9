"""Windows longer than 3 s, pooled from short ones, over pauses and over longer breaks."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from streamload.features.window import Window
from streamload.pipeline.channel_turns import follows_others_turn
from streamload.pipeline.frame_buffer import FrameBuffer

LONGEST_PAUSE_FRAMES = 300  # a longer silence is a break between phrases: nobody is talking
REACH = 5  # how many times its length a window may reach back, over breaks, for enough speech


def longest_span(length: int) -> int:
    """How much talk a window may cover to gather its speech, pauses included."""
    return length * 3 // 2


def speech_frames(parts: Sequence[Window]) -> int:
    """How many frames these windows cover, without the silence between them."""
    overlap = sum(max(0, before.stop - after.start) for before, after in pairwise(parts))
    return sum(part.size for part in parts) - overlap


def is_overstretched(parts: Sequence[Window], length: int) -> bool:
    """Whether no window of this length may hold all the parts, however little speech they have."""
    span = parts[-1].stop - parts[0].start
    if span <= longest_span(length):
        return False
    breaks = sum(after.start - before.stop for before, after in _around_breaks(parts))
    return span - breaks > longest_span(length) or span > REACH * length


class Phrases:
    """Keeps the frames of a pool's phrases, which a buffer forgets during a break."""

    def __init__(self) -> None:
        self._phrases: list[Window] = []
        self._resumed = 0  # where the latest began
        self._is_ended = False

    def end(self) -> None:
        """Someone else speaks next, so the next part begins a phrase however soon it comes."""
        self._is_ended = True

    def pool(self, parts: Sequence[Window], buffer: FrameBuffer) -> Window:
        """The window of `parts`. Call it whenever one is added."""
        start, stop = parts[0].start, parts[-1].stop
        if self._is_ended or _around_breaks(parts[-2:]) or follows_others_turn(parts, buffer):
            self._resumed, self._is_ended = parts[-1].start, False
        resumed = max(start, self._resumed)
        earlier = [own.since(start) for own in self._phrases if start < own.stop <= resumed]
        self._phrases = [*earlier, latest := buffer.window(resumed, stop)]
        if not earlier:
            return Window(start, stop, latest.context, tuple(parts))
        context = np.concatenate([earlier[0].context, *(own.frames for own in self._phrases[1:])])
        return Window(start, stop, context, tuple(parts), tuple(self._phrases))


def _around_breaks(parts: Sequence[Window]) -> list[tuple[Window, Window]]:
    return [(a, b) for a, b in pairwise(parts) if b.start - a.stop > LONGEST_PAUSE_FRAMES]
