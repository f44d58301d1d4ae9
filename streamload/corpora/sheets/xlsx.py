"""Excel workbooks: every visible worksheet that holds the data, one below the other."""

import re
import warnings
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from datetime import time
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from streamload.corpora import headings
from streamload.corpora.sheets.sheet import (
    HEADER_WITHIN,
    Record,
    Sheet,
    assemble,
    filled,
    find_header,
)
from streamload.corpora.spelling import heading_key, listing
from streamload.errors import InputError, StreamloadWarning
from streamload.extras import need


@dataclass(frozen=True)
class _Page:
    worksheet: Any
    header: int  # its index among the rows that are not blank
    keys: set[str]  # its headings, by `heading_key`
    fit: tuple[int, bool]  # how many of them are expected, and whether there are several

    @classmethod
    def of(cls, worksheet: Any, expected: Collection[str]) -> "_Page":
        top = list(islice(_records(worksheet), HEADER_WITHIN))
        header, (hits, width) = find_header(top, expected)
        keys = set(map(heading_key, top[header][1] if top else ())) - {""}
        return cls(worksheet, header, keys, (hits, width > 1))

    def read(self, path: Path) -> Sheet:
        return assemble(path, islice(_records(self.worksheet), self.header, None))

    def has_rows(self) -> bool:
        return any(islice(_records(self.worksheet), self.header + 1, None))


def read(path: Path, expected: Collection[str]) -> Sheet:
    need("train", "openpyxl")
    import openpyxl

    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and extensions
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            visible = [each for each in book.worksheets if each.sheet_state == "visible"]
            sheets = _data_sheets(path, [_Page.of(each, expected) for each in visible], expected)
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable .xlsx workbook ({error})") from None
    return _stacked(path, sheets)


def _data_sheets(path: Path, pages: list[_Page], expected: Collection[str]) -> dict[str, Sheet]:
    """The best page and those headed like it. Notes are passed over, but no page of data is."""
    if not pages:
        raise InputError(f"{path} has no visible worksheet")
    best = max(pages, key=lambda page: (page.fit, page.has_rows()))
    first, sheets = best.read(path), {}
    for page in pages:
        if page is best:
            sheets[page.worksheet.title] = first
        elif page.keys == best.keys:
            if page.has_rows():
                sheets[page.worksheet.title] = page.read(path)
        elif _looks_like_data(page, best, first, expected):
            raise InputError(
                f"{path}: the worksheets {best.worksheet.title!r} and {page.worksheet.title!r} "
                f"differ in the columns {listing(sorted(best.keys ^ page.keys))}: "
                "give them the same headings, or hide the one that is not to be read"
            )
    return sheets


def _looks_like_data(page: _Page, best: _Page, sheet: Sheet, expected: Collection[str]) -> bool:
    if not page.fit[0] and len(page.keys) == len(best.keys):  # more rows, with no header?
        values = {heading_key(cell) for name in sheet.columns for cell in sheet.text(name)}
        if page.keys & values:
            return True
    if not page.keys.isdisjoint(headings.FILE):
        return page.has_rows()
    # A list of speakers shares many headings too, but not the label.
    shared = page.keys & best.keys
    has_label = not shared.isdisjoint(set(expected) - headings.KNOWN)
    return len(shared) > (0.5 if has_label else 0.8) * len(best.keys) and page.has_rows()


def _stacked(path: Path, sheets: Mapping[str, Sheet]) -> Sheet:
    first, *others = sheets.values()
    if not others:
        return first
    message = f"{path.name}: reading the rows of all the worksheets {listing(sheets)}"
    warnings.warn(message, StreamloadWarning, stacklevel=2)
    columns = {
        name: np.concatenate([each.columns[_own(each, name)] for each in sheets.values()])
        for name in first.columns
    }
    lines = [f"{line} of {title!r}" for title, each in sheets.items() for line in each.lines]
    return Sheet(path, columns, lines)


def _own(sheet: Sheet, heading: str) -> str:
    found = heading if heading in sheet.columns else sheet.find(heading)
    if found is None:
        raise InputError(f"{sheet.path}: not every worksheet has the column {heading!r}")
    return found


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
