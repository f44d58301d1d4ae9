"""Prosody statistics of a span of frames. They are published, and they feed method B."""

import math

import numpy as np

from streamload.features.pauses import (
    PAUSE_MEASURES,
    pause_measures,
    percentiles,
    speech_runs,
    spoken,
)
from streamload.features.syllables import count_syllables
from streamload.frontend.frames import Floats, Frames

MEASURES = (
    "pitch_hz",
    "pitch_range_st",
    "voiced_ratio",
    "loudness_db",
    "loudness_range_db",
    "syllables_per_s",
    "articulation_per_s",
    *PAUSE_MEASURES,
)
MODEL_MEASURES = tuple(name for name in MEASURES if name != "loudness_db")
"""Those that do not depend on the microphone's gain."""

FEWEST_SPOKEN_FRAMES = 20
FEWEST_VOICED_FRAMES = 5


def measure(frames: Frames) -> dict[str, float]:
    """Every one of `MEASURES`, NaN where it cannot be measured."""
    measures = dict.fromkeys(MEASURES, math.nan)
    if len(frames) < FEWEST_SPOKEN_FRAMES:
        return measures
    is_spoken = spoken(frames)
    runs = speech_runs(is_spoken)
    if not runs or np.count_nonzero(is_spoken) < FEWEST_SPOKEN_FRAMES:
        return measures

    measures |= pause_measures(runs)
    measures |= _pitch(frames["pitch_hz"][is_spoken])
    soft_db, median_db, loud_db = percentiles(frames["level_db"][is_spoken], 10, 50, 90)
    measures |= {"loudness_db": median_db, "loudness_range_db": loud_db - soft_db}
    # Syllables are found by their voicing, so a whisper has no rate.
    if syllables := count_syllables(frames, is_spoken):
        measures["syllables_per_s"] = rate = syllables / (runs[-1][1] - runs[0][0])
        measures["articulation_per_s"] = rate / (1 - measures["pause_ratio"])
    return measures


def semitones(higher_hz: float, lower_hz: float) -> float:
    return 12 * math.log2(higher_hz / lower_hz)


def _pitch(pitch_hz: Floats) -> dict[str, float]:
    voiced_hz = pitch_hz[pitch_hz > 0]
    measures = {"voiced_ratio": len(voiced_hz) / len(pitch_hz)}
    if len(voiced_hz) >= FEWEST_VOICED_FRAMES:
        low_hz, median_hz, high_hz = percentiles(voiced_hz, 10, 50, 90)
        measures |= {"pitch_hz": median_hz, "pitch_range_st": semitones(high_hz, low_hz)}
    return measures
