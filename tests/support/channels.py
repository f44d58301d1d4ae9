"""Two people on two channels."""

import numpy as np
import soxr

from streamload.frontend.analyser import analyse
from streamload.pipeline.gate import stretches

TURN_S = 3


def two_people(speech, turns=2, leak_db=-20, at_once=False):
    """(samples, 2): the first speaks in the even turns, and a higher voice in the odd ones."""
    longest = max(stretches(analyse(speech)), key=lambda stretch: stretch.size)
    talk = speech[160 * (longest.start + 15) : 160 * (longest.stop - 15)]
    voices = talk, soxr.resample(talk, 16_000, 12_000)[8_000:]
    clean = np.stack([np.resize(voice, turns * TURN_S * 16_000) for voice in voices], axis=1)
    if not at_once:
        time_s = np.arange(len(clean))[:, None] / 16_000
        clean *= (time_s // TURN_S % 2 == [0, 1]) & (time_s % TURN_S < TURN_S - 0.3)
    noise = np.random.default_rng(0).normal(0, 3e-4, clean.shape)
    leak = 10 ** (leak_db / 20) * np.roll(clean[:, ::-1], 50, axis=0)
    return (clean + leak + noise).astype(np.float32)


def turns_of(messages):
    """The turn, from 0, in which the middle of each message's span lies."""
    return {int((message.start_s + message.end_s) / 2 // TURN_S) for message in messages}
