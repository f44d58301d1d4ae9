"""Arrays kept on disk under a digest of all that they were made from."""

import hashlib
import tempfile
from collections.abc import Callable
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

import streamload
from streamload.audio.files import read
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ

Array = NDArray[Any]


def digest(*parts: object) -> str:
    summary = hashlib.sha256()
    for part in parts:
        summary.update(part.tobytes() if isinstance(part, np.ndarray) else repr(part).encode())
    return summary.hexdigest()


def file_digest(path: Path) -> str:
    status = path.stat()
    return _file_digest(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=256)  # a long recording may have thousands of segments
def _file_digest(path: Path, size: int, modified_ns: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def front_end_digest() -> str:
    """A digest of what the front end does, so that changing it cannot leave stale frames."""
    probe = read(Path(streamload.__file__).parent / "assets" / "demo.opus")
    return digest(analyse(probe[: 3 * RATE_HZ]))


def cached(folder: Path, key: str, compute: Callable[[], Array]) -> Array:
    path = folder / "features" / key[:2] / f"{key}.npy"
    try:
        return np.load(path)
    except (OSError, ValueError, EOFError):  # absent, or cut short by a power failure
        array = compute()
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as part:
        np.save(part, array)
    Path(part.name).replace(path)
    return array
