"""Sessions on disk: `SPEAKER/NUMBER/` holds a plan and each take, and a manifest lists them."""

import csv
import io
import wave
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

import msgspec
import numpy as np

from streamload import atomic
from streamload.errors import InputError
from streamload.frontend.frames import RATE_HZ, Floats
from streamload.record.protocol import LoadTask, SessionBlock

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
PLAN_FILE = "session.json"
SHORTEST_TAKE_S, LONGEST_TAKE_S = 7, 120  # a load model's shortest window is 6 s


class SessionPlan(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    task: LoadTask
    take_s: Annotated[float, msgspec.Meta(ge=SHORTEST_TAKE_S, le=LONGEST_TAKE_S)]
    consented_at: datetime
    blocks: list[SessionBlock]


@dataclass(frozen=True)
class Session:
    root: Path  # where the manifest is
    speaker: str
    number: int
    plan: SessionPlan

    @property
    def folder(self) -> Path:
        return self.root / self.speaker / str(self.number)

    def remaining(self) -> list[tuple[int, SessionBlock]]:
        """The blocks that have no audio yet, numbered from 1."""
        return [
            (n, block) for n, block in enumerate(self.plan.blocks, 1) if not self._wav(n).exists()
        ]

    def takes_at_rest(self) -> list[Path]:
        return [self._wav(n) for n, block in enumerate(self.plan.blocks, 1) if block.level == "low"]

    def save(self, block_number: int, samples: Floats, pulse_bpm: int | None = None) -> None:
        """The audio gets its name last, so a block is never done without being listed."""
        path, block = self._wav(block_number), self.plan.blocks[block_number - 1]
        row: dict[str, object] = {
            "file": path.relative_to(self.root).as_posix(),
            "speaker": self.speaker,
            "session": self.number,
            "block": block_number,
            "speaking_task": block.speaking_task,
            self.plan.task: block.level,
            "pulse_bpm": pulse_bpm,
        }
        with atomic.writing(path) as file:
            file.write(_wav_bytes(samples))
            file.flush()
            _add_to_manifest(self.root, row)

    def _wav(self, block_number: int) -> Path:
        return self.folder / f"block-{block_number:02}.wav"


def begin(root: Path, speaker: str, plan: SessionPlan) -> Session:
    """The speaker's next session."""
    session = Session(root, speaker, max(_numbers(root, speaker), default=0) + 1, plan)
    session.folder.mkdir(mode=0o700, parents=True)
    atomic.write(session.folder / PLAN_FILE, msgspec.json.format(msgspec.json.encode(plan)))
    return session


def unfinished(root: Path, speaker: str, task: LoadTask) -> Session | None:
    """The speaker's latest session of `task`, if it has blocks left."""
    for number in sorted(_numbers(root, speaker), reverse=True):
        path = root / speaker / str(number) / PLAN_FILE
        if path.exists() and (plan := _read_plan(path)).task == task:
            session = Session(root, speaker, number, plan)
            return session if session.remaining() else None
    return None


def _numbers(root: Path, speaker: str) -> list[int]:
    return [int(path.name) for path in (root / speaker).glob("*") if path.name.isdecimal()]


def _read_plan(path: Path) -> SessionPlan:
    try:
        return msgspec.json.decode(path.read_bytes(), type=SessionPlan)
    except ValueError as error:
        raise InputError(f"cannot read {path} ({error}): use --new-session to go on") from error


def _wav_bytes(samples: Floats) -> bytes:
    with wave.open(wav := io.BytesIO(), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(RATE_HZ)
        file.writeframes(np.rint(samples * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16).data)
    return wav.getvalue()


def check_manifest(folder: Path) -> None:
    """Fail now if rows could not be added later."""
    path = folder / MANIFEST_FILE
    _layout(path, _text(path))


def _add_to_manifest(folder: Path, row: dict[str, object]) -> None:
    """List a take, unless it is listed. Rows are only ever appended, so users' edits survive."""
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
