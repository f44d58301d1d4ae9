"""A member: for each subset of one size, an HMM a class and the way to its probabilities."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Floats
from streamload.models.method_a.hmm import Hmms
from streamload.models.method_a.states import Indices


class Member(NamedTuple):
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
