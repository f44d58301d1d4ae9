"""The frame features that method A chooses from.

Each looks back at most `HISTORY_FRAMES`, so a frame has the same features in every window.
Trained models refer to features by name: add new ones freely, but never redefine one.
"""

import numpy as np

from streamload.features.window import HISTORY_FRAMES
from streamload.frontend.blocks import blocks
from streamload.frontend.frames import BANDS, Floats, Frames
from streamload.frontend.spectrum import DCT

CLASSIC = 13
MFCCS = tuple(f"mfcc_{index}" for index in range(CLASSIC))
FEATURES = (
    *MFCCS,
    *(f"delta_{index}" for index in range(CLASSIC)),
    *("flux", "ripple", "flatness", "low_band"),
    *("pitch", "delta_pitch", "relative_pitch", "jitter", "voicing"),
    *("energy", "energy_range", "energy_rise"),
)
POOL = FEATURES[1:]  # all that are independent of the microphone's gain

DELTA_FRAMES = 4
RISE_FRAMES = 12  # about the onset of a syllable
HOLD_FRAMES = HISTORY_FRAMES - DELTA_FRAMES
RESTING_PITCH_HZ = 150  # stands in once the last voiced frame is out of reach
LARGEST_GLIDE_ST = 3  # anything steeper is a new syllable or an octave error
FINEST_JITTER_ST = 0.05
DEEPEST_DB = 60  # below the recent peak: digital silence is no quieter than a quiet room

_LOW_BAND = DCT[:6, 1:].mean(axis=0)  # the bands up to about 220 Hz, less the mean of all


def frame_features(context: Frames) -> Floats:
    """(FEATURES, frames) for the frames that follow the first `HISTORY_FRAMES` of `context`."""
    frames = context[HISTORY_FRAMES:]
    mfcc = np.ascontiguousarray(context["mfcc"][HISTORY_FRAMES - DELTA_FRAMES :, :CLASSIC].T)
    deltas = 0.2 * (mfcc[:, 4:] - mfcc[:, :-4]) + 0.1 * (mfcc[:, 3:-1] - mfcc[:, 1:-3])
    others = [
        _log_power(deltas[1:].T),
        _log_power(frames["mfcc"][:, CLASSIC:]),
        mfcc[0, DELTA_FRAMES:] / BANDS**0.5 - frames["level_db"],
        frames["mfcc"][:, 1:] @ _LOW_BAND,
        *_pitch_features(context["pitch_hz"]),
        frames["voicing"],
        *_energy_features(context["level_db"]),
    ]
    return np.concatenate((mfcc[:, DELTA_FRAMES:], deltas, others))


def _pitch_features(pitch_hz: Floats) -> list[Floats]:
    """In semitones. Through unvoiced frames the last pitch is held."""
    voiced = pitch_hz > 0
    semitones = 12 * np.log2(np.where(voiced, pitch_hz / RESTING_PITCH_HZ, 1))
    position = np.arange(len(pitch_hz))
    last_voiced = np.maximum.accumulate(position * voiced)
    held = (semitones[last_voiced] * (position - last_voiced <= HOLD_FRAMES))[HOLD_FRAMES:]
    now = held[DELTA_FRAMES:]
    voiced_count = _recent(voiced.astype(np.float32)).sum(axis=0)
    return [
        now,
        (now - held[:-DELTA_FRAMES]).clip(-LARGEST_GLIDE_ST, LARGEST_GLIDE_ST),
        now - _recent(semitones).sum(axis=0) / np.maximum(voiced_count, 1),
        np.log(np.abs(now - 2 * held[3:-1] + held[2:-2]) + FINEST_JITTER_ST),
    ]


def _energy_features(level_db: Floats) -> list[Floats]:
    recent_db = _recent(level_db)
    below_peak_db = np.maximum(recent_db - recent_db.max(axis=0), -DEEPEST_DB)
    now_db = below_peak_db[-1]
    return [
        now_db - below_peak_db.sum(axis=0) / len(below_peak_db),
        -below_peak_db.min(axis=0),
        now_db - below_peak_db[-1 - RISE_FRAMES],
    ]


def _recent(values: Floats) -> Floats:
    """A column for each frame: the `HISTORY_FRAMES` values before it, then its own."""
    return blocks(values, len(values) - HISTORY_FRAMES, 1)


def _log_power(rows: Floats) -> Floats:
    return np.log1p(np.einsum("ij,ij->i", rows, rows))
