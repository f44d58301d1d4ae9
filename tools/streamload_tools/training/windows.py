"""The training windows as flat arrays, one entry a window."""

from dataclasses import dataclass, fields
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from streamload.corpora import KnownSpeakers, Row
from streamload.features.window import Window
from streamload.frontend.frames import Floats
from streamload.models.method_a.states import Indices
from streamload_tools.extraction.clips import ClipFeatures
from streamload_tools.extraction.examples import Examples

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Windows:
    features: Floats
    labels: Indices  # all 0 where the rows have ratings instead
    clips: Indices  # the row of the data set; ordinary speech is numbered on from there
    groups: NDArray[np.str_]
    sizes: Indices  # in frames
    is_live: Mask  # else one of the windows of a file's result
    is_plain: Mask  # else from an altered copy
    is_ordinary: Mask  # unlabelled, and taken to be at rest
    is_familiar: Mask  # the encoder was tuned on this voice
    sources: NDArray[np.object_]  # the `ClipFeatures` that it came from
    places: Indices  # and which of its spans

    @classmethod
    def of(cls, examples: Examples, labels: list[str], resting_label: str | None) -> "Windows":
        familiar = KnownSpeakers(examples.encoder.speakers if examples.encoder else ())
        labelled, groups = len(examples.clips), examples.groups
        entries = []
        for number, copies in enumerate([*examples.clips, *examples.ordinary]):
            row, is_ordinary = copies[0].row, number >= labelled
            label = labels.index(str(resting_label if is_ordinary else row.label)) if labels else 0
            group, is_familiar = row.voice if is_ordinary else groups[number], row in familiar
            for clip in copies:
                for place, span in enumerate(clip.spans):
                    kinds = (
                        place >= clip.file_window_count,
                        clip is copies[0],
                        is_ordinary,
                        is_familiar,
                    )
                    entries.append(
                        (clip.features[place], label, number, group, span.size, *kinds, clip, place)
                    )
        return cls(*map(np.array, zip(*entries, strict=True)))

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, chosen: Indices | Mask) -> "Windows":
        return Windows(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @property
    def in_result(self) -> Mask:
        """The windows that make up a labelled clip's one result."""
        return ~self.is_live & self.is_plain & ~self.is_ordinary

    @property
    def rows(self) -> list[Row]:
        return [clip.row for clip in self.sources]

    def of_rows(self, attribute: str) -> NDArray[np.str_]:
        """Each window's `corpus` or `person`; empty where its row has none."""
        return np.array([getattr(row, attribute) or "" for row in self.rows])

    def sample(self, among: Mask, most: int, seed: int) -> Mask:
        """At most `most` of the windows in `among`."""
        chosen = np.zeros(len(self), bool)
        chosen[np.random.default_rng(seed).permutation(np.flatnonzero(among))[:most]] = True
        return chosen

    def with_frames(self) -> list[Window]:
        windows_of = lru_cache(1)(ClipFeatures.windows)
        return [windows_of(clip)[i] for clip, i in zip(self.sources, self.places, strict=True)]

    def by_clip(self, values: Floats) -> tuple["Windows", Floats]:
        """Pool `values` as a file's result does. Also return one window of each clip."""
        own = self[self.in_result]
        _, first = np.unique(own.clips, return_index=True)
        sizes = own.sizes.reshape(-1, *[1] * (values.ndim - 1)).astype(np.float32)
        pooled = np.add.reduceat(values[self.in_result] * sizes, first)
        return own[first], (pooled / np.add.reduceat(sizes, first)).astype(values.dtype)
