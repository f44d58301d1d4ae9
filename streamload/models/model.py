"""A trained model: what it is, and when it names a label."""

import hashlib
from dataclasses import dataclass, field
from functools import cached_property

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from streamload.errors import InputError
from streamload.features.prosody import MEASURES
from streamload.frontend.frames import Floats
from streamload.models.encoder import Encoder
from streamload.models.ensemble import Ensemble
from streamload.models.score import Score
from streamload.models.spec import ModelSpec

HELD_LABEL_SLACK = 0.1  # a label already showing survives this far below its threshold
# What in model.json bears on the answers. The rest only tells where the model came from.
IDENTIFYING = (
    "labels",
    "resting_label",
    "window_s",
    "has_encoder",
    "has_method_a",
    "measures",
    "members",
    "speaking_tasks",
    "beats_chance",
    "checksums",
)


@dataclass(frozen=True)
class Model:
    spec: ModelSpec
    encoder: Encoder | None
    ensemble: Ensemble  # the one in use
    by_speaking_task: dict[str, Ensemble] = field(default_factory=dict)
    speaking_task: str | None = None  # the one that `ensemble` is for; None if it is pooled
    offsets: dict[bytes, Floats] = field(default_factory=dict, init=False)  # by baseline's digest

    @property
    def task(self) -> str:
        return self.spec.task

    @property
    def labels(self) -> list[str]:
        return self.spec.labels

    @cached_property
    def id(self) -> str:
        """The task and a digest of all that decides the answers, such as `emotion@3f9a1c`."""
        parts = [self.speaking_task, *(getattr(self.spec, name) for name in IDENTIFYING)]
        digest = hashlib.sha256(msgspec.json.encode(parts, order="sorted"))
        return f"{self.task}@{digest.hexdigest()[:6]}"

    def for_speaking_task(self, name: str) -> "Model":
        for known, ensemble in self.by_speaking_task.items():
            if known.casefold() == name.casefold():
                beats = self.spec.speaking_task_beats_chance.get(known, self.spec.beats_chance)
                spec = msgspec.structs.replace(self.spec, beats_chance=beats)
                return Model(spec, self.encoder, ensemble, speaking_task=known)
        known = ", ".join(self.by_speaking_task) or "none"
        raise InputError(f"model {self.task} has no speaking task {name!r}; it has: {known}")

    def check_scores_audio(self) -> None:
        if foreign := [name for name in self.spec.measures if name not in MEASURES]:
            raise InputError(
                f"model {self.task} scores feature tables, not audio: streamload does not "
                f"measure {len(foreign)} of its columns, such as {foreign[0]!r}"
            )

    def score_rows(self, values: ArrayLike) -> list[Score]:
        """Score a table whose columns are `spec.measures`. NaN counts as the training mean."""
        if self.spec.needs_audio:
            raise InputError(f"model {self.task} scores audio, not feature tables")
        return self.ensemble.score(np.asarray(values, np.float32))

    def label(self, score: Score, held: str | None = None) -> str | None:
        """The most probable class, or None if it is too uncertain to name."""
        if not (self.spec.beats_chance and self.ensemble.labels):
            return None
        probabilities = score.probabilities
        best = int(probabilities.argmax())
        slack = HELD_LABEL_SLACK if self.labels[best] == held else 0
        is_clear = probabilities[best] + slack >= self.ensemble.labels.decision.thresholds[best]
        return self.labels[best] if is_clear and score.strangeness <= 1 else None
