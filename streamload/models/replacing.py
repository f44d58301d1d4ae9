"""Replacing some of a folder's files, all of them or none.

The folder itself stays: it may be the working folder or a mount, and may hold the user's files.
"""

import shutil
import tempfile
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def replacing(folder: Path, stale: Collection[str]) -> Iterator[Path]:
    """Give a folder to fill. Its files then replace their namesakes and those named `stale`."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    old = Path(tempfile.mkdtemp(prefix=".old-", dir=folder))
    try:
        with tempfile.TemporaryDirectory(prefix=".new-", dir=folder) as new:
            yield Path(new)
            arriving = list(Path(new).iterdir())
            names = {*stale, *(path.name for path in arriving)}
            leaving = [path for path in folder.iterdir() if path.name in names and path.is_file()]
            with ExitStack() as undo:
                for paths, to in ((leaving, old), (arriving, folder)):
                    for path in paths:
                        undo.callback(path.rename(to / path.name).rename, path)
                undo.pop_all()
    except BaseException:
        with suppress(OSError):  # what could not be moved back must not be deleted
            old.rmdir()
            if is_new:
                folder.rmdir()
        raise
    shutil.rmtree(old, ignore_errors=True)
