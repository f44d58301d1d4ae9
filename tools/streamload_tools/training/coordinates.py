"""Values such as arousal, derived from where each label lies and from what listeners heard."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamload.corpora import Row
from streamload.corpora.sheets import read_sheet
from streamload.corpora.sheets.sheet import Sheet
from streamload.corpora.spelling import heading_key, label_key, listing
from streamload.errors import InputError
from streamload.frontend.frames import Floats

VOTES_FILE = "votes.csv"
VOTES_SHARE = 0.5  # of a clip's target; the rest is what the speaker was asked for


@dataclass(frozen=True)
class Coordinates:
    names: list[str]
    of_labels: Floats  # (labels, names), in the model's order
    heard: Mapping[Path, Floats] = field(default_factory=dict)  # the mean of a recording's votes

    @classmethod
    def read(cls, path: Path, labels: Sequence[str], data: Iterable[str | Path]) -> "Coordinates":
        """The table at `path` has a row for each label. Votes lie beside each of the `data`."""
        sheet = read_sheet(path, ["label"])
        heading = sheet.find("label")
        numeric = (name for name in sheet.columns if np.isfinite(sheet.numbers(name).values).any())
        names = [name for name in numeric if name != heading]
        if heading is None or not names:
            raise InputError(f"{path} needs a 'label' column, and a column for each value")
        keys, numbers = list(map(label_key, sheet.text(heading))), _numbers(sheet, names)
        if len(set(keys)) < len(keys) or np.abs(numbers).max() > 1:
            raise InputError(f"{path} must list each label once, with numbers from -1 to 1")
        if missing := [label for label in labels if label_key(label) not in keys]:
            raise InputError(f"{path} has no row for {listing(missing)}")
        places = dict(zip(keys, numbers, strict=True))
        heard: dict[Path, Floats] = {}
        for each in map(Path, data):
            if (votes := (each if each.is_dir() else each.parent) / VOTES_FILE).is_file():
                heard |= _heard(read_sheet(votes, ["file"]), places)
        of_labels = np.array([places[label_key(label)] for label in labels])
        return cls(list(map(heading_key, names)), of_labels, heard)  # episodes need `arousal`

    def targets(self, rows: Iterable[Row], labels: NDArray[np.intp]) -> Floats:
        asked = self.of_labels[labels]
        pairs = zip(rows, asked, strict=True)
        heard = np.array([self.heard.get(row.path or Path(), own) for row, own in pairs])
        return asked + np.float32(VOTES_SHARE) * (heard - asked)


def _heard(votes: Sheet, places: Mapping[str, Floats]) -> dict[Path, Floats]:
    """`votes` has a row for each file, and counts under the name of each label."""
    heading, voted = votes.find("file"), [x for x in votes.columns if label_key(x) in places]
    if heading is None or not voted:
        raise InputError(f"{votes.path} needs a 'file' column, and counts under labels' names")
    counts, folder = _numbers(votes, voted), votes.path.parent.resolve()
    sums = counts @ np.array([places[label_key(label)] for label in voted])
    rows = zip(votes.text(heading), sums, counts.sum(axis=1), strict=True)
    return {folder / name: own / total for name, own, total in rows if total > 0}


def _numbers(sheet: Sheet, headings: Sequence[str]) -> Floats:
    numbers = np.stack([sheet.numbers(name).values for name in headings], axis=1, dtype=np.float32)
    for row, column in np.argwhere(~np.isfinite(numbers))[:1]:
        raise InputError(f"{sheet.place(row)} has no number under {headings[column]!r}")
    return numbers
