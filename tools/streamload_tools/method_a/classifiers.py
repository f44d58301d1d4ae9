"""An HMM for each class, for several feature subsets of one size at once."""

from typing import NamedTuple

import numpy as np

from streamload.frontend.frames import Floats
from streamload.models.method_a.hmm import Hmms
from streamload.models.method_a.states import Indices
from streamload_tools.method_a import baum_welch
from streamload_tools.method_a.sample import Sample, evenly


class Effort(NamedTuple):
    """Bounds on the cost of training one HMM."""

    sequences: int
    iterations: int


class ClassHmms:
    """Every class starts from one model of all classes, which is also its prior.

    The classes then differ only where their data do, and a rare class stays well defined.
    """

    def __init__(
        self, subsets: Indices, sample: Sample, effort: Effort, phase: float = 0.5
    ) -> None:
        self._subsets = subsets
        sequences = self._draw(sample, np.arange(len(sample.owners)), effort)
        start = baum_welch.initial(sequences, phase)
        self._shared = baum_welch.fit(start, sequences, start, effort.iterations)
        self._by_class = [self._shared] * sample.classes

    def learn(self, sample: Sample, effort: Effort) -> "ClassHmms":
        labels = sample.labels[sample.owners]
        for label in np.unique(labels):
            sequences = self._draw(sample, np.flatnonzero(labels == label), effort)
            self._by_class[label] = baum_welch.fit(
                self._by_class[label], sequences, self._shared, effort.iterations
            )
        return self

    @property
    def hmms(self) -> Hmms:
        """Of shape (subsets, classes)."""
        return Hmms(*(np.stack(part, axis=1) for part in zip(*self._by_class, strict=True)))

    def evidence(self, sample: Sample) -> Floats:
        return evidence(self.hmms, self._subsets, sample)

    def _draw(self, sample: Sample, among: Indices, effort: Effort) -> Floats:
        return sample.batch(self._subsets, evenly(among, effort.sequences))


def evidence(hmms: Hmms, subsets: Indices, sample: Sample) -> Floats:
    """Log-likelihood a frame, less its mean over the classes: (subsets, windows, classes)."""
    found = baum_welch.log_likelihoods(hmms, sample.batch(subsets, slice(None)))
    found -= found.mean(axis=1, keepdims=True)
    _, firsts, counts = np.unique(sample.owners, return_index=True, return_counts=True)
    frames = (counts * sample.sequences.shape[-1]).astype(np.float32)
    return (np.add.reduceat(found, firsts, axis=-1) / frames).mT
