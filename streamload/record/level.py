"""Whether a microphone is set well enough to record from."""

import numpy as np

from streamload.features.pauses import percentiles
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import Floats, seconds
from streamload.pipeline.gate import stretches

FULL_SCALE = 0.99
MOST_CLIPPED = 0.001  # of the samples
QUIETEST_DB = -45  # of the loud frames
LEAST_ABOVE_NOISE_DB = 15
LEAST_SPEECH = 0.25  # of the time


def missing_speech(samples: Floats) -> str | None:
    """Why there is too little speech to use, or None if there is enough."""
    if not samples.any():
        return "The microphone gives no sound: is it muted, or is this program denied access?"
    frames = analyse(samples)
    heard = sum(stretch.size for stretch in stretches(frames))
    if heard < LEAST_SPEECH * len(frames):
        return f"Only {seconds(heard):.0f} s of speech was heard: is this the right microphone?"
    return None


def level_fault(samples: Floats) -> str | None:
    """What to change about the level, or None if it is good."""
    noise_db, loud_db = percentiles(analyse(samples)["level_db"], 5, 95)
    if np.mean(np.abs(samples) >= FULL_SCALE) > MOST_CLIPPED:
        return "The sound is clipped: turn the microphone down, or move back."
    if loud_db < QUIETEST_DB:
        return f"The voice is faint ({loud_db:.0f} dB): turn the microphone up, or move closer."
    if loud_db - noise_db < LEAST_ABOVE_NOISE_DB:
        return "The room is nearly as loud as the voice: move closer, or find a quieter place."
    return None
