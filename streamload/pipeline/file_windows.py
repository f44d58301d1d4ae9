"""A recording's windows: they tile its speech without overlap, in constant memory."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from streamload.features.window import WINDOW_FRAMES, Window
from streamload.frontend.frames import Frames
from streamload.pipeline.frame_buffer import FrameBuffer
from streamload.pipeline.gate import PAUSE_FRAMES, Gate, Span
from streamload.pipeline.live_windows import SHORTEST_FRAMES, longest_span, speech_frames


class FileCutter:
    """Cuts one recording, for each of the window `lengths` that models ask for."""

    def __init__(self, lengths: Iterable[int] = (WINDOW_FRAMES,)) -> None:
        self._groups: dict[int, list[Window]] = {length: [] for length in lengths}
        self.buffer = FrameBuffer(
            longest_span(max(self._groups)) + 2 * WINDOW_FRAMES + 2 * PAUSE_FRAMES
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
            # Nothing still to come can join a group that a window's length has passed by.
            earliest = self._covered if self._gate.opened is not None else self.buffer.now
            yield from self._release(reach=earliest - PAUSE_FRAMES)
        for stretch in self._gate.flush():
            yield from self._finish(stretch)
        yield from self._release(reach=float("inf"))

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
        yield from self._release(reach=stop)
        tile, self._covered = self.buffer.window(start, stop), stop
        for length, group in self._groups.items():
            if length == WINDOW_FRAMES:
                yield length, tile
            else:
                group.append(tile)

    def _release(self, reach: float) -> Iterator[tuple[int, Window]]:
        """Pool each group of tiles that would grow too long by reaching to frame `reach`."""
        for length, group in self._groups.items():
            is_enough = speech_frames(group) >= length // 2
            if group and reach - group[0].start > (length if is_enough else longest_span(length)):
                start, stop, parts = group[0].start, group[-1].stop, tuple(group)
                group.clear()
                if is_enough:
                    yield length, self.buffer.window(start, stop, parts)


def file_windows(frames: Frames, length: int = WINDOW_FRAMES) -> list[Window]:
    """The windows that a whole clip's one result pools."""
    return [window for _, window in FileCutter([length]).cut([frames])]
