"""The training windows as flat arrays, one entry a window."""

from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from streamload.corpora import KnownSpeakers
from streamload.features.window import Window
from streamload.frontend.frames import Floats
from streamload_tools.extraction.clips import Heard
from streamload_tools.extraction.examples import Examples

Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Windows:
    features: Floats
    labels: Indices
    clips: Indices  # the row of the data set; ordinary speech is numbered on from there
    groups: NDArray[np.str_]
    sizes: Indices  # in frames
    is_tile: Mask  # else a live window
    is_plain: Mask  # else from an altered copy
    is_ordinary: Mask  # unlabelled, and taken to be at rest
    is_familiar: Mask  # the encoder was tuned on this voice
    takes: NDArray[np.object_]  # the `Heard` that it came from
    places: Indices  # and which of its spans

    @classmethod
    def of(cls, examples: Examples, labels: list[str], resting_label: str | None) -> "Windows":
        familiar = KnownSpeakers(examples.encoder.speakers if examples.encoder else ())
        labelled, groups = len(examples.heard), examples.groups
        entries = []
        for clip, takes in enumerate([*examples.heard, *examples.ordinary]):
            row, is_ordinary = takes[0].take.row, clip >= labelled
            label = labels.index(str(resting_label if is_ordinary else row.label))
            group, is_familiar = row.voice if is_ordinary else groups[clip], row in familiar
            entries += [
                (
                    heard.features[place],
                    label,
                    clip,
                    group,
                    heard.spans[place].size if heard.spans else 1,
                    place < heard.tiles,
                    heard.take.copy == 0,
                    is_ordinary,
                    is_familiar,
                    heard,
                    place,
                )
                for heard in takes
                for place in range(len(heard.features))
            ]
        return cls(*map(np.array, zip(*entries, strict=True)))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: Indices | Mask) -> "Windows":
        return Windows(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def is_verdict(self) -> Mask:
        """The windows that make up a labelled clip's one result."""
        return self.is_tile & self.is_plain & ~self.is_ordinary

    def sample(self, among: Mask, most: int, seed: int) -> Mask:
        """At most `most` of the windows in `among`."""
        chosen = np.zeros(len(self), bool)
        chosen[np.random.default_rng(seed).permutation(np.flatnonzero(among))[:most]] = True
        return chosen

    def with_frames(self) -> list[Window]:
        """Each window with its frames, read back from the cache."""
        windows_of = lru_cache(1)(Heard.windows)
        return [windows_of(take)[i] for take, i in zip(self.takes, self.places, strict=True)]

    def by_clip(self, values: Floats) -> tuple["Windows", Floats]:
        """Pool `values` as a file's result does. Also return one window of each clip."""
        verdicts = self[self.is_verdict]
        _, first = np.unique(verdicts.clips, return_index=True)
        sizes = verdicts.sizes.reshape(-1, *[1] * (values.ndim - 1)).astype(np.float32)
        pooled = np.add.reduceat(values[self.is_verdict] * sizes, first)
        return verdicts[first], (pooled / np.add.reduceat(sizes, first)).astype(values.dtype)
