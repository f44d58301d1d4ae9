"""Results and logs read back: JSON Lines, or any table that `--out` wrote."""

import math
import re
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, get_args

import msgspec
import numpy as np

from streamload.corpora.sheets import is_sheet, read_sheet
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import heading_key, listing
from streamload.errors import InputError, warn
from streamload.features.prosody import MEASURES
from streamload.messages import AFFECT, Message, Result, ResultState
from streamload.outputs.exports.tables import OF_TURNS, flat, unescaped

TEXT_KEYS = frozenset(
    (
        *("type", "stream", "run", "task", "state", "label", "reason", "speaker", "baseline"),
        *("model", "selected_features", "text", "phase", "name", "hint"),
    )
)
NUMBER_KEYS = frozenset(("time", "start_s", "end_s", "speech_s", "seq", "cluster", *MEASURES))
NEEDED = {  # by type, of what a table could have lost in a spreadsheet
    **dict.fromkeys(("result", "prediction", "utterance"), ("task", "state", "start_s", "end_s")),
    "prosody": ("start_s", "end_s"),
    "episode": ("task", "phase", "name"),
    "marker": ("time",),
    "status": (),
}


class Record(NamedTuple):
    cells: dict[str, str]  # the file and a manifest's own columns, by `heading_key`
    fields: dict[str, Any]  # the message, as a CSV spreads it


class Brief(msgspec.Struct):
    type: str
    stream: str
    time: float = 0.0
    run: str = ""
    state: str = ""
    text: str = ""
    file: str | None = None
    speaker: str | None = None
    baseline: str | None = None


def read_log(path: str | PathLike[str]) -> Iterator[Message | Result]:
    """The messages of a daemon's `--log`, or of any export as JSON Lines, one at a time.

    A line that is torn, as by a power cut, is skipped with a warning.

    >>> [each.text for each in read_log("p07.jsonl") if isinstance(each, Marker)]
    """
    return (message for message, _ in _lines(_existing(Path(path))))


def read_twice(path: Path, by: Collection[str]) -> tuple[Iterator[Brief], Iterator[Record]]:
    """Briefly, for what must be known before any record is counted, and then in full.

    A table's columns in `by` are among the cells, even if they hold numbers.
    """
    if not _is_table(path):
        return _briefs(path), _records(path)
    table = _Table(path, by)
    return table.briefs(), table.records()


def _records(path: Path) -> Iterator[Record]:
    for _, body in _lines(path):
        own = list(takewhile("type".__ne__, body))
        yield Record({heading_key(name): str(body.pop(name)) for name in own}, flat(body))


def _briefs(path: Path) -> Iterator[Brief]:
    decoder = msgspec.json.Decoder(Brief)
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError, msgspec.MsgspecError):  # `_records` warns of it
                yield decoder.decode(line.removeprefix(BOM_UTF8))


def _existing(path: Path) -> Path:
    if not path.is_file():
        raise InputError(f"{path} {'is not a file' if path.exists() else 'does not exist'}")
    return path


def _is_table(path: Path) -> bool:
    with _existing(path).open("rb") as file:
        return is_sheet(path) and file.read(1) != b"{"


def _parsed(line: bytes) -> tuple[Message | Result, dict[str, Any]] | None:
    try:
        body = msgspec.json.decode(line.removeprefix(BOM_UTF8))
        return msgspec.convert(body, Message | Result), body
    except (msgspec.MsgspecError, UnicodeDecodeError):
        return None


def _lines(path: Path) -> Iterator[tuple[Message | Result, dict[str, Any]]]:
    good = torn = first_torn = 0
    with path.open("rb") as file:
        for number, line in enumerate(file, 1):
            if parsed := _parsed(line):
                good += 1
                yield parsed
            elif line.strip():
                torn, first_torn = torn + 1, first_torn or number
    if torn and not good:
        raise InputError(f"{path} is not a daemon's --log, or the results of predict, in UTF-8")
    if torn:
        others = f" and {torn - 1:,} more" if torn > 1 else ""
        warn(f"{path}: skipped line {first_torn}{others}: torn, or not a message")


class _Table:
    """The user's own columns are those to the left of `type`, and any text added to its right."""

    def __init__(self, path: Path, by: Collection[str]) -> None:
        self._sheet = sheet = read_sheet(path, ["type", "stream", "state"])
        if not (sheet.find("type") and sheet.find("stream")):
            raise InputError(
                f"{path} has no columns 'type' and 'stream', so it holds no results: "
                "make them with streamload predict --out"
            )
        left = _own_columns(sheet)
        self._cells: dict[str, list[str]] = {}
        self._fields: dict[str, list[Any]] = {}
        for name in sheet.columns:
            key, is_own = heading_key(name), name in left
            is_number = key in NUMBER_KEYS or (key.startswith("p_") and not is_own)
            if key in TEXT_KEYS:
                self._fields[key] = [text or None for text in self._texts(name)]
            elif is_number or not is_own:
                values, unreadable = sheet.numbers(name)
                if unreadable and (is_number or len(unreadable) < np.isfinite(values).sum()):
                    raise InputError(f"{sheet.place(unreadable[0])}: its {name!r} is not a number")
                if unreadable or (key in by and not is_number):
                    is_own = True
                else:
                    field = key if key in NUMBER_KEYS else re.sub("^P_", "p_", name)
                    self._fields[field] = [x if math.isfinite(x) else None for x in values.tolist()]
            if is_own:
                self._cells[key] = self._texts(name)

    def briefs(self) -> Iterator[Brief]:
        known = {key: self._fields[key] for key in Brief.__struct_fields__ if key in self._fields}
        known["file"] = self._cells.get("file", [None] * len(self._sheet))
        for fields in _filled(known):
            with suppress(msgspec.ValidationError):  # `records` refuses it
                yield msgspec.convert(fields, Brief)

    def records(self) -> Iterator[Record]:
        for index, fields in enumerate(_filled(self._fields)):
            if fault := _fault(fields):
                raise InputError(f"{self._sheet.place(index)} has {fault}")
            yield Record({key: each[index] for key, each in self._cells.items()}, fields)

    def _texts(self, heading: str) -> list[str]:
        return list(map(unescaped, self._sheet.text(heading)))


def _filled(columns: dict[str, list[Any]]) -> Iterator[dict[str, Any]]:
    """Each row, without its empty cells."""
    for row in zip(*columns.values(), strict=True):
        yield {name: cell for name, cell in zip(columns, row, strict=True) if cell is not None}


def _own_columns(sheet: Sheet) -> list[str]:
    """Those to the left of `type`, but for any results that someone has moved there."""
    left = list(takewhile(lambda name: heading_key(name) != "type", sheet.columns))
    named = {f"p_{label}" for label in sheet.text(sheet.find("label"))}
    moved = ("vs_baseline_", "p_") if named.intersection(left) else ("vs_baseline_",)
    return [x for x in left if not (x in (*AFFECT, *OF_TURNS) or x.startswith(moved))]


def _fault(fields: dict[str, Any]) -> str | None:
    """What editing a table may have spoilt in one of its rows."""
    if fields.get("type") not in NEEDED:
        return f"no type of {listing(NEEDED)}"
    if lost := [key for key in ("stream", *NEEDED[fields["type"]]) if key not in fields]:
        return f"no {lost[0]}"
    if "state" not in NEEDED[fields["type"]]:
        return None
    if fields["state"] not in get_args(ResultState):
        return f"the unknown state {fields['state']!r}"
    labels = [name[2:] for name in fields if name.startswith("p_")]
    if fields["state"] == "ok" and labels and fields.get("label") not in labels:
        return f"no label of {listing(labels)}"
    return None
