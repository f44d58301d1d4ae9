"""A stream's recent frames, from which windows are cut."""

import numpy as np

from streamload.features.window import HISTORY_FRAMES, Window
from streamload.frontend.frames import Frames, no_frames


class Tape:
    """Holds the frames of the latest `append`, and `keep` frames before them."""

    def __init__(self, keep: int, first_frame: int = 0) -> None:
        self._keep = keep + HISTORY_FRAMES
        self._frames = no_frames()
        self.first = self.now = first_frame

    def append(self, frames: Frames) -> None:
        # Before a stream's first frame, history repeats that frame.
        past = (
            self._frames[-self._keep :] if len(self._frames) else frames[:1].repeat(HISTORY_FRAMES)
        )
        self._frames = np.concatenate((past, frames))
        self.now += len(frames)

    def window(self, start: int, stop: int, parts: tuple[Window, ...] = ()) -> Window:
        offset = len(self._frames) - self.now
        first = start + offset - HISTORY_FRAMES
        assert first >= 0, "the tape was told to keep too little"
        return Window(start, stop, self._frames[first : stop + offset].copy(), parts)
