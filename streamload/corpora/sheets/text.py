"""CSV and TSV, with whichever separator reveals a header, and ARFF."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from streamload.corpora.sheets.annotations import is_headless, read_headless
from streamload.corpora.sheets.sheet import Record, Sheet, Top, assemble, check_width, filled
from streamload.errors import InputError

DELIMITERS = ("\t", ";", ",", "|")  # on a tie, the one least likely to be part of a cell
SAMPLE_CHARACTERS = 2_000_000
ARFF = re.compile(r"(?:\s|%.*+)*+@relation", re.IGNORECASE)
ATTRIBUTE = re.compile(r"""\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""", re.IGNORECASE)


def read_delimited(path: Path, expected: Collection[str]) -> Sheet:
    with path.open(encoding="utf-8-sig", newline="") as file:
        sample = file.read(SAMPLE_CHARACTERS)
        if ARFF.match(sample):  # openSMILE writes ARFF under whatever name it is given
            return read_arff(path, expected)
        if is_headless(sample.lstrip("\r\n").partition("\n")[0].rstrip("\r")):
            return read_headless(path)
        tops = {each: Top.of(_sampled(path, sample, each), expected) for each in DELIMITERS}
        delimiter, top = max(tops.items(), key=lambda each: (each[1].hits, each[1].width))
        check_width(path, top.width)
        file.seek(0)
        rows = filled(_records(path, file, delimiter=delimiter if top.width > 1 else ","))
        return assemble(path, islice(rows, top.titles, None), delimiter)


def read_arff(path: Path, expected: Collection[str]) -> Sheet:
    """As openSMILE and Weka write it. SciPy's reader refuses their string attributes."""
    headings: list[str] = []
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if attribute := ATTRIBUTE.match(line):
                headings.append("".join(attribute.groups("")))
                check_width(path, len(headings))
            elif line.strip().lower() == "@data" and headings:
                lines = ("" if text.lstrip().startswith("%") else text for text in file)
                rows = _records(path, lines, number, quotechar="'", escapechar="\\")
                return assemble(path, chain([(0, headings)], _dense(path, rows)))
    raise InputError(f"{path} is not ARFF: it needs @attribute lines and then @data")


def _sampled(path: Path, sample: str, delimiter: str) -> Iterator[Record]:
    with suppress(InputError):  # with the wrong separator, a wide row is one oversized cell
        yield from _records(path, io.StringIO(sample, ""), delimiter=delimiter, strict=False)


def _dense(path: Path, rows: Iterator[Record]) -> Iterator[Record]:
    for line, cells in rows:
        if cells and cells[0].startswith("{"):
            raise InputError(f"{path} line {line} is sparse ARFF: save it with every value")
        yield line, [cell.strip('"') for cell in cells]


def _records(path: Path, lines: Iterable[str], after: int = 0, **dialect: Any) -> Iterator[Record]:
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
