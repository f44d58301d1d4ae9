"""Conversations whose turns are known, made from corpora of single speakers."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.signal import oaconvolve

from streamload import paths
from streamload.audio.files import read
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ, STEP_SAMPLES, Floats
from streamload_tools.extraction.augment import Rng
from streamload_tools.extraction.cache import cached, digest, file_digest

TURN_S = (1.0, 6.0)
RESTING = ("neutral", "calm")
LEVEL = 0.05  # of each speaker, so that loudness gives nobody away
HISS = 3e-4
NOBODY = -1
# Voice prints are learned from these corpora. One development speaker in so many is held out.
HELD_OUT_EVERY = {"crema-d": 4, "bangla": 3, "emodb": 2, "librispeech": 3, "speechocean": 4}


@dataclass(frozen=True)
class Clip:
    path: Path
    speaker: str
    emotion: str


def rows(corpus: Path, *, test: bool) -> list[dict[str, str]]:
    """The manifest's test rows, or those that development may use."""
    with (corpus / "manifest.csv").open(encoding="utf-8", newline="") as file:
        return [row for row in csv.DictReader(file) if _is_test(corpus.name, row) == test]


def _is_test(corpus: str, row: dict[str, str]) -> bool:
    if corpus in ("crema-d", "bangla"):
        return row["fold"] == "1"
    return corpus == "ravdess" or row.get("split") == "test"


def speakers(corpus: Path, *, test: bool) -> list[list[Clip]]:
    """Each speaker's clips."""
    clips = [
        Clip(corpus / row["file"], row["speaker"], row.get("emotion", "neutral"))
        for row in sorted(rows(corpus, test=test), key=lambda row: row["speaker"])
    ]
    return [list(own) for _, own in groupby(clips, key=lambda clip: clip.speaker)]


def held_out_speakers(corpus: Path) -> list[list[Clip]]:
    """The development speakers who show how far voice prints can be trusted."""
    return speakers(corpus, test=False)[:: HELD_OUT_EVERY.get(corpus.name, 1)]


def training_speakers(corpus: Path, *, everyone: bool) -> list[list[Clip]]:
    """Those whom voice prints are learned from: all development speakers, or those not held out."""
    held_out = [] if everyone else held_out_speakers(corpus)
    return [own for own in speakers(corpus, test=False) if own not in held_out]


def rooms(corpora: Path, *, test: bool) -> list[Floats]:
    """Impulse responses that begin with the direct sound, so that they delay nothing."""
    found = [read(corpora / "rooms" / row["file"]) for row in rows(corpora / "rooms", test=test)]
    return [room[max(0, int(np.abs(room).argmax()) - 16) :] for room in found]


def spoken(clip: Clip) -> Floats:
    """The clip without the silence at its ends."""

    def trimmed() -> Floats:
        samples = read(clip.path)
        speech = np.flatnonzero(analyse(samples)["speech"] >= 0.5)
        if not len(speech):
            return samples[:0]
        return samples[max(0, speech[0] - 5) * STEP_SAMPLES : speech[-1] * STEP_SAMPLES]

    return cached(paths.cache_dir(), digest("spoken", file_digest(clip.path)), trimmed)


def shuffled(clips: Sequence[Clip], rng: Rng) -> list[Clip]:
    return [clips[index] for index in rng.permutation(len(clips))]


def split_for_enrolment(clips: Sequence[Clip]) -> tuple[list[Clip], list[Clip]]:
    """The clips at rest, or a third if that is all or none of them, and the others."""
    resting = [clip for clip in clips if clip.emotion in RESTING]
    if len(resting) in (0, len(clips)):
        resting = list(clips[: len(clips) // 3])
    return resting, [clip for clip in clips if clip not in resting]


def talk(clips: Sequence[Clip], most_s: float) -> Floats:
    """The clips one after another, up to a length."""
    parts: list[Floats] = []
    for clip in clips:
        if sum(map(len, parts)) < most_s * RATE_HZ:
            parts.append(spoken(clip))
    samples = np.concatenate(parts)[: round(most_s * RATE_HZ)]
    return samples * (LEVEL / samples.std())


def recorded(samples: Floats, room: Floats | None, rng: Rng) -> Floats:
    """Through a room, if any, at the usual level and with a microphone's faint hiss."""
    heard = samples if room is None else oaconvolve(samples, room)[: len(samples)]
    return heard * (LEVEL / heard.std()) + HISS * rng.standard_normal(len(heard), np.float32)


def take_turns(
    talks: Sequence[Floats], rng: Rng, longest_gap_s: float
) -> tuple[Floats, NDArray[np.int_]]:
    """Turns until someone has no more to say. Returns a channel a person, and each frame's."""
    said, order = [0] * len(talks), list(rng.permutation(len(talks)))
    turns: list[tuple[int, Floats, int]] = []  # who, what, and the gap after it
    while True:
        size, gap = (_whole_frames(rng.uniform(*s)) for s in (TURN_S, (0, longest_gap_s)))
        others = [n for n in range(len(talks)) if not turns or n != turns[-1][0]] or [0]
        who = order.pop() if order else min(others, key=lambda n: said[n] * rng.uniform(0.5, 1))
        if said[who] + size > len(talks[who]):
            break
        turns.append((who, talks[who][said[who] : said[who] + size], gap))
        said[who] += size
    channels = np.zeros((len(talks), sum(len(turn) + gap for _, turn, gap in turns)), np.float32)
    truth, start = np.full(channels.shape[1] // STEP_SAMPLES, NOBODY), 0
    for who, turn, gap in turns:
        channels[who, start : start + len(turn)] = turn
        truth[start // STEP_SAMPLES : (start + len(turn)) // STEP_SAMPLES] = who
        start += len(turn) + gap
    return channels, truth


def _whole_frames(time_s: float) -> int:
    return round(time_s * RATE_HZ / STEP_SAMPLES) * STEP_SAMPLES
