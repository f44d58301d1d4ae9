"""Pauses that were marked in speech after running, measured by the same code as live pauses.

python -m streamload_tools.studies.exertion FOLDER > exertion.csv
"""

import csv
import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from streamload.corpora.dataset import Dataset
from streamload.corpora.roles import Roles, described_rows
from streamload.corpora.sheets import read_sheet
from streamload.features.pauses import PAUSE_MEASURES, Run, pause_measures, without_short_gaps

TASK = "physical_load"
WINDOW_S = 15.0
STEP_S = 2.5

Runs = list[Run]


def read_exertion(folder: Path, cut: Callable[[Runs], Iterable[Runs]]) -> Dataset:
    """A row for each piece that `cut` makes of a clip. `folder` has clips.csv and pauses.csv."""
    clips, marks = read_sheet(folder / "clips.csv"), read_sheet(folder / "pauses.csv")
    pauses = defaultdict(list)
    for clip, start, end in zip(*map(marks.text, ("clip", "start_s", "end_s")), strict=True):
        pauses[clip].append((float(start), float(end)))

    rows, features = [], []
    for row in described_rows(clips, clips.text("clip"), Roles()):
        for runs in filter(None, cut(runs_between(pauses[row.name]))):
            rows.append(replace(row, label=row.value(TASK)))
            features.append(list(pause_measures(runs).values()))
    return Dataset(rows, (), PAUSE_MEASURES, np.array(features, np.float32))


def runs_between(pauses: list[Run]) -> Runs:
    """Marks of any kind count, and may overlap. Nothing marks the end of a clip's last run."""
    sounds, quiet_until_s = [], 0.0
    for start_s, end_s in sorted(pauses):
        if start_s > quiet_until_s:
            sounds.append((quiet_until_s, start_s))
        quiet_until_s = max(quiet_until_s, end_s)
    return without_short_gaps(sounds)


def windows(runs: Runs) -> Iterator[Runs]:
    """The runs inside each window. As in a live stream, windows grow from half their length."""
    last_s = runs[-1][1] if runs else 0.0
    for stop_s in [*np.arange(WINDOW_S / 2, last_s, STEP_S).tolist(), last_s]:
        cropped = [(max(start_s, stop_s - WINDOW_S), min(end_s, stop_s)) for start_s, end_s in runs]
        yield [(start_s, end_s) for start_s, end_s in cropped if start_s < end_s]


def main(folder: Path) -> None:
    """Print a feature table with a row for each whole clip."""
    table, described = (
        read_exertion(folder, lambda runs: [runs]),
        ("clip", "speaker", "speech", TASK),
    )
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([*described, *PAUSE_MEASURES])
    for row, values in zip(table.rows, np.asarray(table.features), strict=True):
        writer.writerow([*map(row.value, described), *values])


if __name__ == "__main__":
    typer.run(main)
