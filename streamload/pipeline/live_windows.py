"""Live windows: the last 3 s of a stretch of speech, every 0.5 s of the stream's own clock."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from streamload.features.window import HOP_FRAMES, WINDOW_FRAMES, Window
from streamload.frontend.frames import Frames
from streamload.pipeline.channel_turns import follows_others_turn
from streamload.pipeline.frame_buffer import FrameBuffer
from streamload.pipeline.gate import PAUSE_FRAMES, Gate, Span
from streamload.pipeline.long_windows import Phrases, is_overstretched, longest_span, speech_frames

FIRST_WINDOW_FRAMES = 100  # predictions begin this far into a stretch
SHORTEST_FRAMES = 50  # a shorter stretch says too little to score
LONGEST_UTTERANCE_FRAMES = 3000


class Ended(NamedTuple):
    """The end of an utterance, with a window over any speech that no hop covered."""

    span: Span
    rest: Window | None


class LiveCutter:
    """Cuts one stream into windows and utterances. `longest` is the longest pooled window."""

    def __init__(self, longest: int = WINDOW_FRAMES, first_frame: int = 0) -> None:
        self.buffer = FrameBuffer(0, first_frame)
        self.keep_for(longest)
        self._gate = Gate(first_frame)
        self._covered = self._cut = first_frame  # where the last window and utterance ended

    def keep_for(self, longest: int) -> None:
        """Keep enough frames for windows of this length, pooled from the next window on."""
        self.buffer.keep = longest_span(longest) + PAUSE_FRAMES

    @property
    def speaking(self) -> bool:
        return self._gate.opened is not None

    @property
    def next_event(self) -> int:
        """The earliest frame that could complete a window or an utterance."""
        hop = (self.buffer.now // HOP_FRAMES + 1) * HOP_FRAMES
        return min(hop, self._gate.speech_end + PAUSE_FRAMES) if self.speaking else hop

    def push(self, frames: Frames) -> Iterator[Window | Ended]:
        now = self.buffer.now
        self.buffer.append(frames)
        while len(frames):
            to_hop = HOP_FRAMES - now % HOP_FRAMES
            piece, frames = frames[:to_hop], frames[to_hop:]
            now += len(piece)
            yield from self._end(self._gate.push(piece["speech"]))
            if len(piece) == to_hop:
                yield from self._hop(now)

    def flush(self) -> Iterator[Ended]:
        yield from self._end(self._gate.flush())

    def cut(self) -> Iterator[Ended]:
        """End the utterance here, and let no later window reach back past this frame."""
        yield from self.flush()
        self._gate = Gate(self.buffer.now)

    def _hop(self, now: int) -> Iterator[Window | Ended]:
        opened = self._gate.opened
        if opened is None or now - opened < FIRST_WINDOW_FRAMES:
            return
        if self._gate.speech_end > self._covered:
            yield self._window(opened, now)
        start = max(opened, self._cut)
        if now + HOP_FRAMES - start > LONGEST_UTTERANCE_FRAMES:
            self._cut = now
            yield Ended(Span(start, now), None)

    def _end(self, stretches: list[Span]) -> Iterator[Ended]:
        for stretch in stretches:
            utterance = Span(max(stretch.start, self._cut), stretch.stop)
            if stretch.size >= SHORTEST_FRAMES and utterance.size > 0:
                is_covered = stretch.stop <= self._covered + HOP_FRAMES // 2
                yield Ended(utterance, None if is_covered else self._window(*stretch))

    def _window(self, opened: int, stop: int) -> Window:
        self._covered = stop
        return self.buffer.window(max(opened, stop - WINDOW_FRAMES), stop)


class LivePooler:
    """Turns each 3 s window into one of `length` frames that ends with it."""

    def __init__(self, length: int, shortest: int | None = None) -> None:
        self._length = length
        self._shortest = length // 2 if shortest is None else shortest
        self._parts: list[Window] = []
        self._phrases = Phrases()

    def add(self, window: Window, buffer: FrameBuffer) -> Window | None:
        """None until there are `shortest` frames of speech: by default, half the length."""
        if self._length == WINDOW_FRAMES:
            return window
        self._parts.append(window)
        while self._can_drop_oldest():
            del self._parts[0]
        if not self._shortest:  # it never reaches back, so every silence within it is a pause
            if follows_others_turn(self._parts, buffer):
                self._parts = [window]
            return buffer.window(self._parts[0].start, window.stop, tuple(self._parts))
        pooled = self._phrases.pool(self._parts, buffer)
        return pooled if self._is_enough(self._parts) else None

    def end_turn(self) -> None:
        """Leave all that comes before the next window out of those that reach back."""
        self._phrases.end()

    def _can_drop_oldest(self) -> bool:
        span = self._parts[-1].stop - self._parts[0].start
        is_spare = span > self._length and self._is_enough(self._parts[1:])
        return is_spare or is_overstretched(self._parts, self._length)

    def _is_enough(self, parts: Sequence[Window]) -> bool:
        return not self._shortest or speech_frames(parts) >= self._shortest


def live_windows(
    frames: Frames, length: int = WINDOW_FRAMES, shortest: int | None = None
) -> list[Window]:
    """Every window that a model of this window length scores when `frames` arrive live."""
    cutter, pooler, found = LiveCutter(length), LivePooler(length, shortest), []
    for event in chain(cutter.push(frames), cutter.flush()):
        window = event.rest if isinstance(event, Ended) else event
        if window and (pooled := pooler.add(window, cutter.buffer)):
            found.append(pooled)
    return found
