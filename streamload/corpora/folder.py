"""Folders of recordings: a published corpus as it unpacks, or a folder for each label."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from streamload.audio.folders import recordings_in
from streamload.corpora.dataset import DataArgument, Dataset, Row, Skipped, folder_name
from streamload.corpora.layouts import Cells, Layout, recognise
from streamload.corpora.options import LAYOUT_HELP
from streamload.corpora.pattern import NamePattern
from streamload.corpora.spelling import heading_key
from streamload.errors import InputError

SPLITS = frozenset(("train", "training", "dev", "devel", "val", "valid", "validation", "test"))


def read_folder(folder: Path, label: str | None, pattern: NamePattern | None) -> DataArgument:
    root = folder.resolve()
    files = [path.relative_to(root) for path in recordings_in(root)]
    if not files:
        raise InputError(f"{folder} holds no recordings and no manifest.csv")
    layout = recognise([(root / file).as_posix() for file in files])
    corpus = layout.name if layout else folder_name(folder)
    if pattern and any(pattern.fits(file.as_posix()) for file in files):
        dataset = Dataset([Row(file.as_posix(), root / file, None, None, corpus) for file in files])
    elif layout and not _is_sorted_by_hand(files, layout):
        dataset = _published(root, files, layout)
    else:
        dataset = Dataset(_label_folders(root, files, corpus, label))
        if label and not pattern and not any(row.value(label) for row in dataset.rows):
            raise InputError(f"{folder} has no labels: it has no folder for each. {LAYOUT_HELP}")
    rows = [
        replace(row, cells={"file": (folder / row.name).as_posix(), **row.columns})
        for row in dataset.rows
    ]
    return DataArgument(folder, replace(dataset, rows=rows))


def _is_sorted_by_hand(files: Sequence[Path], layout: Layout) -> bool:
    """Whether someone has moved a published corpus's files into folders of their own labels."""
    tops = {file.parts[0] for file in files if len(file.parts) > 1 and layout.describe(file.name)}
    speakers = {(layout.describe(file.name) or {}).get("speaker") for file in files}
    others = {top for top in tops - speakers if top.lower() not in SPLITS}
    return sum(not re.fullmatch(layout.folders, top, re.IGNORECASE) for top in others) > 1


def _published(root: Path, files: Sequence[Path], layout: Layout) -> Dataset:
    clips: dict[tuple[str, ...], tuple[Path, Cells]] = {}
    skipped = []
    # The makers ship a recording in several formats; the first found stands for it.
    for file in sorted(files, key=lambda file: file.suffix.lower() != ".wav"):
        if columns := layout.describe((root / file).as_posix()):
            clips.setdefault(tuple(columns.values()), (file, columns | _split(file)))
        else:
            skipped.append(Skipped(file.as_posix(), f"not named as {layout.name}'s sound is"))
    if layout.annotate:
        layout.annotate(root, [columns for _, columns in clips.values()])
    rows = [
        Row(file.as_posix(), root / file, None, columns["speaker"], layout.name, columns=columns)
        for file, columns in sorted(clips.values(), key=lambda clip: clip[0])
    ]
    return Dataset(rows, skipped)


def _label_folders(root: Path, files: Sequence[Path], corpus: str, label: str | None) -> list[Row]:
    """`[SPLIT/]LABEL/[SPEAKER/]FILE`. The label's column takes whatever name was asked for."""
    rows = []
    for file in files:
        columns = _split(file)
        folder, speaker, *_ = (*file.parts[len(columns) : -1], "", "")
        columns |= {"folder": folder, "speaker": speaker}
        if label:
            columns[heading_key(label)] = folder
        rows.append(
            Row(file.as_posix(), root / file, None, speaker or None, corpus, columns=columns)
        )
    return rows


def _split(file: Path) -> dict[str, str]:
    return {"split": file.parts[0]} if file.parts[0].lower() in SPLITS else {}
