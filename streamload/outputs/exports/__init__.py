"""Messages as files for other tools. A file's suffix chooses its format."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Protocol

from streamload import atomic, signals
from streamload.errors import InputError
from streamload.extras import need
from streamload.messages import Message, Result
from streamload.outputs.exports.annotations import audacity_labels, textgrid
from streamload.outputs.exports.destination import Destination
from streamload.outputs.exports.plot import picture
from streamload.outputs.exports.tables import Csv, JsonLines
from streamload.outputs.exports.tiers import Tiers


class Writer(Protocol):
    def add(self, message: Message | Result, file: str | None = None) -> None:
        """`file` names the recording that the message is about."""

    def close(self) -> None: ...


PICTURES = (".png", ".svg", ".pdf")
TABLES: dict[str, Callable[[Destination], Writer]] = {".csv": Csv, ".jsonl": JsonLines}
FORMATS: dict[str, Callable[[Destination], Writer]] = {
    **TABLES,
    ".textgrid": partial(Tiers, textgrid),
    ".txt": partial(Tiers, audacity_labels),
    **{suffix: partial(Tiers, partial(picture, suffix=suffix)) for suffix in PICTURES},
}


def write(
    messages: Result | Iterable[Message | Result],
    path: str | PathLike[str],
    *,
    replace: bool = False,
) -> None:
    """Write `messages` to `path`. If they end in an error or Ctrl+C, all that came is kept.

    >>> write(streamload.timeline("interview.wav"), "interview.TextGrid")
    """
    with writing([Path(path)], replace=replace) as add:
        for message in [messages] if isinstance(messages, Result) else messages:
            add(message)


@contextmanager
def writing(paths: Iterable[Path], *, replace: bool = False) -> Iterator[Callable[..., None]]:
    """Give a function like `Writer.add` that writes to all of `paths`.

    No file is touched before the first message, so a run that fails at once leaves nothing.
    """
    unopened = list({(path.resolve(), path.suffix.lower()): path for path in paths}.values())
    for path in unopened:
        check(path, replace=replace)
    writers: list[Writer] = []
    closing = ExitStack()

    def begin() -> None:
        while unopened:
            path = unopened.pop()
            # A pipe may wait for its reader without end, so there a signal must get through.
            with nullcontext() if atomic.is_stream(path) else signals.deferred():
                writers.append(FORMATS[path.suffix.lower()](Destination(path, replace)))
                closing.callback(writers[-1].close)

    def add(message: Message | Result, file: str | None = None) -> None:
        begin()
        for writer in writers:
            writer.add(message, file)

    try:
        yield add
        begin()
    finally:
        with signals.deferred():
            closing.close()


def needs_timeline(path: Path) -> bool:
    return path.suffix.lower() not in TABLES


def check(path: Path, *, replace: bool = False) -> None:
    """Refuse now what would otherwise fail, or destroy something, after the work is done."""
    suffix = path.suffix.lower()
    if suffix not in FORMATS:
        raise InputError(
            f"cannot tell a format from the name {path}: end it in .csv, .jsonl, .TextGrid, "
            ".txt (Audacity labels), .png, .svg or .pdf"
        )
    if suffix in PICTURES:
        need("plot", "matplotlib")
    if not path.parent.is_dir():
        raise InputError(f"cannot write {path}: there is no folder {path.parent}")
    if path.is_dir() or (path.exists() and not os.access(path, os.W_OK)):
        raise InputError(f"cannot write {path}: it is a folder, or read-only")
    if atomic.is_stream(path):
        if suffix == ".csv":
            raise InputError(f"{path} is not a file, and a CSV is rewritten as its columns grow")
    elif not os.access(folder := path.resolve().parent, os.W_OK):
        raise InputError(f"cannot write {path}: the folder {folder} is missing or read-only")
    if path.exists() and not replace:
        raise InputError(f"{path} exists: choose another name, or use --replace")
