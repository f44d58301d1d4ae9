"""A bounded sample of the training windows, cut into sequences of one length."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from streamload.features.frame_features import FEATURES, frame_features
from streamload.features.window import Window
from streamload.frontend.frames import Floats
from streamload.models.method_a.states import Indices, Space
from streamload.pipeline.live_windows import SHORTEST_FRAMES

SEQUENCE_FRAMES = SHORTEST_FRAMES
SPACE_WINDOWS = 500
LEAST_SPREAD = 1e-2  # a constant feature stays near zero

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Sample:
    sequences: Floats  # (sequences, features, frames)
    owners: Indices  # each sequence's window, in rising order
    means: Floats  # (windows, features)
    labels: Indices
    groups: Indices
    classes: int

    @classmethod
    def of(
        cls,
        space: Space,
        windows: Sequence[Window],
        labels: NDArray,
        groups: NDArray,
        most: int,
    ) -> "Sample":
        """About `most` windows at most, in equal numbers from the classes that have enough."""
        labels = np.asarray(labels)
        classes = int(labels.max()) + 1
        members = [np.flatnonzero(labels == label) for label in range(classes)]
        kept = np.concatenate([evenly(each, max(2, most // classes)) for each in members])
        clips = [[windows[index]] for index in kept]
        return cls.of_clips(space, clips, labels[kept], np.asarray(groups)[kept])

    @classmethod
    def of_clips(
        cls, space: Space, clips: Sequence[Sequence[Window]], labels: Indices, groups: NDArray
    ) -> "Sample":
        """All of `clips`, the windows of each joined into one."""
        sequences, means = [], []
        for clip in clips:
            features = np.hstack([space.features(window.context) for window in clip])
            sequences.append(_cut(features))
            means.append(features.mean(axis=1))
        return cls(
            np.concatenate(sequences),
            np.repeat(np.arange(len(clips)), [len(each) for each in sequences]),
            np.array(means),
            labels,
            np.unique(groups, return_inverse=True)[1],
            int(labels.max()) + 1,
        )

    def where(self, chosen: Mask) -> "Sample":
        own = chosen[self.owners]
        return Sample(
            self.sequences[own],
            (np.cumsum(chosen) - 1)[self.owners[own]],
            self.means[chosen],
            self.labels[chosen],
            self.groups[chosen],
            self.classes,
        )

    def thinned(self, step: int) -> "Sample":
        return replace(self, sequences=np.ascontiguousarray(self.sequences[..., ::step]))

    def batch(self, subsets: Indices, chosen: Indices | slice) -> Floats:
        """The `chosen` sequences as `baum_welch` takes them, with a model for each subset."""
        return self.sequences[chosen].transpose(1, 2, 0)[subsets]

    def balance(self) -> NDArray[np.float64]:
        """A weight for each window that makes the classes count equally. They sum to one."""
        weights = 1 / np.bincount(self.labels)[self.labels]
        return weights / weights.sum()

    def folds(self, count: int) -> Indices:
        """Each window's fold. Groups stay whole, unless a class has only one."""
        fold = np.full(self.groups.max() + 1, -1)
        for label in range(self.classes):
            own = np.unique(self.groups[self.labels == label])
            for group in own[fold[own] < 0]:
                fold[group] = np.bincount(fold[own] + 1, minlength=count + 1)[1:].argmin()
        folds = fold[self.groups]
        for label in range(self.classes):
            own = np.flatnonzero(self.labels == label)
            if len(set(folds[own])) == 1:
                folds[own] = np.arange(len(own)) * min(count, len(own)) // len(own)
        return folds


def fit_space(names: Sequence[str], windows: Sequence[Window]) -> Space:
    chosen = evenly(np.arange(len(windows)), SPACE_WINDOWS)
    features = np.hstack([frame_features(windows[index].context) for index in chosen])
    own = features[[FEATURES.index(name) for name in names]]
    return Space(tuple(names), own.mean(axis=1), np.maximum(own.std(axis=1), LEAST_SPREAD))


def evenly(items: Indices, most: int) -> Indices:
    """Spread over the whole list. Golden-ratio steps cannot fall in with any period it has."""
    places = np.arange(len(items)) * (5**0.5 - 1) / 2 % 1
    return items[np.sort(places.argsort()[:most])]


def _cut(features: Floats) -> Floats:
    frames = features.shape[1]
    count = max(1, round(frames / SEQUENCE_FRAMES))
    starts = np.arange(count) * (frames - SEQUENCE_FRAMES) // max(1, count - 1)
    return np.array([features[:, start : start + SEQUENCE_FRAMES] for start in starts])
