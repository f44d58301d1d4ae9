"""Where an export goes, and what becomes of a file that is there already."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from io import FileIO
from pathlib import Path
from typing import BinaryIO

from streamload import atomic
from streamload.errors import warn


def free_path(path: Path, replace: bool) -> Path:
    """`path`, unless a file that may not be replaced has come there since the check."""
    return path if replace or not path.exists() else _instead_of(path, "was made in the meantime")


class GrowingFile:
    """An export that grows by whole rows, under its own name from the first.

    The file that it replaces waits under a hidden name, and comes back if a write fails.
    """

    def __init__(self, path: Path, replace: bool) -> None:
        path = free_path(path, replace)
        self._path = path if atomic.is_stream(path) else path.resolve()
        self._old: Path | None = None
        if self._path.is_file():
            self._old = self._path.rename(atomic.hidden_beside(self._path, ".old"))
        with self._undone_on_failure():
            if self._old:
                self._path.touch(0o600)
                atomic.copy_permissions(self._old, self._path)
            self._file = FileIO(self._path, "a")

    def append(self, rows: bytes) -> None:
        with self._undone_on_failure():
            try:
                atomic.append(self._file, rows)
            except OSError:
                self._file.close()  # Windows renames no open file
                raise

    @contextmanager
    def rewriting(self) -> Iterator[tuple[Path, BinaryIO]]:
        """Give the rows so far, and a file to fill in their place."""
        self._file.close()
        with self._undone_on_failure():
            with atomic.writing(self._path) as new:
                yield self._path, new
            self._file = FileIO(self._path, "a")

    def close(self) -> None:
        self._file.close()
        if self._old:
            self._old.unlink(missing_ok=True)

    @contextmanager
    def _undone_on_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError:
            old, self._old = self._old, None
            if self._path.is_file():
                if not self._path.stat().st_size:
                    self._path.unlink()
                elif old:  # a live session's rows cannot be made again
                    self._path.rename(_instead_of(self._path, "stays, since the export failed"))
            if old:
                old.rename(self._path)
            raise


def _instead_of(path: Path, cause: str) -> Path:
    other = path.with_stem(f"{path.stem}-{os.urandom(3).hex()}")
    warn(f"{path} {cause}; the new one is {other}")
    return other
