"""Syllables, counted as voiced bumps in the level of the bands that carry vowels."""

import numpy as np
from numpy.typing import NDArray

from streamload.features.pauses import percentiles
from streamload.frontend.frames import Floats, Frames
from streamload.frontend.spectrum import DCT

RANGE_DB = 20  # bumps further below the loud frames are noise or reverberation
SMALLEST_BUMP_DB = 0.2
VOICING_REACH_FRAMES = 3

_VOWEL_BANDS = DCT[4:60].mean(axis=0)  # MFCCs to the mean level from about 0.2 to 3.7 kHz
_NEARBY = np.arange(-VOICING_REACH_FRAMES, VOICING_REACH_FRAMES + 1)
_REACH_FRAMES = 12


def _gaussian(sd_frames: float) -> Floats:
    bell = np.exp(-0.5 * (np.arange(-_REACH_FRAMES, _REACH_FRAMES + 1) / sd_frames) ** 2)
    return (bell / bell.sum()).astype(np.float32)


_BUMP = _gaussian(2.5) - _gaussian(5)  # passes the rates at which syllables come


def count_syllables(frames: Frames, is_spoken: NDArray[np.bool]) -> int:
    level_db = frames["mfcc"] @ _VOWEL_BANDS
    (loud_db,) = percentiles(level_db, 95)
    raised_db = np.maximum(level_db - (loud_db - RANGE_DB), 0)
    bumps = np.convolve(raised_db, _BUMP)[_REACH_FRAMES - 1 : 1 - _REACH_FRAMES]
    before, at, after = bumps[:-2], bumps[1:-1], bumps[2:]
    peaks = np.flatnonzero((at > before) & (at >= after) & (at > SMALLEST_BUMP_DB) & is_spoken)
    around = np.minimum(np.abs(peaks[:, None] + _NEARBY), len(frames) - 1)
    return int(np.count_nonzero(frames["pitch_hz"][around].any(axis=1)))
