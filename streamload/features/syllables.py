"""Syllables, counted as voiced peaks in the level of the bands that carry vowels.

A peak counts by the depth of the dips beside it and never by its length, so the count does not
favour any one tempo.
"""

import math

import numpy as np
from numpy.typing import NDArray

from streamload.features.pauses import percentiles
from streamload.frontend.frames import Floats, Frames
from streamload.frontend.spectrum import DCT

RANGE_DB = 20  # peaks further below the loud frames are noise or reverberation
SMALLEST_DIP_DB = 2.5
VOICING_REACH_FRAMES = 3

_DB_PER_NEPER = 20 / math.log(10)
_ENVELOPE_MFCCS = 32
# From those MFCCs to the log amplitudes of 18 wide bands, from about 0.25 to 3.7 kHz.
_VOWEL_BANDS = DCT[6:60, :_ENVELOPE_MFCCS].reshape(18, 3, -1).mean(axis=1) / _DB_PER_NEPER
_SMOOTHING = np.array([1, 4, 1], np.float32) / 6
_NEARBY = np.arange(-VOICING_REACH_FRAMES, VOICING_REACH_FRAMES + 1)


def vowel_level_db(frames: Frames) -> Floats:
    """The level within the telephone band, where a hum or a bass line has little of its power."""
    amplitudes = np.exp(_VOWEL_BANDS @ frames["mfcc"][:, :_ENVELOPE_MFCCS].T)
    return _DB_PER_NEPER * np.log(amplitudes.sum(axis=0))


def count_syllables(frames: Frames, is_spoken: NDArray[np.bool], vowel_db: Floats) -> int:
    (loud_db,) = percentiles(vowel_db, 95)
    raised_db = np.maximum(vowel_db - (loud_db - RANGE_DB), 0)
    peaks = _peaks(np.convolve(raised_db, _SMOOTHING, "same"))
    around = np.minimum(np.abs(peaks[is_spoken[peaks], None] + _NEARBY), len(frames) - 1)
    return int(np.count_nonzero(frames["pitch_hz"][around].any(axis=1)))


def _peaks(raised_db: Floats) -> NDArray[np.intp]:
    """The frames that stand `SMALLEST_DIP_DB` above a dip on each side. Beyond the ends is 0 dB."""
    is_rising = raised_db[1:] > raised_db[:-1]
    turns = np.flatnonzero(is_rising[1:] != is_rising[:-1]) + 1
    peaks: list[int] = []
    in_peak, extreme_db = False, 0.0
    for frame, level_db in zip(turns.tolist(), raised_db[turns].tolist(), strict=True):
        if in_peak and level_db > extreme_db:
            peaks[-1], extreme_db = frame, level_db
        elif level_db >= extreme_db + SMALLEST_DIP_DB:
            peaks.append(frame)
            in_peak, extreme_db = True, level_db
        elif level_db <= extreme_db - in_peak * SMALLEST_DIP_DB:
            in_peak, extreme_db = False, level_db
    return np.array(peaks, np.intp)
