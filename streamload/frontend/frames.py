"""The frame: what capture knows about 25 ms of sound, every 10 ms."""

import numpy as np
from numpy.typing import NDArray

RATE_HZ = 16_000
FRAME_SAMPLES = 400
STEP_SAMPLES = 160
FRAMES_PER_S = RATE_HZ // STEP_SAMPLES
BANDS = 80

FRAME = np.dtype(
    [
        ("mfcc", "<f4", (BANDS,)),
        ("pitch_hz", "<f4"),  # 0 where unvoiced
        ("voicing", "<f4"),  # periodicity, 0 to 1
        ("level_db", "<f4"),  # mean square, relative to full scale
        ("speech", "<f4"),  # probability, 0 to 1; or OTHERS_SPEECH
    ]
)
OTHERS_SPEECH = -1.0  # with a person on each channel: there is none here, but on another

Floats = NDArray[np.float32]
Frames = NDArray[np.void]
"""A one-dimensional array of `FRAME`. Speech can be rebuilt from it, so guard it like audio."""


def no_frames() -> Frames:
    return np.empty(0, FRAME)


def seconds(frames: int) -> float:
    return frames / FRAMES_PER_S
