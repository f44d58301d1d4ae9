"""Marked spans of one recording: Praat's TextGrids, ELAN's export and Audacity's labels."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from streamload.corpora.sheets.sheet import Record, Sheet, assemble
from streamload.errors import InputError

# The long and the short form differ only in names and [indices], which Praat itself passes over.
PRAAT_TOKEN = re.compile(r'"((?:[^"]|"")*+)"|\[\d*\]|!.*|(?<![\w.])(-?\d[\d.eE+-]*)')
SECONDS = r"\d+[.,]\d+"
AUDACITY = re.compile(rf"({SECONDS})\t({SECONDS})(?:\t(.*))?")
# ELAN writes each time in any of these forms, one after the other.
ELAN_FORMS = {r"\d+:\d\d:\d\d[.,]\d+": "", SECONDS: "", r"\d+": " ms"}


def read_textgrid(path: Path, expected: Collection[str]) -> Sheet:
    """The intervals that have a text, of every tier."""
    data = path.read_bytes()
    text = data.decode(json.detect_encoding(data))  # Praat writes UTF-16 for an accent
    try:
        rows = sorted(_intervals(text), key=lambda row: float(row[1][0]))
    except (RuntimeError, ValueError):
        raise InputError(
            f"{path} is cut short or is not a TextGrid: in Praat, use 'Save as text file'"
        ) from None
    if not rows:
        raise InputError(f"{path} has no interval with a text")
    return _sheet(path, ["tier", "text"], rows)


def _intervals(text: str) -> Iterator[Record]:
    """Running out of tokens raises RuntimeError."""
    tokens = _tokens(text)
    _, kind, _, _, tiers = (next(tokens)[1] for _ in range(5))
    if kind != "TextGrid":
        raise ValueError(kind)
    for _ in range(int(tiers)):
        kind, tier, _, _, count = (next(tokens)[1] for _ in range(5))
        for _ in range(int(count)):
            *times, (line, label) = (
                next(tokens) for _ in range(3 if kind == "IntervalTier" else 2)
            )
            if len(times) == 2 and label.strip():
                yield line, [times[0][1], times[1][1], tier, label]


def _tokens(text: str) -> Iterator[tuple[int, str]]:
    line, place = 1, 0
    for found in PRAAT_TOKEN.finditer(text):
        line, place = line + text.count("\n", place, found.start()), found.start()
        if found.lastindex:
            yield line, found[found.lastindex].replace('""', '"')


def is_headless(first_line: str) -> bool:
    return bool(AUDACITY.fullmatch(first_line) or _elan_cells(first_line))


def read_headless(path: Path) -> Sheet:
    """Audacity's labels, or ELAN's tab-delimited text without a column for each tier."""
    with path.open(encoding="utf-8-sig") as file:
        lines = [(n, line.rstrip("\n")) for n, line in enumerate(file, 1) if line.strip()]
    is_audacity = AUDACITY.fullmatch(lines[0][1])
    rows = []
    for number, line in lines:
        label = AUDACITY.fullmatch(line)
        if cells := (label and label.groups("")) if is_audacity else _elan_cells(line):
            rows.append((number, cells))
        elif not (is_audacity and line.startswith("\\")):  # the frequencies of the label above
            raise InputError(f"{path} line {number} has no start and end, as its first line has")
    return _sheet(path, ["text"] if is_audacity else ["text", "tier", "participant"], rows)


def _sheet(path: Path, headings: list[str], rows: Iterable[Record]) -> Sheet:
    # As between semicolons, a comma in a time is a decimal one.
    sheet = assemble(path, [(0, ["tmin", "tmax", *headings]), *rows], ";")
    return replace(sheet, is_annotation=True)


def _elan_cells(line: str) -> list[str] | None:
    """The tier and perhaps its participant, then the start, end and duration, then the text."""
    cells = line.split("\t")
    for form, unit in ELAN_FORMS.items():
        first = 2 if unit else 1  # a participant may be a whole number too
        places = [i for i in range(first, len(cells) - 1) if re.fullmatch(form, cells[i])]
        if len(places) > 1 and places[0] <= 2:
            start, end = (cells[place] + unit for place in places[:2])
            times = "|".join(ELAN_FORMS)
            text = next((c for c in cells[places[1] : -1] if not re.fullmatch(times, c)), cells[-1])
            return [start, end, text, cells[0], cells[1] if places[0] == 2 else ""]
    return None
