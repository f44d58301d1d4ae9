"""Small made-up studies, as tables and as recordings, and a way to run commands on them."""

import csv
import wave
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

from streamload.cli import main
from streamload.frontend.frames import RATE_HZ

SPEEDS = {"neutral": 0.8, "anger": 1.25}


class Run(NamedTuple):
    code: int
    out: str
    err: str  # with the warnings


def run(capsys, recwarn, *arguments):
    recwarn.clear()
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    out, err = capsys.readouterr()
    return Run(stop.value.code or 0, out, err + "\n".join(str(w.message) for w in recwarn))


def write_rows(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    return path


def table_rows(speakers=6, each=8, effect=4.0, seed=0):
    """High load moves the first two of six features by `effect` deviations."""
    rng, rows = np.random.default_rng(seed), []
    for speaker in range(speakers):
        for number in range(each):
            values = rng.normal(size=6) + effect * (number % 2) * (np.arange(6) < 2)
            described = {"speaker": f"{speaker + 1:02}", "load": ("low", "high")[number % 2]}
            rows.append(described | {f"f{i}": round(value, 4) for i, value in enumerate(values)})
    return rows


def write_wav(path, samples):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, RATE_HZ, 0, "NONE", ""))
        file.writeframes((np.clip(samples, -1, 1) * 32767).astype("<i2").tobytes())
    return path


def recorded_rows(folder: Path, speech, speakers=4, each=6, seed=0):
    """Two-second pieces of `speech`, slow or fast by label. The rows name them in full."""
    from streamload_tools.extraction.augment import at_speed

    rng, rows = np.random.default_rng(seed), []
    for speaker in range(speakers):
        for number in range(each):
            label = list(SPEEDS)[number % 2]
            samples = at_speed(speech, SPEEDS[label] * rng.uniform(0.96, 1.04))
            start = rng.integers(len(samples) - 3 * RATE_HZ)
            path = folder / f"v{speaker}-{number}.wav"
            write_wav(path, samples[start : start + 2 * RATE_HZ])
            rows.append({"file": str(path), "speaker": f"v{speaker}", "emotion": label})
    return rows
