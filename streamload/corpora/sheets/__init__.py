"""Files of rows and columns. A format is one module, listed in `READERS`."""

from collections.abc import Iterable
from pathlib import Path

from streamload.corpora import headings
from streamload.corpora.sheets import arff, delimited, parquet, xlsx
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import heading_key
from streamload.errors import InputError

READERS = {
    ".csv": delimited.read,
    ".tsv": delimited.read,
    ".txt": delimited.read,
    ".xlsx": xlsx.read,
    ".parquet": parquet.read,
    ".arff": arff.read,
}


def read_sheet(path: Path, expected: Iterable[str] = ()) -> Sheet:
    """Read a sheet. `expected` headings help to tell its header from a title above it."""
    reader = READERS.get(path.suffix.lower())
    if reader is None:
        raise InputError(f"{path} is not a folder or one of these formats: {', '.join(READERS)}")
    try:
        if reader is delimited.read and arff.is_arff(path):
            reader = arff.read
        return reader(path, headings.KNOWN | {heading_key(name) for name in expected})
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8' or .xlsx") from None
