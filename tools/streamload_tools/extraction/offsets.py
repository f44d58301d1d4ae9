"""What a voice and its microphone add to the features, whatever the class."""

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from streamload.models.method_a.states import Indices

PRIOR_ROWS = 2  # an offset is shrunk as if this many more rows had shown none
ROUNDS = 10


def voice_offsets(
    features: NDArray, classes: Indices, voices: Indices, is_labelled: NDArray[np.bool_]
) -> NDArray:
    """How far, on average, each voice's rows lie from their classes' means: (voices, features).

    Unlike a voice's own mean, this leaves someone who was only ever angry angry. Means and offsets
    are fitted in turn, since a class that one corpus lacks has the others' offsets in its mean.
    """
    by_class, by_voice = _averaging(classes, is_labelled), _averaging(voices, True, PRIOR_ROWS)
    offsets = np.zeros((voices.max() + 1, features.shape[1]))
    for _ in range(ROUNDS):
        means = by_class @ (features - offsets[voices])
        offsets = by_voice @ (features - means[classes])
    return offsets


def _averaging(groups: Indices, counts: NDArray[np.bool_] | bool, prior: int = 0) -> sparse.sparray:
    """The matrix (groups, rows) that averages each group's rows, of those that count."""
    weights = np.ones(len(groups)) * counts
    totals = np.maximum(np.bincount(groups, weights) + prior, 1)
    return sparse.csr_array((weights / totals[groups], (groups, np.arange(len(groups)))))
