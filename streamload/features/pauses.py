"""Pauses: finding them in frames, and their statistics however they were found."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import FRAMES_PER_S, Floats, Frames

PAUSE_MEASURES = (
    "pause_ratio",
    "pauses_per_min",
    "pause_mean_s",
    "pause_sd_s",
    "pause_max_s",
    "run_mean_s",
    "run_sd_s",
    "run_max_s",
)

SHORTEST_PAUSE_S = 0.185  # so that 200 ms counts however it falls on the frames
OVERLAP_FRAMES = 2  # frames overlap, so this many at a pause's edges still hold speech

# A frame is quiet if it is far below the loud ones, or close to the noise and well below them.
FAR_BELOW_DB, WELL_BELOW_DB, ABOVE_NOISE_DB = 25, 12, 5
SPEECH_AT = 0.3
DETECTOR_LAG_FRAMES = 8

Run = tuple[float, float]
"""Start and end, in seconds."""


def spoken(frames: Frames) -> NDArray[np.bool]:
    """Which frames hold speech. A breath is audible but is not speech, so it is part of a pause."""
    level_db = frames["level_db"]
    noise_db, loud_db = percentiles(level_db, 5, 95)
    quiet_db = max(loud_db - FAR_BELOW_DB, min(noise_db + ABOVE_NOISE_DB, loud_db - WELL_BELOW_DB))
    detected = frames["speech"] >= SPEECH_AT
    detected[:-DETECTOR_LAG_FRAMES] |= detected[DETECTOR_LAG_FRAMES:]
    # The detector misses a held vowel. A pitch well below the loud frames may be music.
    is_vowel = (frames["pitch_hz"] > 0) & (level_db > loud_db - WELL_BELOW_DB)
    return (detected | is_vowel) & (level_db > quiet_db)


def percentiles(values: Floats, *percents: int) -> list[float]:
    """By nearest rank, many times faster than `np.percentile` on a window's worth of values."""
    ranked = np.sort(values)
    return [ranked.item(len(ranked) * percent // 100) for percent in percents]


def speech_runs(is_spoken: NDArray[np.bool]) -> list[Run]:
    """The speech between pauses, in seconds from the first frame."""
    padded = np.zeros(len(is_spoken) + 2, np.bool)
    padded[1:-1] = is_spoken
    edges = np.flatnonzero(padded[1:] != padded[:-1]).tolist()
    return without_short_gaps(
        [
            ((first + OVERLAP_FRAMES) / FRAMES_PER_S, stop / FRAMES_PER_S)
            for first, stop in zip(edges[::2], edges[1::2], strict=True)
            if stop - first > OVERLAP_FRAMES
        ]
    )


def without_short_gaps(sounds: Sequence[Run]) -> list[Run]:
    """Join sounds that less than a pause keeps apart, such as the closure before a 't'."""
    runs: list[Run] = []
    for start_s, end_s in sounds:
        if runs and start_s - runs[-1][1] < SHORTEST_PAUSE_S:
            start_s = runs.pop()[0]
        runs.append((start_s, end_s))
    return runs


def pause_measures(runs: Sequence[Run]) -> dict[str, float]:
    """`PAUSE_MEASURES` of one or more runs. Silence before the first or after the last is none."""
    span_s = runs[-1][1] - runs[0][0]
    pauses_s = [after[0] - before[1] for before, after in pairwise(runs)]
    values = (
        sum(pauses_s) / span_s,
        60 * len(pauses_s) / span_s,
        *_mean_sd_max(pauses_s or [0.0]),
        *_mean_sd_max([end_s - start_s for start_s, end_s in runs]),
    )
    return dict(zip(PAUSE_MEASURES, values, strict=True))


def _mean_sd_max(lengths: list[float]) -> tuple[float, float, float]:
    mean = sum(lengths) / len(lengths)
    variance = sum((length - mean) ** 2 for length in lengths) / len(lengths)
    return mean, math.sqrt(variance), max(lengths)
