"""CSV and JSON Lines. Each row is on disk as soon as its message has come."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import msgspec

from streamload import signals
from streamload.messages import Message, Result
from streamload.outputs.exports.files import GrowingFile

FORMULA_STARTS = ("=", "+", "-", "@")
LEADING_COLUMNS = ("file", "row", "type", "stream", "task", "start_s", "end_s", "state", "label")
TRAILING_COLUMNS = ("time", "model", "run", "seq")
NOT_IN_CSV = ("version", "members", "probabilities")
ONLY_IF_SET = ("file", "row", "vs_baseline")


def as_json(message: Message | Result, file: str | None = None) -> bytes:
    return msgspec.json.encode(_body(message, file))


def _body(message: Message | Result, file: str | None = None) -> dict[str, Any]:
    """A message's JSON object, with the `file` that it is about."""
    return msgspec.to_builtins(message) | ({} if file is None else {"file": file})


class JsonLines(GrowingFile):
    def add(self, message: Message | Result, file: str | None = None) -> None:
        self.append(as_json(message, file) + b"\n")


class Csv(GrowingFile):
    """One row a message and one column a value, with `p_<label>` for each probability."""

    def __init__(self, path: Path, replace: bool) -> None:
        super().__init__(path, replace)
        self._columns: dict[str, None] = {}

    def add(self, message: Message | Result, file: str | None = None) -> None:
        row = _flat(_body(message, file))
        if row.keys() <= self._columns.keys():
            self.append(self._line_of(row))
        else:
            with signals.deferred():
                self._widen(row)

    def close(self) -> None:
        if not self._columns:
            self.append(_line(each for each in LEADING_COLUMNS if each not in ONLY_IF_SET))
        super().close()

    def _widen(self, row: dict[str, Any]) -> None:
        """A new task or type brings new columns. That is rare, so the file is written again."""
        is_first = not self._columns
        self._columns = dict.fromkeys(sorted(self._columns | row, key=_place))
        if is_first:
            self.append(_line(self._columns) + self._line_of(row))
            return
        with self.rewriting() as (path, new), path.open(encoding="utf-8", newline="") as old:
            new.write(_line(self._columns))
            new.writelines(map(self._copy_of, csv.DictReader(old)))
            new.write(self._line_of(row))

    def _line_of(self, row: dict[str, Any]) -> bytes:
        return _line(_cell(row.get(column)) for column in self._columns)

    def _copy_of(self, cells: dict[str, str]) -> bytes:
        return _line(map(cells.get, self._columns))


def _line(cells: Iterable[object]) -> bytes:
    csv.writer(line := io.StringIO()).writerow(cells)
    return line.getvalue().encode()


def _place(column: str) -> int:
    if column in LEADING_COLUMNS:
        return LEADING_COLUMNS.index(column) - len(LEADING_COLUMNS)
    return 0 if column.startswith("p_") else 2 if column in TRAILING_COLUMNS else 1


def _flat(body: dict[str, Any]) -> dict[str, Any]:
    row = {f"p_{label}": value for label, value in (body.get("probabilities") or {}).items()}
    for key, value in body.items():
        if key in NOT_IN_CSV or (key in ONLY_IF_SET and value is None):
            continue
        if isinstance(value, dict):
            row |= {f"{key}_{inner}": each for inner, each in value.items()}
        else:
            row[key] = " ".join(map(str, value)) if isinstance(value, list) else value
    return row


def _cell(value: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    is_formula = isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS)
    return f"'{value}" if is_formula else value
