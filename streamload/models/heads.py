"""What an ensemble gives: labels, numbers or both. Each head has its own members and blend."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from streamload.frontend.frames import Floats
from streamload.models import method_a
from streamload.models.method_a import HmmScore
from streamload.models.stages import Blend, Decision, Prior, ValueBlend
from streamload.onnx_session import Graph


@dataclass(frozen=True)
class LabelHead:
    members: dict[str, Graph]  # method B's, from components to probabilities
    blend: Blend
    decision: Decision
    prior: Prior | None = None  # without one, the classes are always taken to be equally common

    def score(
        self, components: Floats, hmm_scores: Sequence[HmmScore]
    ) -> tuple[Floats, tuple[str, ...], Floats]:
        """The logits, the members' names, and their probabilities: (rows, members, classes)."""
        names = (*self.members, *(method_a.MEMBERS if hmm_scores else ()))
        each = np.empty((len(components), len(names), len(self.blend.bias)), np.float32)
        for index, graph in enumerate(self.members.values()):
            each[:, index] = graph.run(components)
        for row, own in enumerate(hmm_scores):
            each[row, len(self.members) :] = own.probabilities
        return self.blend.logits(each), names, each


@dataclass(frozen=True)
class ValueHead:
    members: dict[str, Graph]  # from components to values
    blend: ValueBlend

    def score(self, components: Floats) -> Floats:
        """(rows, values)."""
        each = [graph.run(components) for graph in self.members.values()]
        return self.blend.values(np.stack(each, axis=1))
