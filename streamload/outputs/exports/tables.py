"""Messages as rows. In CSV and JSON Lines, each row is on disk as soon as its message has come."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

import msgspec

from streamload import atomic, signals
from streamload.messages import Message, Result
from streamload.outputs.exports.files import GrowingFile, free_path

FORMULA = re.compile(r"(?![-+]?[\d.,]+\Z)\s*[-+=@]")  # a number with a sign is none
LEADING_COLUMNS = ("row", "type", "stream", "task", "start_s", "end_s", "state", "label")
TRAILING_COLUMNS = ("time", "model", "run", "seq")
NOT_IN_CSV = ("version", "members")
OF_TURNS = ("speaking_s", "turns", "answer_gap_s")
ONLY_IF_SET = ("file", "row", "vs_baseline", "probabilities", "values", *OF_TURNS)
PREFIXES = {"probabilities": "p_", "values": ""}  # of their columns; others use their own name
OWN_PREFIX = "manifest_"  # for a user's column that has the name of one of ours

Row = dict[str, Any]
About = Mapping[str, Any] | None
"""What goes into a message's row: the file and a manifest's cells as text, and any measures."""


def body_of(message: Message | Result, about: About = None) -> Row:
    """A message's JSON object. The user's own text comes before `type`, and numbers last."""
    about = about or {}
    own = {name: cell for name, cell in about.items() if isinstance(cell, str)}
    return own | msgspec.to_builtins(message) | dict(about)


def as_json(message: Message | Result, about: About = None) -> bytes:
    return msgspec.json.encode(body_of(message, about))


def flat(body: Row) -> Row:
    """One column a value, with `p_<label>` for each probability."""
    row = {}
    for key, value in body.items():
        if key in NOT_IN_CSV or (value is None and key in ONLY_IF_SET):
            continue
        if isinstance(value, dict):
            prefix = PREFIXES.get(key, f"{key}_")
            for inner, each in value.items():
                row[f"{key}_{inner}" if prefix + inner in body else prefix + inner] = each
        else:
            row[key] = " ".join(map(str, value)) if isinstance(value, list) else value
    return row


class Columns:
    """The columns of the rows so far, in the order in which a table shows them."""

    def __init__(self) -> None:
        self.names: dict[str, None] = {}
        self._own = {"file"}

    def widen(self, row: Row) -> bool:
        """Whether the row brought new ones."""
        if row.keys() <= self.names.keys():
            return False
        self._own.update(takewhile("type".__ne__, row))
        self.names = dict.fromkeys(sorted(self.names | row, key=self._place))
        return True

    def _place(self, name: str) -> int:
        if name in self._own:
            return -len(LEADING_COLUMNS) - 1
        if name in LEADING_COLUMNS:
            return LEADING_COLUMNS.index(name) - len(LEADING_COLUMNS)
        return 0 if name.startswith("p_") else 2 if name in TRAILING_COLUMNS else 1


def aligned(rows: Iterable[Row]) -> list[Row]:
    """The rows with the same columns in the same order, and None where one has no value."""
    rows, columns = list(rows), Columns()
    for row in rows:
        columns.widen(row)
    return [{name: row.get(name) for name in columns.names} for row in rows]


class JsonLines(GrowingFile):
    def add(self, message: Message | Result, about: About = None) -> None:
        self.append(as_json(message, about) + b"\n")


class Csv(GrowingFile):
    def __init__(self, path: Path, replace: bool) -> None:
        super().__init__(path, replace)
        self._columns = Columns()

    def add(self, message: Message | Result, about: About = None) -> None:
        row, before = flat(body_of(message, about)), self._columns.names
        if not self._columns.widen(row):
            self.append(self._line_of(row))
            return
        with signals.deferred():
            if before:
                self._rewrite(list(before), row)
            else:
                self.append(_line(map(_escaped, self._columns.names)) + self._line_of(row))

    def close(self) -> None:
        if not self._columns.names:
            self.append(_line(each for each in LEADING_COLUMNS if each not in ONLY_IF_SET))
        super().close()

    def _rewrite(self, before: list[str], row: Row) -> None:
        """A new task or type brings new columns. That is rare, so the file is written again."""
        names = self._columns.names
        with self.rewriting() as (path, new), path.open(encoding="utf-8", newline="") as old:
            rows = csv.DictReader(old, before)
            next(rows)
            new.write(_line(map(_escaped, names)))
            new.writelines(_line(map(cells.get, names)) for cells in rows)
            new.write(self._line_of(row))

    def _line_of(self, row: Row) -> bytes:
        return _line(_escaped(row.get(name)) for name in self._columns.names)


class Parquet:
    """Its columns are stored whole, so it is written at the end."""

    def __init__(self, path: Path, replace: bool) -> None:
        self._path, self._replace = path, replace
        self._rows: list[Row] = []

    def add(self, message: Message | Result, about: About = None) -> None:
        self._rows.append(flat(body_of(message, about)))

    def close(self) -> None:
        write_rows(aligned(self._rows), self._path, replace=self._replace)


def write_rows(rows: Sequence[Row], path: Path, *, replace: bool) -> None:
    """A whole table, whose rows have the same columns, in the format that its suffix names."""
    names = list(rows[0]) if rows else []
    match path.suffix.lower():
        case ".csv":
            lines = [names, *(row.values() for row in rows)]
            data = b"".join(_line(map(_escaped, cells)) for cells in lines)
        case ".parquet":
            data = parquet_bytes({name: [row[name] for row in rows] for name in names})
        case _:
            data = msgspec.json.Encoder().encode_lines(rows)
    atomic.write(free_path(path, replace), data)


def parquet_bytes(columns: Mapping[str, Any]) -> bytes:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table(columns), data := io.BytesIO())
    return data.getvalue()


def unescaped(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell, 1) else cell


def _line(cells: Iterable[object]) -> bytes:
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue().encode()


def _escaped(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return f"'{value}" if isinstance(value, str) and FORMULA.match(value) else value
