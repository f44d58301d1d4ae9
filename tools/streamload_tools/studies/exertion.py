"""Pauses that were marked in speech after running, measured by the same code as live pauses.

python -m streamload_tools.studies.exertion FOLDER > exertion.csv
"""

import csv
import sys
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import typer

from streamload.corpora.dataset import Dataset
from streamload.corpora.roles import Roles, described_rows
from streamload.corpora.sheets import read_sheet
from streamload.features.pauses import PAUSE_MEASURES, Run, pause_measures, without_short_gaps

TASK = "physical_load"


def read_exertion(folder: Path) -> Dataset:
    """A row of pause statistics for each clip. `folder` has clips.csv and pauses.csv."""
    clips, marks = read_sheet(folder / "clips.csv"), read_sheet(folder / "pauses.csv")
    pauses = defaultdict(list)
    for clip, start, end in zip(*map(marks.text, ("clip", "start_s", "end_s")), strict=True):
        pauses[clip].append((float(start), float(end)))

    rows, features = [], []
    for row in described_rows(clips, clips.text("clip"), Roles()):
        if runs := runs_between(pauses[row.name]):
            rows.append(replace(row, label=row.value(TASK)))
            features.append(list(pause_measures(runs).values()))
    return Dataset(rows, (), PAUSE_MEASURES, np.array(features, np.float32))


def runs_between(pauses: list[Run]) -> list[Run]:
    """Marks of any kind count, and may overlap. Nothing marks the end of a clip's last run."""
    sounds, quiet_until_s = [], 0.0
    for start_s, end_s in sorted(pauses):
        if start_s > quiet_until_s:
            sounds.append((quiet_until_s, start_s))
        quiet_until_s = max(quiet_until_s, end_s)
    return without_short_gaps(sounds)


def main(folder: Path) -> None:
    """Print a feature table with a row for each clip."""
    table, described = read_exertion(folder), ("clip", "speaker", "speech", "exertion", TASK)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow([*described, *PAUSE_MEASURES])
    for row, values in zip(table.rows, np.asarray(table.features), strict=True):
        writer.writerow([*map(row.value, described), *values])


if __name__ == "__main__":
    typer.run(main)
