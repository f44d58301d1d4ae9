"""Feature tables: a row holds numbers that were measured elsewhere, in place of a recording."""

import re
from collections.abc import Sequence

import numpy as np

from streamload.corpora import headings
from streamload.corpora.dataset import Dataset, Source
from streamload.corpora.feature_choice import choose, describes
from streamload.corpora.manifest import columns_of_recordings
from streamload.corpora.roles import Roles, described_rows
from streamload.corpora.sheets.numbers import Numbers, Parsed
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import heading_key, listing
from streamload.errors import InputError

WIDER_THAN_A_MANIFEST = 20  # columns of fractions
MAX_STRAY_CELLS, MAX_STRAY_SHARE = 2, 0.02
WITH_UNIT = re.compile(r"[-+(]?\d+([.,]\d+[ %)-]?|[ %)-])[^\W\d]{0,4}")


def file_column(sheet: Sheet, roles: Roles, label: str | None) -> str | None:
    """The column of recordings that makes a sheet a manifest, or None for a feature table."""
    # Tools such as openSMILE put a `file` column before the features, so that is no proof.
    if _is_wide(sheet):
        return None
    if (heading := roles.find(sheet, "file")) or "file" in roles.named:
        return heading
    taken = {label and sheet.find(label), roles.find(sheet, "speaker"), *roles.named.values()}
    found = [name for name in columns_of_recordings(sheet) if name not in taken]
    if not found:
        return None
    numbers = Numbers(sheet)
    measures = [
        name
        for name in sheet.columns
        if name not in (*taken, *found)
        and not (describes(name) or headings.time_heading(heading_key(name)))
        and _is_numeric(sheet, name, numbers.parse(name))
    ]
    if measures or len(found) > 1:
        raise InputError(
            f"{sheet.path} has no 'file' column, but there are recordings under {listing(found)}: "
            f"add --column 'file={found[0]}' to use their sound, or --column file= to use the "
            "table's numbers as features"
        )
    return found[0]


def _is_wide(sheet: Sheet) -> bool:
    if len(sheet.columns) <= WIDER_THAN_A_MANIFEST:
        return False
    numbers, fractional = Numbers(sheet), 0
    for heading in sheet.columns:
        values = numbers.parse(heading).values
        fractional += bool((values[np.isfinite(values)] % 1).any())
        if fractional >= WIDER_THAN_A_MANIFEST:
            return True
    return False


def read_table(sheet: Sheet, roles: Roles, label: str | None, wanted: Sequence[str]) -> Source:
    numbers = Numbers(sheet)
    parsed = {heading: numbers.parse(heading) for heading in sheet.columns}
    numeric = {name: each for name, each in parsed.items() if _is_numeric(sheet, name, each)}
    names = choose(sheet, numeric, roles, label, wanted)
    if not names:
        raise InputError(
            f"{sheet.path} has neither a 'file' column nor columns of features; "
            f"its columns are {listing(sheet.columns)} (name one with --column file=HEADING)"
        )
    with np.errstate(over="ignore"):
        features = np.stack([parsed[name].values for name in names], axis=1, dtype=np.float32)
    features[~np.isfinite(features)] = np.nan
    faults = dict.fromkeys(np.flatnonzero(np.isnan(features).all(axis=1)).tolist(), "no numbers")
    for name in names:
        faults |= _unreadable(sheet, name, parsed[name].unreadable)
    name_heading = roles.named.get("file") or sheet.find(*headings.NAME)
    row_names = [name.strip("'") for name in sheet.text(name_heading)]
    if len(set(row_names)) == 1:  # openSMILE's placeholder
        row_names = sheet.text(None)
    rows = described_rows(sheet, row_names, roles, frozenset(names))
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
