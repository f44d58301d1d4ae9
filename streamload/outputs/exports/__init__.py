"""Messages as files for other tools. A file's suffix chooses its format."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Protocol

from streamload.errors import InputError
from streamload.extras import need
from streamload.messages import Message, Result
from streamload.outputs.exports.annotations import write_audacity, write_textgrid
from streamload.outputs.exports.plot import write_plot
from streamload.outputs.exports.tables import Csv, JsonLines
from streamload.outputs.exports.tiers import Tiers


class Writer(Protocol):
    def add(self, message: Message | Result, file: str | None = None) -> None:
        """`file` names the recording that the message is about."""

    def close(self) -> None: ...


PICTURES = (".png", ".svg", ".pdf")
TABLES: dict[str, Callable[[Path], Writer]] = {".csv": Csv, ".jsonl": JsonLines}
FORMATS: dict[str, Callable[[Path], Writer]] = {
    **TABLES,
    ".textgrid": partial(Tiers, write_textgrid),
    ".txt": partial(Tiers, write_audacity),
    **dict.fromkeys(PICTURES, partial(Tiers, write_plot)),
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
    unopened = list(dict.fromkeys(paths))
    for path in unopened:
        check(path, replace=replace)
    writers: list[Writer] = []

    def begin() -> None:
        while unopened:
            path = unopened.pop()
            writers.append(FORMATS[path.suffix.lower()](path))
            closing.callback(writers[-1].close)

    def add(message: Message | Result, file: str | None = None) -> None:
        begin()
        for writer in writers:
            writer.add(message, file)

    with ExitStack() as closing:
        yield add
        begin()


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
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise InputError(f"cannot write {path}: it is a folder, or read-only")
    if path.exists() and not replace:
        raise InputError(f"{path} exists: choose another name, or use --replace")
