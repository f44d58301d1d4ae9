"""What a model makes of some speech, before any decision."""

import msgspec
import numpy as np
from msgspec.structs import replace

from streamload.frontend.frames import Floats


def softmax(logits: Floats) -> Floats:
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True, initial=-np.inf))
    return odds / odds.sum(axis=-1, keepdims=True)


class Score(msgspec.Struct, frozen=True):
    logits: Floats  # (classes,), at even odds; empty for a model without labels
    strangeness: float  # above 1, the sound is unlike the speech in training
    values: Floats = np.empty(0, np.float32)
    members: tuple[str, ...] = ()
    by_member: Floats = np.empty(0, np.float32)  # their probabilities: (members, classes)
    weight: float = 1  # the frames that it rests on
    is_relative: bool = False  # whether it rests on the change from a baseline
    cluster: int | None = None
    selected_features: list[str] | None = None

    def pooled_with(self, earlier: "Score | None", share: float | None = None) -> "Score":
        """The mean of two scores. `share` is the earlier one's; by default it goes by weight."""
        if earlier is None:
            return self
        weight = self.weight + earlier.weight
        share = earlier.weight / weight if share is None else share
        return replace(
            self,
            logits=self.logits + share * (earlier.logits - self.logits),
            by_member=self.by_member + share * (earlier.by_member - self.by_member),
            strangeness=self.strangeness + share * (earlier.strangeness - self.strangeness),
            values=self.values + share * (earlier.values - self.values),
            weight=weight,
        )
