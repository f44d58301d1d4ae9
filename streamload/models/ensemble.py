"""Either method or both, their blend, and the files that hold them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np
from onnxruntime import InferenceSession

from streamload.frontend.frames import Floats
from streamload.models import method_a
from streamload.models.arrays import pack, unpack
from streamload.models.method_a import MethodA, Verdict
from streamload.models.score import Score
from streamload.models.spec import ModelSpec
from streamload.models.stages import Blend, Decision, Novelty, Projection
from streamload.onnx_session import session

_STAGES = {"projection": Projection, "novelty": Novelty, "blend": Blend, "decision": Decision}


@dataclass(frozen=True)
class Ensemble:
    projection: Projection
    novelty: Novelty
    members: dict[str, bytes]  # method B's ONNX graphs, from components to probabilities
    method_a: MethodA | None
    blend: Blend
    decision: Decision

    @cached_property
    def _sessions(self) -> list[InferenceSession]:
        return [session(onnx) for onnx in self.members.values()]

    def score(self, features: Floats, verdicts: Sequence[Verdict] = ()) -> list[Score]:
        """Score rows of features, each with method A's verdict if the model has one."""
        standardised = self.projection.standardise(features)
        feed = {"components": standardised @ self.projection.components}
        each = [graph.run(["probabilities"], feed)[0] for graph in self._sessions]
        names = list(self.members)
        if verdicts:
            each += list(np.stack([v.probabilities for v in verdicts], axis=1, dtype=np.float32))
            names += method_a.MEMBERS
        members = np.stack(each, axis=1)
        logits = self.blend.logits(members)
        strangeness = self.novelty.strangeness(standardised).tolist()
        return [
            Score(
                logits[row],
                dict(zip(names, members[row], strict=True)),
                strangeness[row],
                cluster=verdicts[row].cluster if verdicts else None,
                selected_features=verdicts[row].features if verdicts else None,
            )
            for row in range(len(features))
        ]

    def files(self, prefix: str) -> dict[str, bytes]:
        stages = {
            f"{name}.{field.name}": np.asarray(getattr(getattr(self, name), field.name), np.float32)
            for name, kind in _STAGES.items()
            for field in fields(kind)
        }
        files = {f"{name}.onnx": onnx for name, onnx in self.members.items()}
        files["stages.npz"] = pack(stages)
        if self.method_a:
            files["method_a.npz"] = pack(self.method_a.arrays())
        return {prefix + name: data for name, data in files.items()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], prefix: str, spec: ModelSpec) -> "Ensemble":
        arrays = unpack(files[prefix + "stages.npz"])
        if not all(one.dtype == np.float32 and np.isfinite(one).all() for one in arrays.values()):
            raise ValueError(f"{prefix}stages.npz holds something other than finite numbers")
        stages = {
            name: kind(**{field.name: arrays[f"{name}.{field.name}"] for field in fields(kind)})
            for name, kind in _STAGES.items()
        }
        hmms = None
        if spec.has_method_a:
            hmms = MethodA.from_arrays(unpack(files[prefix + "method_a.npz"]), len(spec.labels))
        members = {name: files[f"{prefix}{name}.onnx"] for name in spec.members}
        return cls(members=members, method_a=hmms, **stages)

    def __getstate__(self) -> dict[str, object]:
        """Sessions cannot cross to another process; it opens its own."""
        return {field.name: getattr(self, field.name) for field in fields(self)}
