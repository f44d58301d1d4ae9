"""Parquet, whose numbers never pass through text."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np
from numpy.dtypes import StringDType

from streamload.corpora.sheets.sheet import PADDING, Sheet, check_width
from streamload.errors import InputError
from streamload.extras import need


def read(path: Path, expected: Collection[str]) -> Sheet:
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
