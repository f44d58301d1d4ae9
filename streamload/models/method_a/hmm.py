"""Batches of hidden Markov models whose states emit mixtures of diagonal Gaussians."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Floats
from streamload.models.method_a.states import Indices

HIDDEN = 5
GAUSSIANS = 5
# With no transition rarer than this, 50 frames multiply out in float64 without rescaling.
RAREST_TRANSITION = 1e-5
FAINTEST = -50  # log density relative to a frame's best Gaussian; avoids slow subnormal floats


class Hmms(NamedTuple):
    """All arrays share their leading axes, which number the models."""

    start: Floats  # (..., HIDDEN)
    transitions: Floats  # (..., HIDDEN, HIDDEN), from row to column
    weights: Floats  # (..., HIDDEN, GAUSSIANS)
    means: Floats  # (..., HIDDEN, GAUSSIANS, features)
    variances: Floats  # (..., HIDDEN, GAUSSIANS, features)

    def coefficients(self) -> Floats:
        """(..., HIDDEN * GAUSSIANS, terms): each weighted log density is linear in `terms`."""
        linear = self.means / self.variances
        spread = (self.means * linear + np.log(2 * np.pi * self.variances)).sum(axis=-1)
        constant = np.log(self.weights) - 0.5 * spread
        stacked = np.concatenate((constant[..., None], linear, -0.5 / self.variances), axis=-1)
        return stacked.reshape(*stacked.shape[:-3], HIDDEN * GAUSSIANS, -1)


def terms(features: Floats) -> Floats:
    """(..., features, frames) to (..., 1 + 2 * features, frames): one, each value, each square."""
    return np.concatenate((np.ones_like(features[..., :1, :]), features, features**2), axis=-2)


def densities(log_densities: Floats) -> tuple[Floats, Floats]:
    """Exponentiate (..., HIDDEN * GAUSSIANS, frames) in place, relative to each frame's best.

    Returns (..., HIDDEN, GAUSSIANS, frames), and the logarithm of the best: (..., frames).
    """
    best = log_densities.max(axis=-2)
    log_densities -= best[..., None, :]
    np.exp(np.maximum(log_densities, FAINTEST, out=log_densities), out=log_densities)
    return log_densities.reshape(*best.shape[:-1], HIDDEN, GAUSSIANS, -1), best


class HmmMember(NamedTuple):
    subsets: Indices  # (subsets, size): positions in the model's feature names
    subset_of_state: Indices  # (states,)
    scale: Floats  # (subsets,): from log-likelihood a frame to logits
    offsets: Floats  # (subsets, classes), added to the logits
    score: Floats  # (subsets,): weight in the ensemble
    hmms: Hmms  # (subsets, classes)


def probabilities(evidence: NDArray, scale: NDArray, offsets: NDArray) -> NDArray:
    """From each class's log-likelihood a frame, (..., classes)."""
    logits = evidence * scale[..., None] + offsets
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)
