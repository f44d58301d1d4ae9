"""A sheet: named columns of text or numbers, found among title rows and blank rows."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.dtypes import StringDType

from streamload.corpora.spelling import heading_key, is_missing
from streamload.errors import InputError

MAX_COLUMNS = 20_000
HEADER_WITHIN = 30  # rows that are not blank
SAMPLE_CELLS = 50  # rows, and columns, that show the decimal mark
BATCH_ROWS = 256  # held as Python strings at a time, at four times an array's size
PADDING = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\ufeff"

_TIDY = str.maketrans("\u2212", "-", " '\u2019")  # a typeset minus; marks between thousands
_ACCOUNTING = re.compile(r"^\(([\d.,]+)\)$|^([\d.,]+)-$")  # negatives, as (1.5) or 1.5-
_NUMBER = r"[-+]?(?:(?:[1-9]\d{0,2}(?:[T]\d{3})+|\d+)(?:[D]\d*)?|[D]\d+)(?:[eE][-+]?\d+)?"
_NUMBERS = {  # by decimal mark
    mark: re.compile(_NUMBER.replace("D", mark).replace("T", thousands))
    for mark, thousands in (".,", ",.")
}

Record = tuple[int, Sequence[str]]
"""A row's line number and its cells."""


class Numbers(NamedTuple):
    values: np.ndarray  # NaN where a cell is missing or is not a number
    unreadable: list[int]  # the rows whose cell is not a number


@dataclass(frozen=True, eq=False)
class Sheet:
    path: Path
    columns: dict[str, np.ndarray]  # text; floats where the format stores them as such
    lines: Sequence[int | str]  # with the worksheet's name, if a workbook has several
    delimiter: str | None = None
    is_annotation: bool = False  # its rows are spans of one recording
    usual_mark: str | None = None  # of the larger sheet that these columns came from

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, *names: str) -> str | None:
        """The heading that spells the first of `names` to have one."""
        for name in names:
            match self._headings.get(heading_key(name), []):
                case [heading]:
                    return heading
                case [first, second, *_]:
                    raise InputError(f"{self.path} has both {first!r} and {second!r}: rename one")
        return None

    def text(self, heading: str | None) -> list[str]:
        if heading is None:
            return [""] * len(self)
        cells = self.columns[heading]
        if cells.dtype.kind == "f":
            return ["" if np.isnan(cell) else str(cell).removesuffix(".0") for cell in cells]
        return cells.tolist()

    def numbers(self, heading: str) -> Numbers:
        cells = self.columns[heading]
        if cells.dtype.kind == "f":
            return Numbers(cells.astype(float), [])
        # Most cells are plain numbers or empty. Python would read the id `1_2` as twelve, though.
        hazards = "_." if self.decimal_mark == "," else "_"
        if all((np.strings.find(cells, hazard) < 0).all() for hazard in hazards):
            plain = np.strings.replace(cells, ",", ".") if self.decimal_mark == "," else cells
            numbers, is_filled = np.full(len(cells), np.nan), cells != ""
            with suppress(ValueError):
                numbers[is_filled] = plain[is_filled].astype(float)
                return Numbers(numbers, [])
        values = [self.number(cell) for cell in cells.tolist()]
        return Numbers(np.array(values, float), [i for i, v in enumerate(values) if v is None])

    def number(self, cell: str) -> float | None:
        """NaN for a cell that marks a missing value, and None for other text."""
        text, mark = _tidy(cell), self.decimal_mark or "."
        if not _NUMBERS[mark].fullmatch(text):
            is_void = is_missing(cell) or cell.lower().lstrip("+-") in ("nan", "inf", "none")
            return np.nan if is_void else None
        if self.decimal_mark is None and "," in text:
            raise InputError(
                f"in {self.path}, the comma of {cell!r} could mark decimals or thousands: "
                "write numbers with a decimal point"
            )
        return float(text.replace("," if mark == "." else ".", "").replace(",", "."))

    def with_column(self, heading: str, cell: str) -> "Sheet":
        """With a first column that holds the same cell in every row."""
        cells = np.full(len(self), cell, StringDType())
        return replace(self, columns={heading: cells, **self.columns})

    def place(self, index: int) -> str:
        return f"{self.path.name} line {self.lines[index]}"

    @cached_property
    def decimal_mark(self) -> str | None:
        """The decimal mark that most cells prove. `1,234` proves none, but semicolons hint."""
        texts = [cells for cells in self.columns.values() if cells.dtype.kind != "f"]
        across, down = (max(1, count // SAMPLE_CELLS) for count in (len(texts), len(self)))
        sample = {_tidy(cell) for cells in texts[::across] for cell in cells[::down].tolist()}
        points, commas = (list(filter(_NUMBERS[mark].fullmatch, sample)) for mark in ".,")
        if len(points) != len(commas):
            return "." if len(points) > len(commas) else ","
        return "," if self.delimiter == ";" and any("," in x for x in commas) else self.usual_mark

    @cached_property
    def _headings(self) -> dict[str, list[str]]:
        headings: dict[str, list[str]] = {}
        for heading in self.columns:
            headings.setdefault(heading_key(heading), []).append(heading)
        return headings


def _tidy(cell: str) -> str:
    text = unicodedata.normalize("NFKC", cell).translate(_TIDY)
    return _ACCOUNTING.sub(r"-\1\2", text) if text.endswith((")", "-")) else text


def check_width(path: Path, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{path} has more than {MAX_COLUMNS:,} columns, which is the limit")


def filled(records: Iterable[Record]) -> Iterator[Record]:
    return (record for record in records if any(cell.strip(PADDING) for cell in record[1]))


class Top(NamedTuple):
    """A file's first rows, and which of them is the header."""

    titles: int = 0  # rows above the header that are not blank
    keys: frozenset[str] = frozenset()  # its headings, by `heading_key`
    hits: int = 0  # how many of them were expected
    width: int = 0
    rows: Sequence[Record] = ()  # below it

    @classmethod
    def of(cls, records: Iterable[Record], expected: Collection[str]) -> "Top":
        rows = list(islice(filled(records), HEADER_WITHIN))
        widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
        readings = []
        for index, width in enumerate(widths):
            if 2 * width > max(widths):
                keys = frozenset(map(heading_key, rows[index][1][:MAX_COLUMNS])) - {""}
                hits = len(keys.intersection(expected))
                readings.append(cls(index, keys, hits, width, rows[index + 1 :]))
        return max(readings, key=lambda top: top.hits, default=cls())


def assemble(path: Path, records: Iterable[Record], delimiter: str | None = None) -> Sheet:
    """Make a sheet of a header and the rows below it."""
    records = filled(records)
    _, header = next(records, (0, ()))
    check_width(path, len(header))
    lines: list[int] = []
    batches = []
    while batch := list(islice(records, BATCH_ROWS)):
        # Exports that were joined end to end repeat their header.
        batch = [record for record in batch if record[1] != header]
        lines += [line for line, _ in batch]
        rows = [_fitted(path, record, len(header)) for record in batch]
        cells = np.array(rows, StringDType()).reshape(len(rows), len(header))
        batches.append(np.strings.strip(cells, PADDING))
    if not lines:
        raise InputError(f"{path} has no rows of data")
    columns = {}
    for index, cell in enumerate(header):
        heading = " ".join(cell.strip(PADDING).split())
        if heading in columns:
            raise InputError(f"{path} has two columns headed {heading!r}: rename one")
        if heading:  # a column without a heading is an index or a margin
            columns[heading] = np.concatenate([cells[:, index] for cells in batches])
    return Sheet(path, columns, lines, delimiter)


def _fitted(path: Path, record: Record, width: int) -> Sequence[str]:
    line, cells = record
    if len(cells) == width:
        return cells
    if any(cell.strip() for cell in cells[width:]):
        raise InputError(
            f"{path} line {line} has {len(cells)} cells under {width} headings: "
            "put quotes around any cell that holds the separator"
        )
    return [*cells[:width], *[""] * (width - len(cells))]
