"""A recording's windows: they tile its speech without overlap, in constant memory."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from streamload.features.window import WINDOW_FRAMES, Window
from streamload.frontend.frames import Frames
from streamload.pipeline.frame_buffer import FrameBuffer
from streamload.pipeline.gate import PAUSE_FRAMES, Gate, Span
from streamload.pipeline.live_windows import SHORTEST_FRAMES
from streamload.pipeline.long_windows import Phrases, is_overstretched, longest_span, speech_frames


class _Pooler:
    """Groups tiles into windows of one length. A group with too little speech is dropped."""

    def __init__(self, length: int) -> None:
        self._length, self._phrases = length, Phrases()
        self._pooled: Window | None = None

    def add(self, tile: Window, buffer: FrameBuffer) -> Iterator[tuple[int, Window]]:
        if self._length == WINDOW_FRAMES:
            yield self._length, tile
            return
        if self._pooled:
            is_full = self._is_enough() and tile.stop - self._pooled.start > self._length
            if is_full or is_overstretched([*self._pooled.parts, tile], self._length):
                yield from self.flush()
        self._pooled = self._phrases.pool([*self._parts, tile], buffer)

    def flush(self) -> Iterator[tuple[int, Window]]:
        if self._pooled and self._is_enough():
            yield self._length, self._pooled
        self._pooled = None

    @property
    def _parts(self) -> tuple[Window, ...]:
        return self._pooled.parts if self._pooled else ()

    def _is_enough(self) -> bool:
        return speech_frames(self._parts) >= self._length // 2


class FileCutter:
    """Cuts one recording, for each of the window `lengths` that models ask for."""

    def __init__(self, lengths: Iterable[int] = (WINDOW_FRAMES,)) -> None:
        self._poolers = {length: _Pooler(length) for length in lengths}
        self.buffer = FrameBuffer(
            longest_span(max(self._poolers)) + 2 * WINDOW_FRAMES + 2 * PAUSE_FRAMES
        )
        self._gate = Gate()
        self._covered = 0
        self.has_speech = False

    def cut(self, chunks: Iterable[Frames]) -> Iterator[tuple[int, Window]]:
        """Yield each window with the length that it was cut for."""
        for frames in chunks:
            self.buffer.append(frames)
            for stretch in self._gate.push(frames["speech"]):
                yield from self._finish(stretch)
            if self._gate.opened is not None:
                yield from self._advance(Span(self._gate.opened, self._gate.speech_end))
        for stretch in self._gate.flush():
            yield from self._finish(stretch)
        for pooler in self._poolers.values():
            yield from pooler.flush()

    def _advance(self, stretch: Span) -> Iterator[tuple[int, Window]]:
        """Cut whole tiles, but leave enough that the stretch does not end in a scrap."""
        self._covered = max(self._covered, stretch.start)
        while stretch.stop - self._covered > 2 * WINDOW_FRAMES:
            yield from self._tile(self._covered, self._covered + WINDOW_FRAMES)

    def _finish(self, stretch: Span) -> Iterator[tuple[int, Window]]:
        self.has_speech = True
        if stretch.size < SHORTEST_FRAMES:
            return
        yield from self._advance(stretch)
        edges = [self._covered, stretch.stop]
        if stretch.stop - self._covered > WINDOW_FRAMES:
            edges.insert(1, sum(edges) // 2)
        for start, stop in pairwise(edges):
            yield from self._tile(start, stop)

    def _tile(self, start: int, stop: int) -> Iterator[tuple[int, Window]]:
        tile, self._covered = self.buffer.window(start, stop), stop
        for pooler in self._poolers.values():
            yield from pooler.add(tile, self.buffer)


def file_windows(frames: Frames, length: int = WINDOW_FRAMES) -> list[Window]:
    """The windows that a whole clip's one result pools."""
    return [window for _, window in FileCutter([length]).cut([frames])]
