"""One DATA argument to its rows, whether it is a folder, a manifest or a feature table."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from streamload.corpora.dataset import DataArgument
from streamload.corpora.folder import read_folder
from streamload.corpora.headings import time_heading
from streamload.corpora.manifest import read_manifest, with_recording
from streamload.corpora.options import DataOptions, Renaming, listed
from streamload.corpora.pattern import NamePattern
from streamload.corpora.roles import Roles
from streamload.corpora.sheets import READERS, read_sheet
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import (
    heading_key,
    listing,
)
from streamload.corpora.table import file_column, read_table
from streamload.corpora.where import Condition
from streamload.errors import InputError

OWN_SHEETS = [f"{stem}{suffix}" for stem in ("manifest", "features") for suffix in READERS]


class Reader:
    """Reads DATA arguments in turn. An option need fit only one of them."""

    def __init__(
        self,
        options: DataOptions,
        label: str | None,
        features: Sequence[str] = (),
        measures: Sequence[str] | None = None,
        *,
        are_recordings: bool = False,
    ) -> None:
        self.conditions = [Condition.parse(text) for text in listed(options.where)]
        self._features = [*features, *(f"!{condition.column}" for condition in self.conditions)]
        self._measures, self._are_recordings = measures, are_recordings
        self._roles, self._renaming = Roles.parse(options.columns), Renaming(options.map, label)
        self._pattern = None if options.pattern is None else NamePattern(options.pattern)
        self._audio = None if options.audio is None else Path(options.audio)
        if self._audio and not self._audio.exists():
            raise InputError(f"--audio {self._audio} does not exist")
        self._headings = list(self._pattern.headings) if self._pattern else []
        self._has_manifest = self._pattern_fits = False

    def read(self, path: Path, label: str | None) -> DataArgument:
        if not path.exists():
            raise InputError(f"{path} does not exist")
        if path.is_dir():
            own = [path / name for name in OWN_SHEETS if (path / name).is_file()]
            if not own:
                return self._described(read_folder(path, label, self._pattern), is_folder=True)
            path = own[0]
        sheet = read_sheet(path, filter(None, [label, *self._roles.named.values()]))
        if label and not sheet.find(label) and not self._pattern:
            # A table's labels are at one end or the other of thousands of features.
            ends = [*list(sheet.columns)[:5], *reversed(sheet.columns)]
            raise InputError(f"{path} has no column {label!r}; its columns are {listing(ends)}")
        return self.of_sheet(sheet, label)

    def of_sheet(self, sheet: Sheet, label: str | None = None) -> DataArgument:
        self._headings += sheet.columns
        roles = self._roles.within(sheet)
        try:
            return self._described(self._rows(sheet, roles, label))
        except InputError:
            self._roles.check(self._headings)  # a slip in --column is the likelier cause
            raise

    def check(self, given: Sequence[DataArgument]) -> None:
        self._roles.check(self._headings)
        if self._audio and not self._has_manifest:
            raise InputError("--audio says where a table's recordings are, but no table lists any")
        if self._pattern and not self._pattern_fits:
            names = listing(row.name for data in given for row in data.dataset.rows[:3])
            raise InputError(f"--pattern {self._pattern.text!r} fits no name, such as {names}")
        self._renaming.warn_of_unused()
        for condition in self.conditions:
            condition.check(given)

    def _rows(self, sheet: Sheet, roles: Roles, label: str | None) -> DataArgument:
        has_measures = self._measures and set(self._measures) <= set(sheet.columns)
        is_table = has_measures or any(not each.startswith("!") for each in self._features)
        heading = None if is_table else self._file_column(sheet, roles, label)
        if not (is_table or heading) and self._marks_one_recording(sheet, roles):
            sheet, heading = with_recording(sheet, self._audio), "file"
        if heading:
            self._has_manifest = True
            return read_manifest(sheet, roles, heading, self._audio)
        if self._are_recordings:
            raise InputError(
                f"{sheet.path} lists no recordings, and the model does not score tables: its "
                f"columns are {listing(sheet.columns)} (name one with --column file=HEADING)"
            )
        table = read_table(sheet, roles, label, self._measures or self._features)
        self._measures = self._measures or table.dataset.feature_names  # the first table decides
        return table

    def _file_column(self, sheet: Sheet, roles: Roles, label: str | None) -> str | None:
        if sheet.is_annotation:
            return None
        named = roles.find(sheet, "file") if self._are_recordings else None
        return named or file_column(sheet, roles, label, self._audio)

    def _marks_one_recording(self, sheet: Sheet, roles: Roles) -> bool:
        """A feature table may have times too, so they count only where sound is expected."""
        is_timed = any(map(time_heading, map(heading_key, [*sheet.columns, *roles.named])))
        expects_sound = self._are_recordings or (self._audio and not roles.find(sheet, "file"))
        return sheet.is_annotation or (is_timed and bool(expects_sound))

    def _described(self, data: DataArgument, *, is_folder: bool = False) -> DataArgument:
        """With the columns that the files' names hold, and the cells renamed."""
        rows, faults, pattern = list(data.dataset.rows), dict(data.faults), self._pattern
        names = [row.path.as_posix() if row.path and not is_folder else row.name for row in rows]
        if pattern and any(map(pattern.fits, names)):
            self._pattern_fits = True
            new = [name for name in pattern.headings if heading_key(name) not in rows[0].columns]
            speaker = self._roles.speaker_among([*rows[0].columns, *new])
            for index, name in enumerate(names):
                try:
                    cells = pattern.cells(name)
                except ValueError as fault:
                    faults.setdefault(index, str(fault))
                else:
                    rows[index] = rows[index].with_cells({key: cells[key] for key in new}, speaker)
        speaker = self._roles.speaker_among({key for row in rows for key in row.cells})
        rows = [self._renaming.applied(row, speaker) for row in rows]
        return DataArgument(data.path, replace(data.dataset, rows=rows), faults)
