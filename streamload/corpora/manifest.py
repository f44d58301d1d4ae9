"""Manifests: a row names a recording, or a segment of one, beside its speaker and labels."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import product
from pathlib import Path

from streamload.audio.files import duration_s
from streamload.audio.folders import SUFFIXES, recordings_in
from streamload.corpora.dataset import DataArgument, Dataset, Row
from streamload.corpora.roles import Roles, described_rows
from streamload.corpora.segments import Segments
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import listing
from streamload.errors import InputError

SAMPLE_ROWS = 20
LONG_S = 100  # few segments are as long in seconds, and few are shorter in milliseconds
FAR_BEYOND = 10  # times the length of a recording


def read_manifest(
    sheet: Sheet, roles: Roles, file_heading: str, audio: Path | None
) -> DataArgument:
    files = [name.replace("\\", "/") for name in sheet.text(file_heading)]
    segments, recordings = Segments(sheet, roles, files), Recordings(sheet, audio)
    rows, faults = described_rows(sheet, files, roles), {}
    for index, name in enumerate(files):
        try:
            start_s, end_s = segments[index]
            span = "" if start_s is end_s is None else f" [{start_s or 0:g}-{end_s or 'end'}]"
            path = recordings.find(name)
            rows[index] = replace(
                rows[index], name=name + span, path=path, start_s=start_s, end_s=end_s
            )
        except ValueError as fault:
            faults[index] = f"{fault} (line {sheet.lines[index]})"
    unitless = [name for role, name in segments.headings.items() if not segments.units_s[role]]
    _check_unit(sheet, rows, unitless)
    return DataArgument(sheet.path, Dataset(rows), faults)


def with_recording(sheet: Sheet, audio: Path | None) -> Sheet:
    """Segments of one recording, which is `audio` or else is named like their own file."""
    if audio and audio.is_file():
        return sheet.with_column("file", audio.name)
    try:
        return sheet.with_column("file", Recordings(sheet, audio).find(sheet.path.stem).name)
    except ValueError as fault:
        raise InputError(
            f"{sheet.path} has no 'file' column, and its recording is not named like it ({fault}): "
            "add --audio RECORDING, or --column file=HEADING"
        ) from None


def columns_of_recordings(sheet: Sheet, audio: Path | None) -> list[str]:
    """The columns, under any heading, whose cells name recordings that are there."""
    recordings, found = Recordings(sheet, audio), []
    for heading in sheet.columns:
        names = sheet.text(heading)[:: max(1, len(sheet) // SAMPLE_ROWS)]
        if 2 * sum(recordings.has(name.replace("\\", "/")) for name in names) > len(names):
            found.append(heading)
    return found


class Recordings:
    """Finds the files that a sheet names, with or without their suffix."""

    def __init__(self, sheet: Sheet, audio: Path | None) -> None:
        beside = sheet.path if sheet.path.is_dir() else sheet.path.parent
        self._audio = audio if audio and audio.is_dir() else None
        first = [self._audio or audio.parent] if audio else []
        self._folders = [folder.resolve() for folder in (*first, beside)]
        self._by_stem: dict[Path, dict[str, list[Path]]] = {}

    def has(self, name: str) -> bool:
        with suppress(ValueError):
            return self.find(name).suffix.lower() in SUFFIXES
        return False

    def find(self, name: str) -> Path:
        if not name:
            raise ValueError("no file is named")
        # macOS and the other systems store accented names differently.
        spellings = (name, *(unicodedata.normalize(form, name) for form in ("NFC", "NFD")))
        for fitting in self._candidates(spellings):
            if len(fitting) > 1:
                shown = (os.path.relpath(path, os.path.commonpath(fitting)) for path in fitting)
                raise ValueError(f"it could be any of {listing(shown)}")
            if fitting:
                return fitting[0]
        raise ValueError(f"no such file in {self._folders[0]}")

    def _candidates(self, spellings: Sequence[str]) -> Iterator[list[Path]]:
        for folder, spelling in product(self._folders, spellings):
            path = folder / os.path.expanduser(spelling)  # noqa: PTH111 (Path's raises on "~take")
            is_there = os.path.isfile(path)  # noqa: PTH113 (Path's raises on too long a name)
            yield [path] if is_there else self._stems(path.parent).get(path.name, [])
        yield from (self._anywhere.get(spelling, []) for spelling in spellings)

    @cached_property
    def _anywhere(self) -> dict[str, list[Path]]:
        """The recordings at any depth of the audio folder, by name and by stem."""
        found = defaultdict(list)
        for path in recordings_in(self._audio.resolve()) if self._audio else ():
            for name in {path.name, path.stem}:
                found[name].append(path)
        return found

    def _stems(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._by_stem:
            stems = self._by_stem.setdefault(folder, {})
            with suppress(OSError):
                for path in sorted(folder.iterdir()):
                    if path.suffix.lower() in SUFFIXES:
                        stems.setdefault(path.stem, []).append(path)
        return self._by_stem[folder]


def _check_unit(sheet: Sheet, rows: Sequence[Row], unitless: Sequence[str]) -> None:
    """Milliseconds or samples, taken for seconds, would give a first row its whole file."""
    timed = [(row.end_s or row.start_s or 0, row.path) for row in rows if row.path]
    last_s, path = max(timed, default=(0, sheet.path))
    if not unitless or last_s < LONG_S:
        return
    length_s = duration_s(path)
    if last_s > FAR_BEYOND * length_s > 0:
        raise InputError(
            f"{sheet.path}: the times under {listing(unitless)} reach {last_s:g}, but {path.name} "
            f"lasts {length_s:.1f} s. For milliseconds, name each column, as in "
            f"--column 'start_ms={unitless[0]}'"
        )
