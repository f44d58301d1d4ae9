"""Manifests: a row names a recording, or a segment of one, beside its speaker and labels."""

import math
import os
import re
import unicodedata
from dataclasses import replace
from functools import cache
from pathlib import Path

from streamload_tools.corpora import headings
from streamload_tools.corpora.dataset import Dataset
from streamload_tools.corpora.sheet_rows import described_rows
from streamload_tools.corpora.sheets.numbers import Numbers
from streamload_tools.corpora.sheets.sheet import Sheet
from streamload_tools.corpora.source import Source

OPEN_ENDS = ("", "na", "nan", "nat")  # as R and pandas write an empty cell
CLOCK = re.compile(r"(?:0 days )?(?:(\d+):)?(\d+):([0-5]\d(?:[.,]\d+)?)")


def read_manifest(sheet: Sheet) -> Source:
    files = [name.replace("\\", "/") for name in sheet.text(sheet.find(*headings.FILE))]
    starts, ends = (sheet.text(sheet.find(*names)) for names in (headings.START, headings.END))
    folder, numbers = sheet.path.parent.resolve(), Numbers(sheet)
    locate = cache(lambda name: _locate(folder, name))
    rows, faults = described_rows(sheet, files), {}
    for index, (name, start, end) in enumerate(zip(files, starts, ends, strict=True)):
        try:
            start_s, end_s = _segment(numbers, start, end)
            span = "" if start_s is end_s is None else f" [{start_s or 0:g}-{end_s or 'end'}]"
            rows[index] = replace(
                rows[index], name=name + span, path=locate(name), start_s=start_s, end_s=end_s
            )
        except ValueError as fault:
            faults[index] = f"{fault} (line {sheet.lines[index]})"
    return Source(sheet.path, Dataset(rows), faults)


def _locate(folder: Path, name: str) -> Path:
    if not name:
        raise ValueError("no file is named")
    # macOS and the other systems store accented names differently.
    for spelling in (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))):
        path = folder / os.path.expanduser(spelling)  # noqa: PTH111 (Path's raises on "~take")
        if os.path.isfile(path):  # noqa: PTH113 (Path's raises on a name that is too long)
            return path
    raise ValueError(f"no such file in {folder}")


def _segment(numbers: Numbers, start: str, end: str) -> tuple[float | None, float | None]:
    start_s, end_s = _seconds(numbers, start), _seconds(numbers, end)
    if end_s is not None and end_s <= (start_s or 0):
        raise ValueError(f"the segment ends at {end_s:g} s, which is not after its start")
    return start_s or None, end_s


def _seconds(numbers: Numbers, cell: str) -> float | None:
    if cell.lower() in OPEN_ENDS:
        return None
    if clock := CLOCK.fullmatch(cell):
        hours, minutes, seconds = (float(part.replace(",", ".")) for part in clock.groups("0"))
        return 3600 * hours + 60 * minutes + seconds
    value = numbers.number(cell.removesuffix("s"))
    if value is None or not 0 <= value < math.inf:
        raise ValueError(f"{cell[:40]!r} is not a time in seconds or as h:mm:ss")
    return value
