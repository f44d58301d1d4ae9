"""A trained model: what it is, and when it names a label."""

import hashlib
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from streamload.errors import InputError
from streamload.features.prosody import MEASURES
from streamload.frontend.frames import Floats
from streamload.messages import Reason
from streamload.models.encoder import Encoder
from streamload.models.ensemble import Ensemble
from streamload.models.heads import LabelHead
from streamload.models.score import Score, softmax
from streamload.models.spec import ModelSpec

PRIORS = ("everyday", "even")
HELD_LABEL_SLACK = 0.1  # a label already showing survives this far below its threshold
# What in model.json bears on the answers. The rest only tells where the model came from.
IDENTIFYING = (
    "labels",
    "values",
    "resting_label",
    "baseline_share",
    "needs_baseline",
    "window_s",
    "has_encoder",
    "has_method_a",
    "measures",
    "members",
    "speaking_tasks",
    "beats_chance",
    "checksums",
)


class Choice(NamedTuple):
    probabilities: Floats
    label: str | None
    reason: Reason | None  # why nothing should be concluded


class Reference(NamedTuple):
    """What a model makes of one speaker's baseline. It never adapts."""

    shift: Floats | None  # taken from the features of a relative model
    offset: Floats | float = 0.0  # added to the logits of any other


@dataclass(frozen=True)
class Model:
    spec: ModelSpec
    encoder: Encoder | None
    ensemble: Ensemble  # the one in use
    by_speaking_task: dict[str, Ensemble] = field(default_factory=dict)
    speaking_task: str | None = None  # the one that `ensemble` is for; None if it is pooled
    prior: str = "everyday"
    references: dict[bytes, Reference | None] = field(default_factory=dict, init=False)  # by digest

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
        parts += [self.prior] if self.ensemble.labels and self.ensemble.labels.prior else []
        digest = hashlib.sha256(msgspec.json.encode(parts, order="sorted"))
        return f"{self.task}@{digest.hexdigest()[:6]}"

    def for_speaking_task(self, name: str) -> "Model":
        for known, ensemble in self.by_speaking_task.items():
            if known.casefold() == name.casefold():
                beats = self.spec.speaking_task_beats_chance.get(known, self.spec.beats_chance)
                spec = msgspec.structs.replace(self.spec, beats_chance=beats)
                return Model(spec, self.encoder, ensemble, speaking_task=known, prior=self.prior)
        known = ", ".join(self.by_speaking_task) or "none"
        raise InputError(f"model {self.task} has no speaking task {name!r}; it has: {known}")

    def with_prior(self, prior: str) -> "Model":
        if prior not in PRIORS:
            raise InputError(f"--prior must be {' or '.join(PRIORS)}, not {prior!r}")
        return replace(self, prior=prior)

    def check_scores_audio(self) -> None:
        if foreign := [name for name in self.spec.measures if name not in MEASURES]:
            raise InputError(
                f"model {self.task} scores feature tables, not audio: streamload does not "
                f"measure {len(foreign)} of its columns, such as {foreign[0]!r}"
            )

    def score_rows(self, values: ArrayLike, baseline: ArrayLike | None = None) -> list[Score]:
        """Score a table whose columns are `spec.measures`. NaN counts as the training mean.

        `baseline` holds the speaker's usual values, for a relative model.
        """
        if self.spec.needs_audio:
            raise InputError(f"model {self.task} scores audio, not feature tables")
        rows = np.asarray(values, np.float32)
        if baseline is None or not self.ensemble.relative:
            return self.ensemble.score(rows)
        shift = np.float32(self.spec.baseline_share) * np.asarray(baseline, np.float32)
        return self.ensemble.score_change(rows, shift)

    def head(self, *, is_relative: bool) -> LabelHead | None:
        relative = self.ensemble.relative
        return (relative if relative and is_relative else self.ensemble).labels

    def log_prior(self, *, is_relative: bool) -> Floats:
        """What the published probabilities add to the logits."""
        head = self.head(is_relative=is_relative)
        if head and head.prior and self.prior == "everyday":
            return head.prior.log_odds
        return np.zeros(len(self.labels), np.float32)

    def choose(self, score: Score, held: str | None = None, caution: float = 1) -> Choice:
        """Name the most probable class if it is clear enough.

        `held` is the label that is showing. `caution` multiplies the odds that any label but the
        resting one needs.
        """
        probabilities = softmax(score.logits + self.log_prior(is_relative=score.is_relative))
        head, doubt = self.head(is_relative=score.is_relative), self._doubt(score)
        if doubt or not head:
            return Choice(probabilities, None, doubt)
        rule = head.prior if head.prior and self.prior == "everyday" else head.decision
        best = int(probabilities.argmax())
        label, least = self.labels[best], float(rule.thresholds[best])
        if label != self.spec.resting_label:
            least = caution * least / (caution * least + 1 - least)
        if probabilities[best] < least - HELD_LABEL_SLACK * (label == held):
            return Choice(probabilities, None, "weak_evidence")
        return Choice(probabilities, label, None)

    def _doubt(self, score: Score) -> Reason | None:
        if not self.spec.beats_chance:
            return "no_better_than_chance"
        if self.spec.needs_baseline and not score.is_relative:
            return "no_baseline"
        return "unfamiliar_sound" if score.strangeness > 1 else None
