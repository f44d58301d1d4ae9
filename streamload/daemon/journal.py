"""`--log`: every message as one line of JSON, appended to a file that a crash cannot spoil."""

import os
import threading
import time
from contextlib import suppress
from pathlib import Path

from streamload import atomic
from streamload.daemon.logs import warn
from streamload.errors import InputError

SYNC_S = 1.0
OPENING = b'{"type":"'  # of every message


class Journal:
    """A line is with the operating system before it is published, and on disk a second later."""

    def __init__(self, path: Path) -> None:
        self._path, self.lost = path, 0
        self._is_failing = False
        self._unsynced = threading.Event()
        try:
            self._file = path.open("a+b", buffering=0)
            if size := os.fstat(self._file.fileno()).st_size:
                self._file.seek(0)
                if not OPENING.startswith(self._file.read(len(OPENING))):
                    self._file.close()
                    raise InputError(f"{path} holds something other than a log of messages")
                self._file.seek(size - 1)
                if self._file.read(1) != b"\n":  # torn by a power cut: keep it on its own line
                    self.append(b"")
        except OSError as error:
            raise InputError(f"cannot append to {path}: {error.strerror or error}") from error
        threading.Thread(target=self._sync_for_ever, daemon=True).start()

    def append(self, body: bytes) -> bool:
        """Write the whole line or none of it. A full disk costs the line and nothing else."""
        try:
            atomic.append(self._file, body + b"\n")
        except OSError as error:
            if not self._is_failing:
                warn(f"messages are missing from {self._path}: {error.strerror}")
            self.lost, self._is_failing = self.lost + 1, True
        else:
            self._is_failing = False
            self._unsynced.set()
        return not self._is_failing

    def close(self) -> None:
        self._sync()
        self._file.close()

    def _sync_for_ever(self) -> None:
        """On its own thread, because a slow disk must not delay a prediction."""
        while self._unsynced.wait() and not self._file.closed:
            self._unsynced.clear()
            self._sync()
            time.sleep(SYNC_S)

    def _sync(self) -> None:
        with suppress(OSError, ValueError):  # a device cannot be synced, nor can a closed file
            os.fsync(self._file.fileno())
