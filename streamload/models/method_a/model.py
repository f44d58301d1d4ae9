"""A trained method A, and its form as plain arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from streamload.features.frame_features import FEATURES
from streamload.frontend.frames import Floats
from streamload.models.method_a.hmm import GAUSSIANS, HIDDEN, RAREST_TRANSITION, HmmMember, Hmms
from streamload.models.method_a.scorer import MEMBERS, HmmScorer, Panel
from streamload.models.method_a.states import Indices, Space

_TRAINED = MEMBERS[:-1]  # the ensemble has no arrays of its own


@dataclass(frozen=True, eq=False)
class MethodA:
    space: Space
    centroids: Floats  # (states, features)
    top_three: Indices  # (states, 3), best first
    members: tuple[HmmMember, ...]

    def scorer(self) -> HmmScorer:
        """Make one for each stream."""
        best = [[self.space.names[at] for at in row] for row in self.top_three]
        return HmmScorer(self.space, self.centroids, self.panels, best)

    @cached_property
    def panels(self) -> list[Panel]:
        """One for each state. States with the same subsets share theirs, and so its cache."""
        choices = list(zip(*(member.subset_of_state for member in self.members), strict=True))
        made = {each: Panel(self.members, each, len(self.space.names)) for each in set(choices)}
        return [made[each] for each in choices]

    def arrays(self) -> dict[str, NDArray]:
        arrays = {
            "features": np.array(self.space.names),
            "centre": self.space.centre,
            "spread": self.space.spread,
            "centroids": self.centroids,
            "top_three": self.top_three,
        }
        for name, member in zip(_TRAINED, self.members, strict=True):
            parts = member._asdict()
            parts |= parts.pop("hmms")._asdict()
            arrays |= {f"{name}_{part}": array for part, array in parts.items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray], classes: int) -> "MethodA":
        """Raises ValueError, naming the array, unless they make a model of `classes` classes."""
        read = _Reader(arrays)
        names = tuple(read.array("features", (None,), "U").tolist())
        if unknown := set(names) - set(FEATURES):
            raise ValueError(f"method A uses features that this release lacks: {sorted(unknown)}")
        width = len(names)
        space = Space(names, read.floats("centre", (width,)), read.floats("spread", (width,), 0))
        centroids = read.floats("centroids", (None, width))
        members = [_member(read, name, len(centroids), width, classes) for name in _TRAINED]
        top_three = read.indices("top_three", (len(centroids), 3), width)
        return cls(space, centroids, top_three, tuple(members))


@dataclass
class _Reader:
    arrays: Mapping[str, NDArray]

    def array(self, name: str, shape: tuple[int | None, ...], kind: str) -> NDArray:
        """In `shape`, None stands for any length but zero."""
        if name not in self.arrays:
            raise ValueError(f"method A's array {name} is missing")
        array = self.arrays[name]
        wanted = tuple(length or found for length, found in zip(shape, array.shape, strict=False))
        if array.ndim != len(shape) or array.shape != wanted or not array.size:
            raise ValueError(f"method A's array {name} has the wrong shape, {array.shape}")
        if array.dtype.kind != kind:
            raise ValueError(f"method A's array {name} has the wrong type, {array.dtype}")
        return array

    def floats(self, name: str, shape: tuple[int | None, ...], above: float = -np.inf) -> Floats:
        return self._between(name, self.array(name, shape, "f"), above, np.inf)

    def indices(self, name: str, shape: tuple[int | None, ...], below: int) -> Indices:
        return self._between(name, self.array(name, shape, "i"), -1, below)

    @staticmethod
    def _between(name: str, array: NDArray, above: float, below: float) -> NDArray:
        if not ((above < array) & (array < below)).all():
            raise ValueError(f"method A's array {name} holds an impossible value")
        return array


def _member(read: _Reader, name: str, states: int, width: int, classes: int) -> HmmMember:
    subsets = read.indices(f"{name}_subsets", (None, None), width)
    count, size = subsets.shape
    hidden = (count, classes, HIDDEN)
    return HmmMember(
        subsets,
        read.indices(f"{name}_subset_of_state", (states,), count),
        read.floats(f"{name}_scale", (count,)),
        read.floats(f"{name}_offsets", (count, classes)),
        read.floats(f"{name}_score", (count,), 0),
        Hmms(
            read.floats(f"{name}_start", hidden, 0),
            read.floats(f"{name}_transitions", (*hidden, HIDDEN), RAREST_TRANSITION),
            read.floats(f"{name}_weights", (*hidden, GAUSSIANS), 0),
            read.floats(f"{name}_means", (*hidden, GAUSSIANS, size)),
            read.floats(f"{name}_variances", (*hidden, GAUSSIANS, size), 0),
        ),
    )
