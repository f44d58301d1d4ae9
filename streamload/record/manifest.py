"""The manifest of a folder of sessions. It is only ever appended to, so users' edits survive."""

import csv
from pathlib import Path

from streamload.errors import InputError

MANIFEST_FILE = "manifest.csv"
COLUMNS = (
    "file",
    "speaker",
    "session",
    "block",
    "speaking_task",
    "cognitive_load",
    "physical_load",
    "pulse_bpm",
)


def check(folder: Path) -> None:
    """Fail now if rows could not be added later."""
    _columns(folder / MANIFEST_FILE, _text(folder / MANIFEST_FILE))


def add(folder: Path, row: dict[str, object]) -> None:
    """List a take, unless its file is listed already."""
    path = folder / MANIFEST_FILE
    text = _text(path)
    columns = _columns(path, text)
    if any(listed["file"] == row["file"] for listed in csv.DictReader(text.splitlines())):
        return
    with path.open("a", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, columns)
        if not text:
            writer.writeheader()
        elif not text.endswith("\n"):
            file.write("\r\n")
        writer.writerow(row)


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.exists() else ""


def _columns(path: Path, text: str) -> list[str]:
    columns = next(csv.reader(text.splitlines()), list(COLUMNS))
    if missing := [column for column in COLUMNS if column not in columns]:
        raise InputError(
            f"cannot add to {path}: its first line has no comma-separated column {missing[0]!r}. "
            "Restore that, or record into another folder"
        )
    return columns
