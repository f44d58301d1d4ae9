"""Arrays kept on disk under a digest of all that they were made from, within a size limit."""

import errno
import hashlib
import io
import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache, lru_cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamload import atomic
from streamload.audio.files import read
from streamload.errors import StreamloadError, warn
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ
from streamload.frontend.speech import SILERO_FILE

LIMIT_GB = 10  # 10,000 clips of 12 s and an altered copy of each take 8
LIMIT_VARIABLE = "STREAMLOAD_CACHE_GB"
TRIMMED_SHARE = 0.9  # of the limit
SPARE_BYTES = 200_000_000  # left free, so that the model or the report can still be written
BLOCK_BYTES = 4096
FEATURES, CHECKPOINTS, TALLY = "features", "checkpoints", "tally"

Array = NDArray[Any]


def digest(*parts: object) -> str:
    summary = hashlib.sha256()
    for part in parts:
        summary.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return summary.hexdigest()


def file_digest(path: Path) -> str:
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=1024)  # a long recording may have thousands of segments
def _file_digest(path: Path, size: int, modified_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def front_end_digest() -> str:
    """A digest of what the front end does, so that changing it cannot leave stale frames."""
    probe = read(SILERO_FILE.with_name("demo.opus"))
    return digest(analyse(probe[: 3 * RATE_HZ]))


def cached(folder: Path, key: str, compute: Callable[[], Array]) -> Array:
    path = folder / FEATURES / key[:2] / f"{key}.npy"
    try:
        array = np.load(path)
    except (OSError, ValueError, EOFError):  # absent, or cut short by a power failure
        array = compute()
        np.save(buffer := io.BytesIO(), array)
        store(folder, path, buffer.getvalue(), sync=False)
    else:
        mark_used(path)
    return array


def store(folder: Path, path: Path, data: bytes, *, sync: bool = True) -> None:
    """Keep `data` at `path` within the cache `folder`. Where that fails, the work goes on."""
    limit = _limit_bytes()
    if len(data) > limit * TRIMMED_SHARE:
        return
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if shutil.disk_usage(path.parent).free < len(data) + SPARE_BYTES:
            raise OSError(errno.ENOSPC, "the disk is nearly full")
        with atomic.writing(path, private=True, sync=sync) as file:
            file.write(data)
        _count(folder, len(data), limit)
    except OSError as error:
        _warn_once(f"the cache in {folder} cannot be written, which costs time: {error.strerror}")


def mark_used(path: Path) -> None:
    """Many disks keep no time of access, so the time of change stands for it."""
    with suppress(OSError):
        os.utime(path)


def _limit_bytes() -> float:
    text = os.environ.get(LIMIT_VARIABLE) or str(LIMIT_GB)
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text) * 1e9
    # An InputError would be blamed on the row at hand, and the row skipped.
    raise StreamloadError(f"{LIMIT_VARIABLE} must be a number of gigabytes, not {text!r}")


def _count(folder: Path, size: int, limit: float) -> None:
    """Trim only when the room that the last trim made is used up, since it lists every file.

    The tally has a byte for each block written since then. Any process can append without a lock.
    """
    with (folder / TALLY).open("ab", buffering=0) as tally:
        is_unknown = not tally.tell()  # a cache of any size may be there already
        tally.write(bytes(_blocks(size)))
        if is_unknown or tally.tell() * BLOCK_BYTES > limit * (1 - TRIMMED_SHARE):
            tally.truncate(1)
            _trim(folder, limit * TRIMMED_SHARE)


def _trim(folder: Path, room: float) -> None:
    """Keep the most recently used files that fit into `room` bytes."""
    files = []
    for path in chain(folder.glob(f"{FEATURES}/*/*"), folder.glob(f"{CHECKPOINTS}/*")):
        with suppress(FileNotFoundError):  # another process may be trimming too
            status = path.stat()
            files.append((status.st_mtime_ns, status.st_size, str(path)))
    for _, size, name in sorted(files, reverse=True):
        room -= _blocks(size) * BLOCK_BYTES
        if room < 0:
            with suppress(OSError):
                Path(name).unlink()


def _blocks(size: int) -> int:
    return -(-size // BLOCK_BYTES)


@cache
def _warn_once(text: str) -> None:
    warn(text)
