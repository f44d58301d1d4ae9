"""CSV and JSON Lines. Each row is on disk as soon as its message has come."""

import csv
import shutil
import tempfile
from pathlib import Path
from typing import Any

import msgspec

from streamload.messages import Message, Result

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


class JsonLines:
    def __init__(self, path: Path) -> None:
        self._file = path.open("wb")

    def add(self, message: Message | Result, file: str | None = None) -> None:
        self._file.write(as_json(message, file) + b"\n")
        self._file.flush()

    def close(self) -> None:
        self._file.close()


class Csv:
    """One row a message and one column a value, with `p_<label>` for each probability."""

    def __init__(self, path: Path) -> None:
        self._path = path.resolve()
        self._columns: dict[str, None] = {}
        self._open("w")

    def add(self, message: Message | Result, file: str | None = None) -> None:
        row = _flat(_body(message, file))
        if not row.keys() <= self._columns.keys():
            self._widen(self._columns | dict.fromkeys(row))
        self._writer.writerow([_cell(row.get(column)) for column in self._columns])
        self._file.flush()

    def close(self) -> None:
        if not self._columns:
            self._writer.writerow(each for each in LEADING_COLUMNS if each not in ONLY_IF_SET)
        self._file.close()

    def _open(self, mode: str) -> None:
        self._file = self._path.open(mode, encoding="utf-8", newline="")
        self._writer = csv.writer(self._file)

    def _widen(self, columns: dict[str, None]) -> None:
        """A new task or type brings new columns. That is rare, so the file is written again."""
        columns = dict.fromkeys(sorted(columns, key=_place))
        self._file.close()
        with tempfile.TemporaryDirectory(dir=self._path.parent) as folder:
            wider = Path(folder) / self._path.name
            with (
                self._path.open(encoding="utf-8", newline="") as old,
                wider.open("w", encoding="utf-8", newline="") as new,
            ):
                writer = csv.DictWriter(new, columns)
                writer.writeheader()
                writer.writerows(csv.DictReader(old))
            shutil.copymode(self._path, wider)
            wider.replace(self._path)
        self._columns = columns
        self._open("a")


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
