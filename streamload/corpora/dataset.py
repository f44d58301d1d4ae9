"""Rows of data, whatever they were read from, and the groups that a split must keep together."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from streamload.corpora.speakers import person
from streamload.corpora.spelling import heading_key, listing, usual_spellings
from streamload.errors import InputError, StreamloadWarning

REASONS_SHOWN = 10

Grouping = Literal["speaker", "session", "block", "recording", "row"]


@dataclass(frozen=True)
class Row:
    """A recording, a segment of one, or a line of a feature table."""

    name: str
    path: Path | None  # absolute; None in a feature table
    label: str | None
    speaker: str | None
    corpus: str
    start_s: float | None = None
    end_s: float | None = None
    columns: Mapping[str, str] = field(default_factory=dict)  # all but features, by `heading_key`
    cells: Mapping[str, str] = field(default_factory=dict)  # those of the user, as they head them
    decimal_mark: str | None = None  # of its sheet, where that shows one

    @property
    def speaker_id(self) -> str | None:
        """Such as "crema-d/1001": two corpora may each have a speaker 03."""
        return None if self.speaker is None else f"{self.corpus}/{self.speaker}"

    @property
    def listed_id(self) -> str:
        """How an encoder lists this voice: by its speaker's id or, with none, by the row's name."""
        return self.speaker_id or f"{self.corpus}/{self.name}"

    @property
    def person(self) -> str | None:
        """The same for all rows of one person, in whichever folders they lie."""
        return self.speaker_id and person(self.speaker_id)

    @property
    def voice(self) -> str:
        """The person or, where no speaker is named, the recording."""
        return self.person or self.recording

    @property
    def recording(self) -> str:
        """The same for all segments of one file."""
        return str(self.path or f"{self.corpus}/{self.name}")

    def value(self, column: str) -> str:
        """The text under a heading, however that is spelled; empty if there is none."""
        return self.columns.get(heading_key(column), "")

    def with_cells(self, cells: Mapping[str, str], speaker_heading: str | None) -> "Row":
        columns = {**self.columns, **{heading_key(name): cell for name, cell in cells.items()}}
        speaker = self.speaker
        if speaker_heading and heading_key(speaker_heading) in map(heading_key, cells):
            columns["speaker"] = speaker = columns[heading_key(speaker_heading)]
        elif "speaker" in cells:
            speaker = cells["speaker"]
        return replace(
            self, columns=columns, cells={**self.cells, **cells}, speaker=speaker or None
        )

    def fault(self, error: Exception) -> str:
        """Why the row is skipped, without repeating its path."""
        return str(error).removeprefix(f"{self.path}: ")


@dataclass(frozen=True)
class Skipped:
    name: str
    reason: str


def warn_of(what: str, rows: Iterable[Skipped]) -> None:
    """One warning for each of the first few reasons. The report lists every row."""
    names = defaultdict(list)
    for row in rows:
        names[row.reason].append(row.name)
    lines = [f"{what} ({reason}): {listing(own)}" for reason, own in names.items()]
    if len(lines) > REASONS_SHOWN:
        lines[REASONS_SHOWN:] = [f"{what} for other reasons: see the report"]
    for line in lines:
        warnings.warn(line, StreamloadWarning, stacklevel=2)


@dataclass(frozen=True, eq=False)
class Dataset:
    rows: Sequence[Row]
    skipped: Sequence[Skipped] = ()
    feature_names: tuple[str, ...] | None = None  # None for recordings
    features: NDArray[np.float32] | None = None  # (rows, feature_names); NaN where missing

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def labels(self) -> list[str]:
        return sorted({row.label for row in self.rows if row.label is not None})

    def subset(self, indices: Iterable[int]) -> "Dataset":
        chosen = list(indices)
        features = None if self.features is None else self.features[chosen]
        return replace(self, rows=[self.rows[index] for index in chosen], features=features)

    def without(self, reasons: Mapping[int, str]) -> "Dataset":
        """Move the rows at these indices to `skipped`."""
        if not reasons:
            return self
        kept = self.subset(index for index in range(len(self)) if index not in reasons)
        gone = [Skipped(self.rows[index].name, reasons[index]) for index in sorted(reasons)]
        return replace(kept, skipped=[*self.skipped, *gone])

    def column(self, heading: str) -> NDArray[np.str_]:
        """Each row's text under `heading`, in one spelling for each value."""
        if not any(heading_key(heading) in row.columns for row in self.rows):
            known = listing(key for row in self.rows for key in row.columns)
            raise InputError(f"the data has no column {heading!r}; its columns are {known}")
        values = [row.value(heading) for row in self.rows]
        usual = usual_spellings(values)
        return np.array([usual[value] for value in values])

    @cached_property
    def grouping(self) -> Grouping:
        """Speakers if there are several; else the widest unit that leaves every label to learn."""
        if len({row.person for row in self.rows} - {None}) > 1:
            return "speaker"
        units: tuple[Grouping, ...] = ("session", "block", "recording")
        for unit in units:
            is_named = unit == "recording" or all(row.value(unit) for row in self.rows)
            if not is_named and not (unit == "session" and self._is_one_person_in_folders):
                continue
            pairs = set(zip((row.label for row in self.rows), self._groups(unit), strict=True))
            if min(Counter(label for label, _ in pairs).values(), default=0) > 1:
                return unit
        return "row"

    @cached_property
    def groups(self) -> NDArray[np.str_]:
        """Each row's speaker, or whichever unit `grouping` names. No split divides a group."""
        return np.array(self._groups(self.grouping))

    def _groups(self, unit: Grouping) -> list[str]:
        match unit:
            case "speaker":
                return [row.voice for row in self.rows]
            case "session":
                return [f"{row.corpus}/{row.value('session')}" for row in self.rows]
            case "block":
                return [f"{r.corpus}/{r.value('session')}/{r.value('block')}" for r in self.rows]
            case "recording":
                return [row.recording for row in self.rows]
        return [str(index) for index in range(len(self))]

    @property
    def _is_one_person_in_folders(self) -> bool:
        return len({row.corpus for row in self.rows if row.person}) > 1


@dataclass(frozen=True)
class DataArgument:
    """One DATA argument, read but not yet filtered or labelled."""

    path: Path
    dataset: Dataset
    faults: dict[int, str] = field(default_factory=dict)  # why a row cannot be used, by index

    @property
    def headings(self) -> list[str]:
        return list(dict.fromkeys(key for row in self.dataset.rows for key in row.columns))

    @property
    def names(self) -> list[str]:
        """What a condition may call it: its corpus, its folder, or its file."""
        corpus = [row.corpus for row in self.dataset.rows[:1]]
        return [*corpus, folder_name(self.path), self.path.stem, self.path.name]


def folder_name(path: Path) -> str:
    """The name of a corpus that is not a published one: that of the folder that holds it."""
    return (path.resolve() if path.is_dir() else path.parent.resolve()).name
