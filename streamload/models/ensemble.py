"""Features to scores, by either method or both, and the files that hold all that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from msgspec import structs

from streamload.frontend.frames import Floats
from streamload.models.arrays import pack, unpack
from streamload.models.heads import LabelHead, ValueHead
from streamload.models.method_a import HmmScore, MethodA
from streamload.models.score import Score
from streamload.models.spec import ModelSpec
from streamload.models.stages import (
    Blend,
    Decision,
    Derivation,
    Novelty,
    Prior,
    Projection,
    ValueBlend,
)
from streamload.onnx_session import Graph

STAGES_FILE, METHOD_A_FILE = "stages.npz", "method_a.npz"
VALUES_PREFIX, RELATIVE_PREFIX = "values.", "relative."


@dataclass(frozen=True)
class Ensemble:
    projection: Projection
    novelty: Novelty
    method_a: MethodA | None = None
    labels: LabelHead | None = None
    values: ValueHead | None = None
    derivation: Derivation | None = None  # gives the values of a model that has labels
    relative: "Ensemble | None" = None  # trained on features less a share of their baseline

    def score(self, features: Floats, hmm_scores: Sequence[HmmScore] = ()) -> list[Score]:
        """Score rows of features, each with method A's score if the model has that method."""
        standardised = self.projection.standardise(features)
        components, nothing = standardised @ self.projection.components, features[:, :0]
        logits, members, by_member = (
            self.labels.score(components, hmm_scores) if self.labels else (nothing, (), nothing)
        )
        values = self.values.score(components) if self.values else nothing
        if self.derivation:
            values = self.derivation.values(components, logits)
        return [
            Score(
                logits[row],
                strangeness,
                values[row],
                members,
                by_member[row],
                cluster=hmm_scores[row].cluster if hmm_scores else None,
                selected_features=hmm_scores[row].features if hmm_scores else None,
            )
            for row, strangeness in enumerate(self.novelty.strangeness(standardised).tolist())
        ]

    def score_change(
        self, features: Floats, shift: Floats, hmm_scores: Sequence[HmmScore] = ()
    ) -> list[Score]:
        """Score `features - shift`. No baseline makes a strange sound familiar."""
        assert self.relative
        strangeness = self.novelty.strangeness(self.projection.standardise(features)).tolist()
        pairs = zip(self.relative.score(features - shift, hmm_scores), strangeness, strict=True)
        return [structs.replace(score, strangeness=own, is_relative=True) for score, own in pairs]

    def files(self, prefix: str) -> dict[str, bytes]:
        stages: dict[str, Any] = {"projection": self.projection, "novelty": self.novelty}
        graphs: dict[str, Graph] = {}
        if self.labels:
            stages |= {"blend": self.labels.blend, "decision": self.labels.decision}
            stages |= {"prior": self.labels.prior} if self.labels.prior else {}
            graphs |= self.labels.members
        if self.values:
            stages["value_blend"] = self.values.blend
            graphs |= {VALUES_PREFIX + name: own for name, own in self.values.members.items()}
        if self.derivation:
            stages["derivation"] = self.derivation
        arrays = {
            f"{name}.{field.name}": np.asarray(getattr(stage, field.name), np.float32)
            for name, stage in stages.items()
            for field in fields(stage)
        }
        files = {f"{name}.onnx": graph.onnx for name, graph in graphs.items()}
        files[STAGES_FILE] = pack(arrays)
        if self.method_a:
            files[METHOD_A_FILE] = pack(self.method_a.arrays())
        if self.relative:
            files |= self.relative.files(RELATIVE_PREFIX)
        return {prefix + name: data for name, data in files.items()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], prefix: str, spec: ModelSpec) -> "Ensemble":
        hmms = relative = None
        if spec.has_method_a:
            hmms = MethodA.from_arrays(unpack(files[prefix + METHOD_A_FILE]), len(spec.labels))
        if spec.baseline_share:  # it shares method A, whose frame features no baseline shifts
            relative = cls._of_method_b(files, prefix + RELATIVE_PREFIX, spec)
        return replace(cls._of_method_b(files, prefix, spec), method_a=hmms, relative=relative)

    @classmethod
    def _of_method_b(cls, files: Mapping[str, bytes], prefix: str, spec: ModelSpec) -> "Ensemble":
        arrays = unpack(files[prefix + STAGES_FILE])
        if not all(one.dtype == np.float32 and np.isfinite(one).all() for one in arrays.values()):
            raise ValueError(f"{prefix}{STAGES_FILE} holds something other than finite numbers")

        def stage(name: str, kind: type) -> Any:
            return kind(**{field.name: arrays[f"{name}.{field.name}"] for field in fields(kind)})

        def graphs(names: list[str], head: str = "") -> dict[str, Graph]:
            return {name: Graph(files[f"{prefix}{head}{name}.onnx"]) for name in names}

        labels = values = derivation = None
        if spec.labels:
            prior = stage("prior", Prior) if "prior.log_odds" in arrays else None
            stages = stage("blend", Blend), stage("decision", Decision), prior
            labels = LabelHead(graphs(spec.members), *stages)
        if spec.value_members:
            members = graphs(spec.value_members, VALUES_PREFIX)
            values = ValueHead(members, stage("value_blend", ValueBlend))
        elif spec.values:
            derivation = stage("derivation", Derivation)
        front = stage("projection", Projection), stage("novelty", Novelty)
        return cls(*front, labels=labels, values=values, derivation=derivation)
