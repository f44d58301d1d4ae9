"""Excel workbooks and Parquet, which need libraries of the `train` extra."""

import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from datetime import time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np
from numpy.dtypes import StringDType

from streamload.corpora import headings
from streamload.corpora.sheets.sheet import (
    PADDING,
    Record,
    Sheet,
    Top,
    assemble,
    check_width,
    filled,
)
from streamload.corpora.spelling import heading_key, listing
from streamload.errors import InputError, StreamloadWarning
from streamload.extras import need


def read_workbook(path: Path, expected: Collection[str]) -> Sheet:
    """Every visible worksheet that holds the data, one below the other."""
    need("train", "openpyxl")
    import openpyxl

    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and extensions
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            visible = [page for page in book.worksheets if page.sheet_state == "visible"]
            tops = {page.title: Top.of(_records(page), expected) for page in visible}
            sheets = {
                title: assemble(path, islice(_records(book[title]), tops[title].titles, None))
                for title in _data_pages(path, tops, set(expected) - headings.KNOWN)
            }
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable .xlsx workbook ({error})") from None
    first, *others = sheets.values()
    if not others:
        return first
    message = f"{path.name}: reading the rows of all the worksheets {listing(sheets)}"
    warnings.warn(message, StreamloadWarning, stacklevel=2)
    columns = {
        name: np.concatenate([each.columns[each.find(name) or name] for each in sheets.values()])
        for name in first.columns
        if heading_key(name)
    }
    lines = [f"{line} of {title!r}" for title, each in sheets.items() for line in each.lines]
    return Sheet(path, columns, lines)


def _data_pages(path: Path, tops: Mapping[str, Top], labels: set[str]) -> list[str]:
    """The best worksheet and those headed like it. Notes are passed over, but no data is."""
    if not tops:
        raise InputError(f"{path} has no visible worksheet")
    main = max(tops, key=lambda each: (tops[each].hits, tops[each].width > 1, len(tops[each].rows)))
    best = tops[main]
    values = {heading_key(cell) for _, cells in best.rows for cell in cells}
    for title, top in tops.items():
        shared = top.keys & best.keys
        # A list of speakers shares many headings too, but not the label.
        is_alike = len(shared) > (0.5 if shared & labels else 0.8) * len(best.keys)
        is_data = top.rows and (is_alike or top.keys & set(headings.FILE))
        is_headless = not top.hits and top.width == best.width and top.keys & values
        if top.keys != best.keys and (is_data or is_headless):
            raise InputError(
                f"{path}: the worksheets {main!r} and {title!r} differ in the columns "
                f"{listing(sorted(best.keys ^ top.keys))}: "
                "give them the same headings, or hide the one that is not to be read"
            )
    return [title for title, top in tops.items() if top.keys == best.keys and top.rows] or [main]


def _records(page: Any) -> Iterator[Record]:
    page.reset_dimensions()  # some programs write a wrong size, which would hide rows
    return filled(enumerate(([_shown(cell) for cell in row] for row in page.iter_rows()), 1))


def _shown(cell: Any) -> str:
    """A cell as its user sees it: the number 3 formatted as `00` is speaker 03."""
    if type(cell.value) is int and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    if isinstance(cell.value, time) and cell.number_format in ("h:mm", "hh:mm"):
        return f"{cell.value.hour}:{cell.value.minute:02}"  # typed as minutes and seconds
    return "" if cell.value is None else str(cell.value)


def read_parquet(path: Path, expected: Collection[str]) -> Sheet:
    need("train", "pyarrow")
    from pyarrow import ArrowException, parquet

    try:
        with parquet.ParquetFile(path) as file:
            check_width(path, len(file.schema))
            table = file.read()
    except ArrowException as error:
        raise InputError(f"{path} is not a readable Parquet file ({error})") from None
    if not table.num_rows:
        raise InputError(f"{path} has no rows of data")
    pairs = zip(table.column_names, table.columns, strict=True)
    columns = {heading.strip(): _cells(column) for heading, column in pairs}
    return Sheet(path, columns, range(1, table.num_rows + 1))


def _cells(column: Any) -> np.ndarray:
    from pyarrow import types

    if types.is_floating(column.type):
        return column.to_numpy()
    if types.is_duration(column.type):  # audformat's start and end
        return column.to_numpy() / np.timedelta64(1, "s")
    cells = ["" if cell is None else str(cell) for cell in column.to_pylist()]
    return np.strings.strip(np.array(cells, StringDType()), PADDING)
