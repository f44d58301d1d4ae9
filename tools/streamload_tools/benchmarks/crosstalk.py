"""Two people on two channels, each of whom leaks into the other's.

python -m streamload_tools.benchmarks.crosstalk CORPORA [--split train]

Each pair comes from one corpus, and talks in turns of 1 to 6 s through one measured room. A
prediction is in its own turn if most of the speech in its window is its own person's. Coverage is
the number of predictions, and the pitch's error a channel's median over its prosody messages, both
against the same channel without a leak.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray
from scipy.signal import fftconvolve
from threadpoolctl import threadpool_limits

from streamload.audio.files import read
from streamload.frontend.analyser import analyse
from streamload.frontend.crosstalk import ChannelAnalyser
from streamload.frontend.frames import FRAMES_PER_S, RATE_HZ, STEP_SAMPLES, Floats, Frames
from streamload.messages import Prediction, Prosody
from streamload.models.folder import load_all
from streamload.pipeline.gate import stretches
from streamload.pipeline.stream import Stream

TURNS = 10
SPEECH_DB, NOISE_DB = -26, -70
LEVEL_SPREAD_DB = 5  # each person is up to this much louder or quieter


class Condition(NamedTuple):
    name: str
    leak_db: float
    gain_db: float = 0  # of the first channel
    is_close: bool = False  # only the leak goes through the room, as with headsets
    is_removed: bool = True
    overlaps: bool = False  # both talk all the time


CONDITIONS = [
    Condition("20 dB down, not removed", -20, is_removed=False),
    Condition("20 dB down", -20),
    Condition("10 dB down", -10),
    Condition("10 dB down, headsets", -10, is_close=True),
    Condition("10 dB down, gains 12 dB apart", -10, gain_db=12),
    Condition("20 dB down, both at once", -20, overlaps=True),
]


def _rows(folder: Path, split: str) -> list[dict[str, str]]:
    with (folder / "manifest.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    return [
        row | {"file": str(folder / row["file"])}
        for row in rows
        if row.get("split", "test" if row.get("fold") == "1" else "train") == split
    ]


def _turns(files: list[str], rng: np.random.Generator) -> Iterator[Floats]:
    """One person's speech without its long pauses, cut into turns."""
    speech, clips = np.empty(0, np.float32), iter(np.resize(rng.permutation(files), 1_000))
    gain = 10 ** ((SPEECH_DB + rng.uniform(-LEVEL_SPREAD_DB, LEVEL_SPREAD_DB)) / 20)
    while True:
        size = int(rng.uniform(1, 6) * RATE_HZ)
        while len(speech) < size:
            clip = read(next(clips))
            parts = [clip[STEP_SAMPLES * a : STEP_SAMPLES * b] for a, b in stretches(analyse(clip))]
            speech = np.concatenate([speech, *parts])
        turn, speech = speech[:size], speech[size:]
        yield turn * gain / turn.std()


def conversation(people: list[list[str]], rng: np.random.Generator) -> Floats:
    """(samples, 2), with exact zeros wherever a person is not in their turn."""
    turns, parts = [_turns(files, rng) for files in people], []
    for number in range(TURNS):
        turn = next(turns[number % 2])
        part = np.zeros((len(turn) + int(rng.uniform(0.1, 0.8) * RATE_HZ), 2), np.float32)
        part[: len(turn), number % 2] = turn
        parts.append(part)
    return np.concatenate(parts)


def _live(frames: Frames) -> tuple[list[Prediction], dict[float, float]]:
    stream = Stream("channel", load_all(["emotion"]))
    messages = stream.push(frames, 0) + stream.flush()
    pitches_hz = {m.end_s: m.pitch_hz for m in messages if isinstance(m, Prosody) and m.pitch_hz}
    predictions = [message for message in messages if isinstance(message, Prediction)]
    return predictions, pitches_hz


def measure(
    dry: Floats, room: Floats, condition: Condition, rng: np.random.Generator
) -> Iterator[tuple[int, int, int, float]]:
    """For each channel: predictions in its own turns, in all, and when clean; the pitch's error."""
    if condition.overlaps:
        own = [column[column != 0] for column in dry.T]
        dry = np.stack([each[: min(map(len, own))] for each in own], axis=1)
    wet = fftconvolve(dry, room[:, None], axes=0)[: len(dry)]
    wet *= dry.std(axis=0) / wet.std(axis=0)
    clean = (dry if condition.is_close else wet) + rng.normal(0, 10 ** (NOISE_DB / 20), dry.shape)
    gains = 10 ** (np.array([condition.gain_db, 0]) / 20)
    mixed = (gains * (clean + 10 ** (condition.leak_db / 20) * wet[:, ::-1])).astype(np.float32)
    channels = ChannelAnalyser(2).push(mixed) if condition.is_removed else map(analyse, mixed.T)
    is_talking: NDArray[np.bool_] = dry[::STEP_SAMPLES] != 0
    for channel, frames in enumerate(channels):
        found, pitch_hz = _live(frames)
        expected, clean_hz = _live(analyse((gains * clean)[:, channel].astype(np.float32)))
        spans = [(round(m.start_s * FRAMES_PER_S), round(m.end_s * FRAMES_PER_S)) for m in found]
        talk = [is_talking[start:stop].sum(axis=0) for start, stop in spans]
        in_turn = sum(condition.overlaps or each[channel] > each[1 - channel] for each in talk)
        errors = [
            abs(pitch_hz[end_s] / clean_hz[end_s] - 1) for end_s in pitch_hz.keys() & clean_hz
        ]
        yield in_turn, len(found), len(expected), float(np.median(errors))


@threadpool_limits.wrap(limits=1)
def main(corpora: Path, split: str = "test", pairs: int = 12, seed: int = 0) -> None:
    """Print a row for each condition, over PAIRS conversations of about 40 s."""
    rng = np.random.default_rng(seed)
    rooms = [row["file"] for row in _rows(corpora / "rooms", split)]
    results: defaultdict[str, list[tuple[float, ...]]] = defaultdict(list)
    for number in range(pairs):
        files = defaultdict(list)
        for row in _rows(corpora / ("librispeech", "crema-d", "speechocean")[number % 3], split):
            files[row["speaker"]].append(row["file"])
        dry = conversation([files[s] for s in rng.choice(sorted(files), 2, replace=False)], rng)
        room = read(rng.choice(rooms))
        for condition in CONDITIONS:
            results[condition.name] += measure(dry, room[np.abs(room).argmax() :], condition, rng)
    print(f"{'crosstalk':<32}predictions  in own turns  coverage  pitch error: median  worst")
    for name, rows in results.items():
        in_turn, found, expected, errors = np.array(rows).T
        shares = f"{in_turn.sum() / found.sum():14.1%}{found.sum() / expected.sum():10.1%}"
        print(f"{name:<32}{found.sum():11.0f}{shares}{np.median(errors):21.1%}{errors.max():7.1%}")


if __name__ == "__main__":
    typer.run(main)
