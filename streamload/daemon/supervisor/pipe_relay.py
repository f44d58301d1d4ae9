"""Standard input on its way to a capture process.

Bytes that a killed process had read would go with it, and nobody could tell how many there were.
So the supervisor reads the pipe, and keeps what may have to be sent again.
"""

import math
import os
import threading
from contextlib import suppress
from typing import IO, Any

from streamload.audio.sources import SAMPLE_BYTES, InputOptions
from streamload.daemon.protocol import FRAMES_PER_S

READ_BYTES = 1 << 16


class PipeRelay:
    """Offsets count bytes from the start of the input. Each sink has a thread, as reads block."""

    def __init__(self, descriptor: int, options: InputOptions) -> None:
        self._descriptor, self._rate_hz, self._is_live = descriptor, options.rate, options.live
        self._sample_bytes = SAMPLE_BYTES[options.sample_type] * options.channels
        self._sink: IO[Any] | None = None
        self._kept = bytearray()
        self._first = self._end = 0  # the offsets of what is kept
        self._needed_from = math.inf if options.live else 0
        self._lock, self._reading = threading.Lock(), threading.Lock()

    def connect(self, sink: IO[Any], first_frame: int = 0) -> None:
        """Copy to `sink`, and then close it. Live sound goes on from its next whole sample."""
        with self._lock:
            self._sink = sink
            next_sample = self._end + -self._end % self._sample_bytes
            offset = next_sample if self._is_live else self._offset(first_frame)
        threading.Thread(target=self._copy, args=[sink, offset], daemon=True).start()

    def disconnect(self) -> None:
        """A recording waits for the next sink. Live sound would be stale by then."""
        with self._lock:
            self._sink = None
        if self._is_live:
            self.connect(open(os.devnull, "wb"))  # noqa: SIM115, PTH123

    def release(self, frame: int) -> None:
        """No later sink will start before this frame."""
        self._needed_from = max(self._needed_from, self._offset(frame))

    def _offset(self, frame: int) -> int:
        return frame * self._rate_hz // FRAMES_PER_S * self._sample_bytes

    def _copy(self, sink: IO[Any], offset: int) -> None:
        with suppress(OSError), sink:
            while data := self._read(offset):
                offset += os.write(sink.fileno(), data)
                with self._lock:
                    if self._sink is not sink:
                        return
                    first = max(self._first, int(min(offset, self._needed_from)))
                    del self._kept[: first - self._first]
                    self._first = first

    def _read(self, offset: int) -> bytearray:
        if offset >= self._end:
            with self._reading:
                while offset >= self._end and (data := os.read(self._descriptor, READ_BYTES)):
                    with self._lock:
                        self._kept += data
                        self._end += len(data)
        with self._lock:
            start = offset - self._first
            return self._kept[start : start + READ_BYTES]
