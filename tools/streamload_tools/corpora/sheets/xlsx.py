"""Excel workbooks: the worksheet with the most fitting header."""

import re
import warnings
from collections.abc import Collection, Iterator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from streamload.errors import InputError
from streamload_tools.corpora.sheets.sheet import (
    HEADER_WITHIN,
    Record,
    Sheet,
    assemble,
    filled,
    find_header,
)


def read(path: Path, expected: Collection[str]) -> Sheet:
    import openpyxl

    try:
        with (
            warnings.catch_warnings(action="ignore"),  # about styles and extensions
            closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            pages = [page for page in book.worksheets if page.sheet_state == "visible"]
            found = {
                page: find_header(list(islice(_records(page), HEADER_WITHIN)), expected)
                for page in pages
            }
            page = max(found, key=lambda page: (found[page][1][0], found[page][1][1] > 1))
            return assemble(path, islice(_records(page), found[page][0], None))
    except (BadZipFile, KeyError, SyntaxError) as error:
        raise InputError(f"{path} is not a readable .xlsx workbook ({error})") from None


def _records(page: Any) -> Iterator[Record]:
    page.reset_dimensions()  # some programs write a wrong size, which would hide rows
    return filled(enumerate(([_shown(cell) for cell in row] for row in page.iter_rows()), 1))


def _shown(cell: Any) -> str:
    """A cell as its user sees it: the number 3 formatted as `00` is speaker 03."""
    if type(cell.value) is int and re.fullmatch("0+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))
    return "" if cell.value is None else str(cell.value)
