"""The speaker's own pitch, told from what else the tracker finds periodic.

Wherever the voice is weak, the tracker follows a buzz, music, or the ringing of a formant (in a
whisper, or on the telephone). Those contours are short, faint or quiet, and jump away from the
voice. So the loud, clear contours are found first, and another counts only if it comes near them.
"""

import numpy as np
from numpy.typing import NDArray

from streamload.features.pauses import percentiles
from streamload.frontend.frames import Floats, Frames

LARGEST_GLIDE = 0.14  # in octaves a frame: a larger step starts a new contour
LOUD_RANGE_DB = 16  # frames further below the nearby peak could be the background

# A contour's evidence is the sum of its loud frames' periodicity, less what chance gives.
CHANCE_PER_HZ = 0.25 / 400  # noise through a formant looks periodic at short periods
CLEAR_EVIDENCE = 1  # about 30 ms of a plain vowel
OCTAVE_EVIDENCE = 4  # and this much more an octave from the usual pitch, growing as the square
LEAST_CLEAR_SHARE = 0.1  # of the spoken frames: a whisper has less
NEAR_OCTAVES = 0.38

_BLOCK_FRAMES = 25
_NEARBY_BLOCKS = np.arange(-2, 3)[:, None]


def below_nearby_peak_db(level_db: Floats) -> Floats:
    """Against the loudest frame within about 0.6 s, so that a shout hides no softer speech."""
    peaks_db = np.maximum.reduceat(level_db, np.arange(0, len(level_db), _BLOCK_FRAMES))
    nearby_db = peaks_db.take(np.arange(len(peaks_db)) + _NEARBY_BLOCKS, mode="clip").max(axis=0)
    return nearby_db.repeat(_BLOCK_FRAMES)[: len(level_db)] - level_db


def voice_pitch_hz(frames: Frames, is_spoken: NDArray[np.bool], below_peak_db: Floats) -> Floats:
    """Each frame's pitch, or 0 where it does not hold the speaker's voice."""
    voice_hz = np.zeros(len(frames), np.float32)
    voiced = np.flatnonzero(is_spoken & (frames["pitch_hz"] > 0))
    pitch_hz, is_loud = frames["pitch_hz"][voiced], below_peak_db[voiced] < LOUD_RANGE_DB
    octaves = np.log2(pitch_hz)
    starts = np.ones(len(voiced), np.bool)
    starts[1:] = (voiced[1:] - voiced[:-1] > 1) | (abs(octaves[1:] - octaves[:-1]) > LARGEST_GLIDE)
    contour = starts.cumsum()

    periodicity = is_loud * (frames["voicing"][voiced] - CHANCE_PER_HZ * pitch_hz)
    evidence = np.bincount(contour, periodicity)[contour]
    clear = octaves[evidence >= CLEAR_EVIDENCE]
    if len(clear) <= LEAST_CLEAR_SHARE * np.count_nonzero(is_spoken):
        return voice_hz

    (usual,) = percentiles(clear, 50)
    is_sure = evidence >= CLEAR_EVIDENCE + OCTAVE_EVIDENCE * (octaves - usual) ** 2
    expected = np.interp(voiced, voiced[is_sure], octaves[is_sure])
    comes_near = np.bincount(contour, abs(octaves - expected) < NEAR_OCTAVES)[contour] > 0
    # A loud frame is the speaker's even if its pitch is wrong, so it takes its neighbours'.
    voice_hz[voiced] = np.where(comes_near, pitch_hz, is_loud * np.exp2(expected))
    return voice_hz
