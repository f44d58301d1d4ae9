"""Raw PCM from a pipe."""

import os
import queue
import threading
import time
import warnings
from contextlib import suppress

import numpy as np

from streamload.audio import Channel
from streamload.audio.chunk import WAIT_S, AudioChunk
from streamload.audio.resample import Conditioner
from streamload.errors import StreamloadWarning
from streamload.frontend.frames import Floats

READ_BYTES = 1 << 16
BACKLOG_READS = 4  # beyond this, the writer waits
CONTAINERS = (b"RIFF", b"OggS", b"fLaC", b"FORM", b"\x1aE\xdf\xa3")


class PcmSource:
    """Interleaved little-endian samples. A recording waits for its reader; live sound does not."""

    def __init__(
        self,
        descriptor: int,
        *,
        rate_hz: int,
        channels: int,
        sample_type: str,
        channel: Channel = None,
        live: bool = False,
    ) -> None:
        self.rate_hz: int | None = rate_hz
        self.live = live
        self._type, self._channels = np.dtype(sample_type).newbyteorder("<"), channels
        self._conditioner = Conditioner(rate_hz, channel)
        self._condition(b"")  # refuses a missing channel now
        self._reads: queue.Queue[tuple[bytes, float] | None] = queue.Queue(BACKLOG_READS)
        self._reader = threading.Thread(target=self._drain, args=[descriptor], daemon=True)
        self._is_discarding = False

    def start(self) -> None:
        self._is_discarding = False
        if self._reader.ident is None:
            self._reader.start()

    def stop(self) -> None:
        self._is_discarding = self.live

    def read(self, wanted: int) -> AudioChunk:
        try:
            arrived = self._reads.get(timeout=WAIT_S)
        except queue.Empty:
            return AudioChunk()
        if arrived is None:
            return AudioChunk(self._conditioner.flush(), last=True)
        data, arrival = arrived
        return AudioChunk(self._condition(data), arrival)

    def _condition(self, data: bytes) -> Floats:
        return self._conditioner.push(np.frombuffer(data, self._type).reshape(-1, self._channels))

    def _drain(self, descriptor: int) -> None:
        """On its own thread, because Windows cannot wait for a pipe with a time-out."""
        rest, is_first = b"", True
        with suppress(OSError):
            while data := os.read(descriptor, READ_BYTES):
                if is_first and data.startswith(CONTAINERS):
                    advice = "standard input has a file's header, but is read as raw samples"
                    warnings.warn(f"{advice}: try ffmpeg -f s16le", StreamloadWarning, stacklevel=1)
                data, is_first = rest + data, False
                whole = len(data) - len(data) % (self._type.itemsize * self._channels)
                rest = data[whole:]
                if not self._is_discarding:
                    self._reads.put((data[:whole], time.time()))
        self._reads.put(None)
