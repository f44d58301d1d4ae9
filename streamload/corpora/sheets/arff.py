"""ARFF, as openSMILE and Weka write it. SciPy's reader refuses their string attributes."""

import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path

from streamload.corpora.sheets.delimited import records
from streamload.corpora.sheets.sheet import Record, Sheet, assemble, check_width
from streamload.errors import InputError

LONGEST_COMMENT = 10_000
ATTRIBUTE = re.compile(r"""\s*@attribute\s+(?:'([^']*)'|"([^"]*)"|([^\s{]+))""", re.IGNORECASE)


def is_arff(path: Path) -> bool:
    """openSMILE writes ARFF under whatever name it is given."""
    with path.open(encoding="utf-8-sig") as file:
        lines = (line.strip() for line in iter(lambda: file.readline(LONGEST_COMMENT), ""))
        first = next((line for line in lines if line and not line.startswith("%")), "")
    return first.lower().startswith("@relation")


def read(path: Path, expected: Collection[str]) -> Sheet:
    headings: list[str] = []
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            if attribute := ATTRIBUTE.match(line):
                headings.append("".join(attribute.groups("")))
                check_width(path, len(headings))
            elif line.strip().lower() == "@data" and headings:
                lines = ("" if text.lstrip().startswith("%") else text for text in file)
                rows = records(path, lines, number, quotechar="'", escapechar="\\")
                return assemble(path, chain([(0, headings)], _dense(path, rows)))
    raise InputError(f"{path} is not ARFF: it needs @attribute lines and then @data")


def _dense(path: Path, rows: Iterator[Record]) -> Iterator[Record]:
    for line, cells in rows:
        if cells and cells[0].startswith("{"):
            raise InputError(f"{path} line {line} is sparse ARFF: save it with every value")
        yield line, [cell.strip('"') for cell in cells]
