"""Training GMM-HMMs with hmmlearn, and moving their parameters to and from its classes."""

import logging
from collections.abc import Sequence
from functools import partial

import numpy as np
from hmmlearn.hmm import GMMHMM
from numpy.typing import NDArray

from streamload import parallel
from streamload.frontend.frames import Floats
from streamload.models.method_a.hmm import GAUSSIANS, HIDDEN, Hmms
from streamload.models.method_a.states import Indices
from streamload_tools.method_a import baum_welch

ITERATIONS = 10
# Without priors, hmmlearn's variances collapse on repeated values and then turn to NaN.
PRIORS = {
    "covars_prior": -1,
    "covars_weight": 0.05,
    "means_weight": 0.01,
    "weights_prior": 2,
    "transmat_prior": 2,
}
PARAMETERS = ("startprob_", "transmat_", "weights_", "means_", "covars_")  # in `Hmms`'s order

# It takes any fall in likelihood for a fault, but under priors a small one is normal.
logging.getLogger("hmmlearn.base").addFilter(lambda record: "not converging" not in record.msg)


class _Floored(GMMHMM):
    """Starts from the parameters that it is given, and keeps them where the scorer is exact."""

    startprob_: NDArray
    transmat_: NDArray
    covars_: NDArray

    def _init(self, frames: Floats, lengths: Sequence[int]) -> None:
        """hmmlearn would run k-means 60 times here, even with nothing to initialise."""
        self.n_features = frames.shape[1]

    def _do_mstep(self, stats: dict) -> None:
        super()._do_mstep(stats)
        self.startprob_ = baum_welch.shares(self.startprob_)
        self.transmat_ = baum_welch.shares(self.transmat_)
        self.covars_ = np.maximum(self.covars_, baum_welch.VARIANCE_FLOOR)  # `min_covar` does not


def train(subsets: Indices, by_class: Sequence[Sequence[Floats]]) -> Hmms:
    """Of shape (subsets, classes), from each class's sequences (features, frames)."""
    description = f"Training HMMs on {subsets.shape[1]} of {len(by_class[0][0])} features"
    trained = parallel.run(partial(_train_subset, by_class), subsets, description)
    return Hmms(*map(np.stack, zip(*trained, strict=True)))


def as_hmmlearn(hmms: Hmms, index: tuple[int, ...], kind: type[GMMHMM] = GMMHMM) -> GMMHMM:
    hmm = kind(HIDDEN, GAUSSIANS, init_params="")
    for name, part in zip(PARAMETERS, hmms, strict=True):
        setattr(hmm, name, part[index].astype(float))
    return hmm


def _train_subset(by_class: Sequence[Sequence[Floats]], subset: Indices) -> Hmms:
    """The classes share one start, so that they differ only where their data do."""
    chosen = [[own[subset] for own in sequences] for sequences in by_class]
    frames = np.hstack([own for sequences in chosen for own in sequences])
    start = baum_welch.initial(frames[None])
    fitted = [_fit(start, sequences) for sequences in chosen]
    return Hmms(
        *(np.array([getattr(hmm, name) for hmm in fitted], np.float32) for name in PARAMETERS)
    )


def _fit(start: Hmms, sequences: Sequence[Floats]) -> GMMHMM:
    hmm = as_hmmlearn(start, (0,), _Floored).set_params(n_iter=ITERATIONS, **PRIORS)
    return hmm.fit(np.hstack(sequences, dtype=float).T, [own.shape[1] for own in sequences])
