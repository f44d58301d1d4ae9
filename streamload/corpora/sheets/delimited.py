"""CSV and TSV, with whichever separator reveals a header."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from streamload.corpora.sheets.sheet import (
    HEADER_WITHIN,
    Record,
    Sheet,
    assemble,
    check_width,
    filled,
    find_header,
)
from streamload.errors import InputError

DELIMITERS = ("\t", ";", ",", "|")  # on a tie, the one least likely to be part of a cell
SAMPLE_CHARACTERS = 2_000_000


def read(path: Path, expected: Collection[str]) -> Sheet:
    with path.open(encoding="utf-8-sig", newline="") as file:
        sample = file.read(SAMPLE_CHARACTERS)
        found = {each: find_header(_top(path, sample, each), expected) for each in DELIMITERS}
        delimiter = max(found, key=lambda each: found[each][1])
        header, (_, width) = found[delimiter]
        check_width(path, width)
        file.seek(0)
        rows = filled(records(path, file, delimiter=delimiter if width > 1 else ","))
        return assemble(path, islice(rows, header, None), delimiter)


def records(path: Path, lines: Iterable[str], after: int = 0, **dialect: Any) -> Iterator[Record]:
    """Split `lines`, which follow line number `after` of the file."""
    dialect.setdefault("strict", True)
    reader = csv.reader(lines, skipinitialspace=True, **dialect)
    line = after + 1
    try:
        for cells in reader:
            yield line, cells
            line = after + reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path} line {line} has a stray or unclosed quote ({error})") from None


def _top(path: Path, sample: str, delimiter: str) -> list[Record]:
    top: list[Record] = []
    rows = records(path, io.StringIO(sample, newline=""), delimiter=delimiter, strict=False)
    with suppress(InputError):  # with the wrong separator, a wide row is one oversized cell
        top.extend(islice(filled(rows), HEADER_WITHIN))
    return top
