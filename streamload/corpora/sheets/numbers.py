"""A sheet's cells as numbers, with either decimal mark, and never by a silent guess."""

import re
import unicodedata
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import numpy as np

from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import is_missing
from streamload.errors import InputError

SAMPLE_ROWS = 50
_TIDY = str.maketrans("\u2212", "-", " '\u2019")  # a typeset minus; marks between thousands
_ACCOUNTING = re.compile(r"^\(([\d.,]+)\)$|^([\d.,]+)-$")  # negatives, as (1.5) or 1.5-


def _pattern(mark: str, separator: str) -> re.Pattern[str]:
    whole = rf"[1-9]\d{{0,2}}(?:[{separator}]\d{{3}})+|\d+"
    return re.compile(rf"[-+]?(?:(?:{whole})(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


class Parsed(NamedTuple):
    values: np.ndarray  # NaN where a cell is missing or is not a number
    unreadable: list[int]  # the rows whose cell is not a number


class Numbers:
    """Reads the columns of one sheet, which share a decimal mark."""

    def __init__(self, sheet: Sheet) -> None:
        self._sheet = sheet

    def parse(self, heading: str) -> Parsed:
        cells = self._sheet.columns[heading]
        if cells.dtype.kind == "f":
            return Parsed(cells.astype(float), [])
        # Most columns are plain numbers. Python would read the id `1_2` as twelve, though.
        hazards = "_." if self._mark == "," else "_"
        if all((np.strings.find(cells, hazard) < 0).all() for hazard in hazards):
            plain = np.strings.replace(cells, ",", ".") if self._mark == "," else cells
            with suppress(ValueError):
                return Parsed(plain.astype(float), [])
        values = [self.number(cell) for cell in cells.tolist()]
        unreadable = [index for index, value in enumerate(values) if value is None]
        return Parsed(np.array(values, float), unreadable)

    def number(self, cell: str) -> float | None:
        """NaN for a cell that marks a missing value, and None for other text."""
        text, mark = _tidy(cell), self._mark or "."
        if not _PATTERNS[mark].fullmatch(text):
            is_void = is_missing(cell) or cell.lower().lstrip("+-") in ("nan", "inf", "none")
            return np.nan if is_void else None
        if self._mark is None and "," in text:
            raise InputError(
                f"in {self._sheet.path}, the comma of {cell!r} could mark decimals or thousands: "
                "write numbers with a decimal point"
            )
        return float(text.replace("," if mark == "." else ".", "").replace(",", "."))

    @cached_property
    def _mark(self) -> str | None:
        """The mark that most cells prove. `1,234` proves nothing, unless semicolons suggest it."""
        step = max(1, len(self._sheet) // SAMPLE_ROWS)
        columns = [cells for cells in self._sheet.columns.values() if cells.dtype.kind != "f"]
        cells = [
            _tidy(cell)
            for column in columns[:: max(1, len(columns) // SAMPLE_ROWS)]
            for cell in column[::step].tolist()
        ]
        points, commas = ({cell for cell in cells if _PATTERNS[m].fullmatch(cell)} for m in ".,")
        if len(points) != len(commas):
            return "." if len(points) > len(commas) else ","
        has_commas = any("," in cell for cell in commas)
        return "," if has_commas and self._sheet.delimiter == ";" else None


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).translate(_TIDY)
    return _ACCOUNTING.sub(r"-\1\2", text) if text.endswith((")", "-")) else text
