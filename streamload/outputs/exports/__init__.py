"""Messages as files for other tools. A file's suffix chooses its format."""

import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Protocol

from streamload import atomic, signals
from streamload.errors import InputError
from streamload.extras import need
from streamload.messages import Message, Prosody, Result
from streamload.outputs.exports.annotations import audacity_labels, rttm, textgrid
from streamload.outputs.exports.plot import picture
from streamload.outputs.exports.tables import About, Csv, JsonLines, Parquet
from streamload.outputs.exports.tiers import TimelineWriter


class Writer(Protocol):
    def add(self, message: Message | Result, about: About = None) -> None: ...

    def close(self) -> None: ...


EACH = "{name}"  # in a path, it asks for an export of each recording
PICTURES = (".png", ".svg", ".pdf")
TABLES: dict[str, Callable[[Path, bool], Writer]] = {
    ".csv": Csv,
    ".jsonl": JsonLines,
    ".parquet": Parquet,
}
FORMATS: dict[str, Callable[[Path, bool], Writer]] = {
    **TABLES,
    ".textgrid": partial(TimelineWriter, textgrid),
    ".txt": partial(TimelineWriter, audacity_labels),
    ".rttm": partial(TimelineWriter, rttm),
    **{suffix: partial(TimelineWriter, partial(picture, suffix=suffix)) for suffix in PICTURES},
}


def export(
    messages: Result | Iterable[Message | Result],
    path: str | PathLike[str],
    *,
    replace: bool = False,
    prosody: bool = False,
) -> None:
    """Write `messages` to `path`. If they end in an error or Ctrl+C, all that came is kept.

    With `prosody`, a picture draws that too.

    >>> export(streamload.timeline("interview.wav"), "interview.TextGrid")
    """
    with writing([Path(path)], replace=replace, prosody=prosody) as add:
        for message in [messages] if isinstance(messages, Result) else messages:
            add(message)


@contextmanager
def writing(
    paths: Iterable[Path], *, replace: bool = False, prosody: bool = False
) -> Iterator[Callable[..., None]]:
    """Give a function like `Writer.add` that writes to all of `paths`.

    No file is touched before the first message, so a run that fails at once leaves nothing.
    """
    unopened = list({(path.resolve(), path.suffix.lower()): path for path in paths}.values())
    for path in unopened:
        check(path, replace=replace)
    writers: dict[Path, Writer] = {}
    closing = ExitStack()

    def begin() -> None:
        while unopened:
            path = unopened.pop()
            # A pipe may wait for its reader without end, so there a signal must get through.
            with nullcontext() if atomic.is_stream(path) else signals.deferred():
                writers[path] = FORMATS[path.suffix.lower()](path, replace)
                closing.callback(writers[path].close)

    def add(message: Message | Result, about: About = None) -> None:
        begin()
        for path, writer in writers.items():
            if prosody or not (isinstance(message, Prosody) and path.suffix.lower() in PICTURES):
                writer.add(message, about)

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
            f"cannot tell a format from the name {path}: end it in .csv, .jsonl, .parquet, "
            ".TextGrid, .txt (Audacity labels), .rttm, .png, .svg or .pdf"
        )
    if suffix in PICTURES:
        need("plot", "matplotlib")
    check_writable(path, replace=replace)


def check_writable(path: Path, *, replace: bool) -> None:
    if (suffix := path.suffix.lower()) == ".parquet":
        need("train", "pyarrow")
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


def shared(paths: Iterable[Path]) -> list[Path]:
    return [path for path in paths if EACH not in str(path)]


def own(paths: Iterable[Path], name: str) -> list[Path]:
    return [Path(str(path).replace(EACH, name)) for path in paths if EACH in str(path)]


def check_apart(targets: Iterable[Path], inputs: Iterable[Path]) -> None:
    if existing := {path.resolve() for path in targets if path.exists()}:
        for given in inputs:
            if given.resolve() in existing:
                raise InputError(f"{given} is an input, so it cannot be an export too")


def check_all(
    paths: list[Path], names: Collection[str], inputs: Iterable[Path], *, replace: bool
) -> None:
    """`names` are those of the recordings."""
    targets = [*shared(paths), *(path for name in names for path in own(paths, name))]
    for path in targets:
        check(path, replace=replace)
    check_apart(targets, inputs)
    for path in shared(paths):
        if len(names) > 1 and needs_timeline(path):
            raise InputError(
                f"a {path.suffix} file describes one recording, but there are {len(names)}: "
                f"put {EACH} in its name, as in '{EACH}{path.suffix}'"
            )
