"""From log-likelihoods to probabilities, and to a weight in the ensemble."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from streamload.frontend.frames import Floats
from streamload.models.method_a.hmm import probabilities
from streamload_tools.method_a.sample import Sample

SCALE_RANGE = (0.05, 20.0)
SCALE_PENALTY = 0.05  # in windows; keeps a handful that are all right from meaning certainty
OFFSET_PENALTY = 2.0  # in groups: offsets from a few speakers mostly describe those speakers
LEAST_SCORE = 0.01


class Calibration(NamedTuple):
    scale: float
    offsets: NDArray
    score: float  # UAR above chance


def calibrate(evidence: Floats, held_out: Sample) -> Calibration:
    """Minimise the class-balanced log loss of `evidence` (windows, classes)."""
    truth, weights = np.eye(held_out.classes)[held_out.labels], held_out.balance()
    penalties = np.full(1 + held_out.classes, OFFSET_PENALTY / len(set(held_out.groups)) ** 2)
    penalties[0] = SCALE_PENALTY / len(truth)

    def loss(point: NDArray) -> tuple[float, NDArray]:
        found = probabilities(evidence, point[:1], point[1:])
        errors = weights[:, None] * (found - truth)
        gradient = np.array([(errors * evidence).sum(), *errors.sum(axis=0)])
        misfit = -weights @ np.log((found * truth).sum(axis=1) + 1e-300)
        return misfit + penalties @ point**2, gradient + 2 * penalties * point

    bounds = [SCALE_RANGE] + [(None, None)] * held_out.classes
    best = minimize(loss, np.eye(len(bounds))[0], jac=True, bounds=bounds).x
    right = probabilities(evidence, best[:1], best[1:]).argmax(axis=1) == held_out.labels
    return Calibration(best[0], best[1:], max(weights @ right - 1 / held_out.classes, LEAST_SCORE))
