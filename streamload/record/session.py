"""A session on disk: `SPEAKER/NUMBER/` holds its plan and a WAV file for each finished block."""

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
from streamload.record import manifest
from streamload.record.protocol import Block, Task

PLAN_FILE = "session.json"
SHORTEST_TAKE_S, LONGEST_TAKE_S = 7, 120  # a load model's shortest window is 6 s


class Plan(msgspec.Struct, kw_only=True):
    format: Literal[1] = 1
    task: Task
    take_s: Annotated[float, msgspec.Meta(ge=SHORTEST_TAKE_S, le=LONGEST_TAKE_S)]
    consented_at: datetime
    blocks: list[Block]


@dataclass(frozen=True)
class Session:
    root: Path  # where the manifest is
    speaker: str
    number: int
    plan: Plan

    @property
    def folder(self) -> Path:
        return self.root / self.speaker / str(self.number)

    def remaining(self) -> list[tuple[int, Block]]:
        """The blocks that have no audio yet, numbered from 1."""
        return [
            (n, block) for n, block in enumerate(self.plan.blocks, 1) if not self._wav(n).exists()
        ]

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
            manifest.add(self.root, row)

    def _wav(self, block_number: int) -> Path:
        return self.folder / f"block-{block_number:02}.wav"


def begin(root: Path, speaker: str, plan: Plan) -> Session:
    """The speaker's next session."""
    session = Session(root, speaker, max(_numbers(root, speaker), default=0) + 1, plan)
    session.folder.mkdir(mode=0o700, parents=True)
    atomic.write(session.folder / PLAN_FILE, msgspec.json.format(msgspec.json.encode(plan)))
    return session


def unfinished(root: Path, speaker: str, task: Task) -> Session | None:
    """The speaker's latest session of `task`, if it has blocks left."""
    for number in sorted(_numbers(root, speaker), reverse=True):
        path = root / speaker / str(number) / PLAN_FILE
        if path.exists() and (plan := _read_plan(path)).task == task:
            session = Session(root, speaker, number, plan)
            return session if session.remaining() else None
    return None


def _numbers(root: Path, speaker: str) -> list[int]:
    return [int(path.name) for path in (root / speaker).glob("*") if path.name.isdecimal()]


def _read_plan(path: Path) -> Plan:
    try:
        return msgspec.json.decode(path.read_bytes(), type=Plan)
    except ValueError as error:
        raise InputError(f"cannot read {path} ({error}): use --new-session to go on") from error


def _wav_bytes(samples: Floats) -> bytes:
    with wave.open(wav := io.BytesIO(), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(RATE_HZ)
        file.writeframes(np.rint(samples * 2**15).clip(-(2**15), 2**15 - 1).astype(np.int16).data)
    return wav.getvalue()
