"""A sheet: named columns of text or numbers, found among title rows and blank rows."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.dtypes import StringDType

from streamload.corpora.spelling import heading_key
from streamload.errors import InputError

MAX_COLUMNS = 20_000
HEADER_WITHIN = 30  # rows that are not blank
BATCH_ROWS = 256  # held as Python strings at a time, at four times an array's size
PADDING = " \t\r\n\u00a0\u2009\u202f\u3000\u200b\ufeff"

Record = tuple[int, Sequence[str]]
"""A row's line number and its cells."""


@dataclass(frozen=True, eq=False)
class Sheet:
    path: Path
    columns: dict[str, np.ndarray]  # text; floats where the format stores them as such
    lines: Sequence[int | str]  # with the worksheet's name, if a workbook has several
    delimiter: str | None = None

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

    def place(self, index: int) -> str:
        return f"{self.path.name} line {self.lines[index]}"

    @cached_property
    def _headings(self) -> dict[str, list[str]]:
        headings: dict[str, list[str]] = {}
        for heading in self.columns:
            headings.setdefault(heading_key(heading), []).append(heading)
        return headings


def check_width(path: Path, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{path} has more than {MAX_COLUMNS:,} columns, which is the limit")


def filled(records: Iterable[Record]) -> Iterator[Record]:
    return (record for record in records if any(cell.strip(PADDING) for cell in record[1]))


def find_header(top: Sequence[Record], expected: Collection[str]) -> tuple[int, tuple[int, int]]:
    """The header's index among a file's first rows, and a score to compare readings by."""
    widths = [sum(bool(cell.strip()) for cell in cells) for _, cells in top]
    wide = [index for index, width in enumerate(widths) if 2 * width > max(widths)]
    hits = {
        index: len({heading_key(cell) for cell in top[index][1][:MAX_COLUMNS]} & set(expected))
        for index in wide
    }
    header = max(hits, key=hits.__getitem__, default=None)
    return (0, (0, 0)) if header is None else (header, (hits[header], widths[header]))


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
