"""Feature tables: a row holds numbers that were measured elsewhere, in place of a recording."""

import re
from collections.abc import Sequence

import numpy as np

from streamload.errors import InputError
from streamload_tools.corpora import headings
from streamload_tools.corpora.dataset import Dataset
from streamload_tools.corpora.feature_choice import choose
from streamload_tools.corpora.sheet_rows import described_rows
from streamload_tools.corpora.sheets.numbers import Numbers, Parsed
from streamload_tools.corpora.sheets.sheet import Sheet
from streamload_tools.corpora.source import Source
from streamload_tools.corpora.spelling import listing

WIDER_THAN_A_MANIFEST = 20  # columns of fractions
MAX_STRAY_CELLS, MAX_STRAY_SHARE = 2, 0.02
WITH_UNIT = re.compile(r"[-+(]?\d+([.,]\d+[ %)-]?|[ %)-])[^\W\d]{0,4}")


def is_table(sheet: Sheet, wanted: Sequence[str]) -> bool:
    """Tools such as openSMILE put a `file` column before the features, so that is no proof."""
    if sheet.find(*headings.FILE) is None or any(not each.startswith("!") for each in wanted):
        return True
    if len(sheet.columns) <= WIDER_THAN_A_MANIFEST:
        return False
    numbers, fractional = Numbers(sheet), 0
    for heading in sheet.columns:
        values = numbers.parse(heading).values
        fractional += bool((values[np.isfinite(values)] % 1).any())
        if fractional >= WIDER_THAN_A_MANIFEST:
            return True
    return False


def read_table(sheet: Sheet, label: str | None, wanted: Sequence[str]) -> Source:
    numbers = Numbers(sheet)
    parsed = {heading: numbers.parse(heading) for heading in sheet.columns}
    numeric = {name: each for name, each in parsed.items() if _is_numeric(sheet, name, each)}
    names = choose(sheet, numeric, label, wanted)
    if not names:
        raise InputError(
            f"{sheet.path} has neither a 'file' column nor columns of features; "
            f"its columns are {listing(sheet.columns)}"
        )
    with np.errstate(over="ignore"):
        features = np.stack([parsed[name].values for name in names], axis=1, dtype=np.float32)
    features[~np.isfinite(features)] = np.nan
    faults = dict.fromkeys(np.flatnonzero(np.isnan(features).all(axis=1)).tolist(), "no numbers")
    for name in names:
        faults |= _unreadable(sheet, name, parsed[name].unreadable)
    row_names = [name.strip("'") for name in sheet.text(sheet.find(*headings.NAME))]
    if len(set(row_names)) == 1:  # openSMILE's placeholder
        row_names = sheet.text(None)
    rows = described_rows(sheet, row_names, frozenset(names))
    return Source(sheet.path, Dataset(rows, (), tuple(names), features), faults)


def _is_numeric(sheet: Sheet, heading: str, column: Parsed) -> bool:
    """Measures with their units count, so that they are refused and not silently passed over."""
    cells = sheet.columns[heading][column.unreadable].tolist()
    words = sum(not WITH_UNIT.fullmatch(cell) for cell in cells)
    return words <= np.isfinite(column.values).sum() + len(cells) - words


def _unreadable(sheet: Sheet, heading: str, indices: Sequence[int]) -> dict[int, str]:
    """A few stray cells cost their rows. Dropping more could bias the rest."""
    faults = {
        index: f"{sheet.columns[heading][index][:40]!r} under {heading!r} is not a number "
        f"(line {sheet.lines[index]})"
        for index in indices
    }
    if len(faults) > max(MAX_STRAY_CELLS, MAX_STRAY_SHARE * len(sheet)):
        raise InputError(
            f"{sheet.path}: {faults[indices[0]]}, nor are {len(faults) - 1} more cells: "
            f"correct them, or add --features '!{heading}'"
        )
    return faults
