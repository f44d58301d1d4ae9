"""Files of rows and columns. A format is one function, listed in `READERS`."""

from collections.abc import Iterable
from pathlib import Path

from streamload.corpora import headings
from streamload.corpora.sheets.annotations import read_textgrid
from streamload.corpora.sheets.binary import read_parquet, read_workbook
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.sheets.text import read_arff, read_delimited
from streamload.corpora.spelling import heading_key
from streamload.errors import InputError

READERS = {
    **dict.fromkeys((".csv", ".tsv", ".txt"), read_delimited),
    ".xlsx": read_workbook,
    ".parquet": read_parquet,
    ".arff": read_arff,
    ".textgrid": read_textgrid,
}


def is_sheet(path: Path) -> bool:
    return path.suffix.lower() in READERS


def read_sheet(path: Path, expected: Iterable[str] = ()) -> Sheet:
    """Read a sheet. `expected` headings help to tell its header from a title above it."""
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path} is not a folder or one of these formats: {', '.join(READERS)}")
    try:
        return reader(path, headings.KNOWN | {heading_key(name) for name in expected})
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8' or .xlsx") from None
