"""Learned judgements about voices: cues go in, and log-odds come out."""

from dataclasses import dataclass, fields
from functools import cache
from typing import NamedTuple

import numpy as np

from streamload.frontend.frames import Floats
from streamload.voices.prints import ENCODER_FILE, LOG_PITCH, PARTS, TILT, WIDTH, Means

JUDGES_FILE = ENCODER_FILE.with_name("speaker_judges.npz")
AMPLE_PIECES = 40  # beyond 10 s of each voice, more speech adds little


@dataclass(frozen=True)
class Judge:
    """A network with one hidden layer. Cues are clipped to the range that it learned from."""

    lowest: Floats
    highest: Floats
    weights: Floats  # (cues, hidden)
    biases: Floats
    output_weights: Floats
    output_bias: Floats

    def __call__(self, cues: Floats) -> Floats:
        within = np.minimum(np.maximum(cues, self.lowest), self.highest)
        return np.tanh(within @ self.weights + self.biases) @ self.output_weights + self.output_bias


class Judges(NamedTuple):
    apart: Judge  # that two voices of one recording are two people
    match: Judge  # that some speech is the person of an enrolment
    name: Judge  # that one piece is that person's, given the matches of all that is around it


@cache
def shipped_judges() -> Judges:
    with np.load(JUDGES_FILE) as stored:
        parts = (
            [stored[f"{name}.{part.name}"] for part in fields(Judge)] for name in Judges._fields
        )
        return Judges(*(Judge(*arrays) for arrays in parts))


def compared(these: Means, those: Means) -> Floats:
    """(these, those, cues): how far apart they lie, and how much speech there is to show it.

    Someone who raises their voice changes its pitch and its tilt together, and with them its sound.
    """
    first, second = (each.rows[:, :TILT].reshape(-1, PARTS, WIDTH) for each in (these, those))
    products = (first.swapaxes(0, 1) @ second.transpose(1, 2, 0)).transpose(1, 2, 0)
    own, other = np.square(first).sum(axis=2)[:, None], np.square(second).sum(axis=2)
    pitch, tilt = (these.rows[:, n, None] - those.rows[:, n] for n in (LOG_PITCH, TILT))
    noise = 1 / these.totals[:, None] + 1 / those.totals + 2 / AMPLE_PIECES
    return np.dstack(
        (
            np.log(np.maximum(own + other - 2 * products, 1e-3)),
            products / np.sqrt(own * other + 1e-9),
            np.log(noise),
            np.abs(pitch),
            tilt * np.sign(pitch),
        )
    )
