"""Prosody statistics of a span of frames. They are published, and they feed method B."""

import math

import numpy as np
from numpy.typing import NDArray

from streamload.features.pauses import (
    PAUSE_MEASURES,
    pause_measures,
    percentiles,
    speech_runs,
    spoken,
)
from streamload.features.syllables import count_syllables, vowel_level_db
from streamload.features.voice import below_nearby_peak_db, voice_pitch_hz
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
VOWEL_RANGE_DB = 11  # below the nearby peak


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
    soft_db, median_db, loud_db = percentiles(frames["level_db"][is_spoken], 10, 50, 90)
    measures |= {"loudness_db": median_db, "loudness_range_db": loud_db - soft_db}
    vowel_db = vowel_level_db(frames)
    measures |= _pitch(frames, is_spoken, vowel_db)
    # Syllables are found by their voicing, so a whisper has no rate.
    if measures["voiced_ratio"] and (syllables := count_syllables(frames, is_spoken, vowel_db)):
        measures["syllables_per_s"] = rate = syllables / (runs[-1][1] - runs[0][0])
        measures["articulation_per_s"] = rate / (1 - measures["pause_ratio"])
    return measures


def semitones(higher_hz: float, lower_hz: float) -> float:
    return 12 * math.log2(higher_hz / lower_hz)


def _pitch(frames: Frames, is_spoken: NDArray[np.bool], vowel_db: Floats) -> dict[str, float]:
    below_peak_db = below_nearby_peak_db(vowel_db)
    pitch_hz = voice_pitch_hz(frames, is_spoken, below_peak_db)
    is_voiced = pitch_hz > 0
    voiced_hz = pitch_hz[is_voiced]
    if len(voiced_hz) < FEWEST_VOICED_FRAMES:
        return {"voiced_ratio": 0.0}
    # The median is the vowels': a telephone or a background takes away the weak, low frames.
    vowels_hz = pitch_hz[is_voiced & (below_peak_db < VOWEL_RANGE_DB)]
    (median_hz,) = percentiles(vowels_hz if len(vowels_hz) else voiced_hz, 50)
    low_hz, high_hz = percentiles(voiced_hz, 10, 90)
    return {
        "pitch_hz": median_hz,
        "pitch_range_st": semitones(high_hz, low_hz),
        "voiced_ratio": len(voiced_hz) / int(np.count_nonzero(is_spoken)),
    }
