"""Prosody statistics of a span of frames."""

import numpy as np

from streamload.frontend.frames import Frames

MEASURES = ("pitch_hz", "loudness_db")
MODEL_MEASURES = ("pitch_hz",)  # those that do not depend on the microphone's gain


def measure(frames: Frames) -> dict[str, float]:
    """Every one of `MEASURES`, NaN where it cannot be measured."""
    voiced = frames["pitch_hz"][frames["pitch_hz"] > 0]
    return {
        "pitch_hz": float(np.median(voiced)) if len(voiced) else np.nan,
        "loudness_db": float(frames["level_db"].mean()),
    }
