"""The feature space of a model, and the k-means states that divide it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from streamload.features.frame_features import FEATURES, frame_features
from streamload.frontend.frames import Floats, Frames

FARTHEST = 6  # in deviations: one wild frame must not decide a window

Indices = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Space:
    """Named features, and how they are standardised."""

    names: tuple[str, ...]
    centre: Floats
    spread: Floats

    @cached_property
    def _rows(self) -> Indices:
        return np.array([FEATURES.index(name) for name in self.names])

    def standardise(self, features: Floats) -> Floats:
        """(FEATURES, frames) to (names, frames)."""
        scaled = (features[self._rows] - self.centre[:, None]) / self.spread[:, None]
        return scaled.clip(-FARTHEST, FARTHEST, out=scaled)

    def features(self, context: Frames) -> Floats:
        return self.standardise(frame_features(context))


def nearest(centroids: Floats, means: Floats) -> Indices:
    """The state of each window, from its mean features (..., features)."""
    return np.square(means[..., None, :] - centroids).sum(axis=-1).argmin(axis=-1)
