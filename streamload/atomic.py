"""Writing files whole or not at all, through a signal or a full disk."""

import errno
import os
import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import FileIO
from pathlib import Path
from typing import BinaryIO

from streamload import signals

PART = ".part"


def write(path: Path, data: bytes, *, private: bool = False, replace: bool = True) -> None:
    with writing(path, private=private, replace=replace) as file:
        file.write(data)


@contextmanager
def writing(
    path: Path, *, private: bool = False, replace: bool = True, sync: bool = True
) -> Iterator[BinaryIO]:
    """Give a file to fill, which then takes the place and the permissions of `path`.

    Only its owner can read a `private` file. Without `replace`, a file that exists stays and
    FileExistsError is raised. Without `sync` it is quicker, but a power cut may tear it.
    """
    if is_stream(path):
        with _naming(path), path.open("wb") as stream:
            yield stream
        return
    target = path.resolve()  # a link stays a link
    part = hidden_beside(target, PART)
    with signals.deferred(), _naming(path):
        if replace and target.exists() and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        try:
            part.touch(0o600 if private or target.exists() else 0o666, exist_ok=False)
            with part.open("wb") as file:
                yield file
                if sync:
                    file.flush()
                    os.fsync(file.fileno())
            if target.exists() and not private:
                copy_permissions(target, part)
            (os.replace if replace else os.link)(part, target)
        finally:
            part.unlink(missing_ok=True)


@contextmanager
def writing_folder(folder: Path, stale: Collection[str] = ()) -> Iterator[Path]:
    """Give a folder to fill. Its files then replace their namesakes and those named `stale`.

    `folder` itself stays: it may be the working folder or a mount, and may hold the user's files.
    """
    is_new = not folder.exists()
    with signals.deferred(), _naming(folder):
        folder.mkdir(parents=True, exist_ok=True)
        old = hidden_beside(folder / "files", ".old")
        try:
            with tempfile.TemporaryDirectory(PART, ".", folder) as new:
                yield Path(new)
                _swap(Path(new), folder, old, stale)
        except BaseException:
            for made in [old, folder] if is_new else [old]:
                with suppress(OSError):  # what could not be moved back must not be deleted
                    made.rmdir()
            raise
        shutil.rmtree(old, ignore_errors=True)


def append(file: FileIO, data: bytes) -> None:
    """Add all of `data` to a file opened with "ab" and no buffer, or none of it."""
    size = os.fstat(file.fileno()).st_size
    with _naming(Path(str(file.name))):
        try:
            while data:
                data = data[file.write(data) :]
        except OSError:
            with suppress(OSError):  # a pipe cannot take anything back
                file.truncate(size)
            raise


def is_stream(path: Path) -> bool:
    """Whether it is a pipe or a device, which must be written into and never replaced."""
    return path.exists() and not path.is_file()


def hidden_beside(path: Path, suffix: str) -> Path:
    return path.with_name(f".{path.name[:40]}.{os.urandom(6).hex()}{suffix}")


def copy_permissions(source: Path, target: Path) -> None:
    if hasattr(os, "chown"):
        status = source.stat()
        for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # only root may give a file away
                os.chown(target, owner, group)
    with suppress(OSError):  # a memory stick has no permissions to set
        shutil.copymode(source, target)


def _swap(new: Path, folder: Path, old: Path, stale: Collection[str]) -> None:
    arriving = list(new.iterdir())
    for path in arriving:
        with path.open("r+b") as file:
            os.fsync(file.fileno())
        if (folder / path.name).is_file():
            copy_permissions(folder / path.name, path)
    names = {*stale, *(path.name for path in arriving)}
    leaving = [path for path in folder.iterdir() if path.name in names and path.is_file()]
    old.mkdir(mode=0o700)
    with ExitStack() as undo:
        for paths, to in ((leaving, old), (arriving, folder)):
            for path in paths:
                undo.callback(path.rename(to / path.name).rename, path)
        undo.pop_all()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """A failed write names no file, or else a part file that the user has never heard of."""
    try:
        yield
    except OSError as error:
        if error.errno is None or (error.filename and PART not in str(error.filename)):
            raise
        raise OSError(error.errno, error.strerror, str(path)) from error
