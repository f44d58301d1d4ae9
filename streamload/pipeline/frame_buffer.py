"""A stream's recent frames, from which windows are cut."""

import numpy as np

from streamload.features.window import HISTORY_FRAMES, Window
from streamload.frontend.frames import FRAME, Frames

_SPARE_FRAMES = 1000  # the most room left for appending before the kept frames must move
_WHOLE = np.dtype((np.void, FRAME.itemsize))  # numpy would copy a frame field by field


class FrameBuffer:
    """Holds the frames of the latest `append`, and at least `keep` frames before them."""

    def __init__(self, keep: int, first_frame: int = 0) -> None:
        self.keep = keep
        self._frames = np.empty(0, _WHOLE)
        self._used = 0
        self.now = first_frame

    def append(self, frames: Frames) -> None:
        frames = frames.view(_WHOLE)
        if self._used + len(frames) > len(self._frames):
            # Before a stream's first frame, history repeats that frame.
            past = self._frames[: self._used] if self._used else frames[:1].repeat(HISTORY_FRAMES)
            past = past[-self.keep - HISTORY_FRAMES :]
            # A new buffer, never the old one again: windows are views that must stay as they are.
            self._frames = np.empty(
                len(past) + len(frames) + min(self._used, _SPARE_FRAMES), _WHOLE
            )
            self._frames[: len(past)] = past
            self._used = len(past)
        self._frames[self._used : self._used + len(frames)] = frames
        self._used += len(frames)
        self.now += len(frames)

    def window(self, start: int, stop: int, parts: tuple[Window, ...] = ()) -> Window:
        offset = self._used - self.now
        first = start + offset - HISTORY_FRAMES
        assert first >= 0, "the buffer was told to keep too little"
        return Window(start, stop, self._frames[first : stop + offset].view(FRAME), parts)
