"""The frame features that method A chooses from.

Each looks back at most `HISTORY_FRAMES`, so a frame has the same features in every window.
Trained models refer to features by name: add new ones freely, but never redefine one.
"""

import numpy as np

from streamload.features.window import HISTORY_FRAMES
from streamload.frontend.blocks import blocks
from streamload.frontend.frames import Floats, Frames

CLASSIC = 13
MFCCS = tuple(f"mfcc_{index}" for index in range(CLASSIC))
FEATURES = (
    *MFCCS,
    *(f"delta_{index}" for index in range(CLASSIC)),
    *("pitch", "delta_pitch", "voicing", "energy", "energy_range", "flux", "ripple"),
)
POOL = FEATURES[1:]  # all that are independent of the microphone's gain

DELTA_FRAMES = 4
HOLD_FRAMES = HISTORY_FRAMES - DELTA_FRAMES
RESTING_PITCH_HZ = 150  # stands in once the last voiced frame is out of reach
LARGEST_GLIDE_ST = 3  # anything steeper is a new syllable or an octave error
DEEPEST_DB = 60  # digital silence is no quieter than a quiet room


def frame_features(context: Frames) -> Floats:
    """(FEATURES, frames) for the frames that follow the first `HISTORY_FRAMES` of `context`."""
    frames, recent = context[HISTORY_FRAMES:], context[HISTORY_FRAMES - DELTA_FRAMES :]
    mfcc = np.ascontiguousarray(recent["mfcc"][:, :CLASSIC].T)
    deltas = 0.2 * (mfcc[:, 4:] - mfcc[:, :-4]) + 0.1 * (mfcc[:, 3:-1] - mfcc[:, 1:-3])
    pitch_st = _held_pitch_st(context["pitch_hz"])[-len(recent) :]
    glide_st = pitch_st[DELTA_FRAMES:] - pitch_st[:-DELTA_FRAMES]
    levels_db = blocks(context["level_db"], HISTORY_FRAMES + 1, 1)
    peak_db = levels_db.max(axis=1)
    others = [
        pitch_st[DELTA_FRAMES:],
        glide_st.clip(-LARGEST_GLIDE_ST, LARGEST_GLIDE_ST),
        frames["voicing"],
        np.maximum(frames["level_db"] - peak_db, -DEEPEST_DB),
        np.minimum(peak_db - levels_db.min(axis=1), DEEPEST_DB),
        _log_power(deltas[1:].T),
        _log_power(frames["mfcc"][:, CLASSIC:]),
    ]
    return np.concatenate((mfcc[:, DELTA_FRAMES:], deltas, others))


def _held_pitch_st(pitch_hz: Floats) -> Floats:
    """Semitones from the resting pitch, held through unvoiced frames."""
    position = np.arange(len(pitch_hz))
    last_voiced = np.maximum.accumulate(position * (pitch_hz > 0))
    held_hz = pitch_hz[last_voiced] * (position - last_voiced <= HOLD_FRAMES)
    return 12 * np.log2(np.where(held_hz > 0, held_hz / RESTING_PITCH_HZ, 1))


def _log_power(rows: Floats) -> Floats:
    return np.log1p(np.einsum("ij,ij->i", rows, rows))
