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
        each = {name: graph.run(components) for name, graph in self.members.items()}
        if hmm_scores:
            of_a = np.stack([own.probabilities for own in hmm_scores], axis=1, dtype=np.float32)
            each |= zip(method_a.MEMBERS, of_a, strict=True)
        by_member = np.stack(list(each.values()), axis=1)
        return self.blend.logits(by_member), tuple(each), by_member


@dataclass(frozen=True)
class ValueHead:
    members: dict[str, Graph]  # from components to values
    blend: ValueBlend

    def score(self, components: Floats) -> Floats:
        """(rows, values)."""
        each = [graph.run(components) for graph in self.members.values()]
        return self.blend.values(np.stack(each, axis=1))
