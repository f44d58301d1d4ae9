"""A file, played at real speed."""

import time
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

from streamload.audio import Channel
from streamload.audio.chunk import AudioChunk
from streamload.audio.files import decode
from streamload.audio.track import open_track
from streamload.errors import InputError, StreamloadWarning
from streamload.frontend.frames import RATE_HZ


class FileSource:
    """Each read returns when its last sample is due. A late reader catches up and loses nothing."""

    live = False

    def __init__(
        self,
        path: Path,
        *,
        channel: Channel = None,
        track: int | None = None,
        start_s: float = 0,
        replay_s: float = 0,
    ) -> None:
        """The first `replay_s` from `start_s` were played before, and are not waited for."""
        self._chunks = decode(path, channel=channel, track=track, start_s=start_s)
        self._decoded = np.empty(0, np.float32)
        self._due, self._replay_s = 0.0, replay_s
        if not start_s:  # a bad file is refused at the start; later it can only end early
            self._decoded = next(self._chunks)
        self.channels = self._decoded.shape[-1] if self._decoded.ndim == 2 else 1
        self.rate_hz = _own_rate_hz(path, track)

    def start(self) -> None:
        self._due, self._replay_s = time.monotonic() - self._replay_s, 0

    def stop(self) -> None:
        """The file simply waits."""

    def read(self, wanted: int) -> AudioChunk:
        try:
            while len(self._decoded) <= wanted and (chunk := next(self._chunks, None)) is not None:
                self._decoded = np.concatenate((self._decoded.reshape(-1, *chunk.shape[1:]), chunk))
        except InputError as error:
            warnings.warn(str(error), StreamloadWarning, stacklevel=1)
        samples, self._decoded = self._decoded[:wanted], self._decoded[wanted:]
        self._due += len(samples) / RATE_HZ
        if (early_s := self._due - time.monotonic()) > 0:
            time.sleep(early_s)
        late_s = time.monotonic() - self._due
        return AudioChunk(samples, time.time() - late_s, last=not len(self._decoded))


def _own_rate_hz(path: Path, track: int | None) -> int | None:
    if path.is_file():  # a pipe cannot be opened twice
        with suppress(InputError), open_track(path, track) as opened:
            return next((frame.sample_rate for _, frame in opened.frames()), None)
    return None
