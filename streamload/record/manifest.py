"""The manifest of a folder of sessions. It is only ever appended to, so users' edits survive."""

import csv
import io
from pathlib import Path

from streamload import atomic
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
DELIMITERS = ",;\t"  # a spreadsheet may save with any of them


def check(folder: Path) -> None:
    """Fail now if rows could not be added later."""
    path = folder / MANIFEST_FILE
    _layout(path, _text(path))


def add(folder: Path, row: dict[str, object]) -> None:
    """List a take, unless its file is listed already."""
    path = folder / MANIFEST_FILE
    text = _text(path)
    columns, delimiter = _layout(path, text)
    listed = csv.DictReader(text.splitlines(), columns, delimiter=delimiter)
    if any(other["file"] == row["file"] for other in listed):
        return
    writer = csv.DictWriter(lines := io.StringIO(), columns, delimiter=delimiter)
    if not text:
        writer.writeheader()
    elif not text.endswith("\n"):
        lines.write("\r\n")
    writer.writerow(row)
    with io.FileIO(path, "a") as file:
        atomic.append(file, lines.getvalue().encode())


def _text(path: Path) -> str:
    return path.read_text("utf-8-sig", errors="replace") if path.exists() else ""


def _layout(path: Path, text: str) -> tuple[list[str], str]:
    """The columns in the file's own order, and its delimiter."""
    for delimiter in DELIMITERS:
        headings = next(csv.reader(text.splitlines(), delimiter=delimiter), COLUMNS)
        columns = [heading.strip().lower() for heading in headings]
        if set(columns) >= set(COLUMNS):
            return columns, delimiter
    raise InputError(
        f"cannot add to {path}: its first line must name the columns {', '.join(COLUMNS)}. "
        "Restore them, or record into another folder"
    )
