"""The user's private folders. `STREAMLOAD_HOME` moves them all."""

import os
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import platformdirs

from streamload.errors import InputError


def runtime_dir() -> Path:
    """Sockets and locks."""
    return _private("run", platformdirs.user_runtime_path)


def log_dir() -> Path:
    return _private("log", platformdirs.user_log_path)


def config_dir() -> Path:
    return _private("config", platformdirs.user_config_path)


def data_dir() -> Path:
    """What cannot be made again, such as baselines."""
    return _private("data", platformdirs.user_data_path)


def cache_dir() -> Path:
    """It may be missing, where it cannot be made: the work then goes on without a cache."""
    return _private("cache", platformdirs.user_cache_path, required=False)


def check_writable(folder: Path, what: str) -> None:
    """Find out now, not after an hour's work. The folder need not exist yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    try:
        tempfile.TemporaryFile(dir=nearest).close()
    except OSError as error:
        raise InputError(f"cannot write a {what} in {folder}: {error.strerror}") from None


def _private(name: str, usual: Callable[[str], Path], *, required: bool = True) -> Path:
    home = os.environ.get("STREAMLOAD_HOME")
    with warnings.catch_warnings(action="ignore"):  # a container has no XDG_RUNTIME_DIR
        folder = Path(home).expanduser().absolute() / name if home else usual("streamload")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError:
        if required:
            raise
    return folder
