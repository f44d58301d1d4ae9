"""How common the classes are taken to be, and the thresholds that go with that."""

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Floats
from streamload.models.method_a.states import Indices
from streamload.models.score import softmax
from streamload.models.stages import Prior

RESTING_SHARE = 0.77  # of the probability, on average, in everyday speech
# The share of single windows, altered ones included, that may get another label in the worst
# everyday corpus. Live, steadying and the caution of the first seconds remove over half of those.
FALSE_SHARE, RELATIVE_FALSE_SHARE = 0.08, 0.06
RESTING_THRESHOLD, LEAST_THRESHOLD = 0.45, 0.4
FEWEST_WINDOWS = 100  # a corpus with fewer says too little about its rarest twentieth
EVEN_WITHIN = 1.1
STEPS = 100


def own_prior(labels: Indices, thresholds: Floats) -> Prior | None:
    """The odds of the classes among the training clips, unless those are about even."""
    counts = np.bincount(labels)
    if counts.max() <= EVEN_WITHIN * counts.min():
        return None
    return Prior(np.log(counts / counts.mean()).astype(np.float32), thresholds)


def everyday_prior(
    logits: Floats, corpora: NDArray[np.str_], resting: int, *, is_relative: bool
) -> Prior:
    """From held-out windows of ordinary speech, in which each corpus counts equally.

    Every other class gets the same small share of that speech. So sadness, which plain voices
    resemble, is held back further than anger, which they do not.
    """
    _, corpus, sizes = np.unique(corpora, return_inverse=True, return_counts=True)
    classes = logits.shape[1]
    is_resting = np.arange(classes) == resting
    wanted = np.where(is_resting, RESTING_SHARE, (1 - RESTING_SHARE) / (classes - 1))
    log_odds = np.zeros(classes, np.float32)
    for _ in range(STEPS):
        log_odds += np.log(wanted / np.average(softmax(logits + log_odds), 0, 1 / sizes[corpus]))
    probabilities = softmax(logits + log_odds)
    alarms = probabilities.max(axis=1) * (probabilities.argmax(axis=1) != resting)
    groups = [alarms[corpus == each] for each in np.flatnonzero(sizes >= FEWEST_WINDOWS)]
    allowed = RELATIVE_FALSE_SHARE if is_relative else FALSE_SHARE
    least = max(np.quantile(own, 1 - allowed) for own in groups or [alarms])
    thresholds = np.where(is_resting, RESTING_THRESHOLD, max(least, LEAST_THRESHOLD))
    return Prior(log_odds - log_odds.mean(), thresholds.astype(np.float32))
