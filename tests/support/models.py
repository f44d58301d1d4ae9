"""A made-up model whose answer is the first coefficient of a window's last frame."""

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from streamload.models.ensemble import Ensemble
from streamload.models.heads import LabelHead, ValueHead
from streamload.models.model import Model
from streamload.models.spec import ModelSpec
from streamload.models.stages import (
    PROBABILITY_FLOOR,
    Blend,
    Decision,
    Novelty,
    Projection,
    ValueBlend,
)
from streamload.onnx_session import Graph


class LastFrame:
    digest, piece_frames = "last frame", 0

    def embed(self, frames):
        return frames["mfcc"][-1, :1]


def linear(weights, *, to_probabilities=False):
    nodes = [helper.make_node("MatMul", ["components", "weights"], ["out"])]
    constants = {"weights": weights}
    if to_probabilities:  # less the floor that the blend adds, so that logits pass unchanged
        nodes.append(helper.make_node("Softmax", ["out"], ["odds"]))
        nodes.append(helper.make_node("Sub", ["odds", "floor"], ["probabilities"]))
        constants["floor"] = PROBABILITY_FLOOR
    names = "components", nodes[-1].output[0]
    given, made = (helper.make_tensor_value_info(x, TensorProto.FLOAT, [None, None]) for x in names)
    stored = [numpy_helper.from_array(floats(own), name) for name, own in constants.items()]
    graph = helper.make_graph(nodes, "member", [given], [made], stored)
    model = helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", 17)])
    return Graph(model.SerializeToString())


def floats(values):
    return np.array(values, np.float32)


def loudness_model(*, thresholds=(0.8, 0.8), labels=True, values=(), of_table=False, window_s=3):
    """Its one feature is the log-odds of `high`, and each of its `values`."""
    spec = ModelSpec(
        task="loudness",
        labels=["high", "low"] * labels,
        values=list(values),
        resting_label="low" if labels else None,
        window_s=window_s,
        has_encoder=not of_table,
        has_method_a=False,
        measures=["level"] * of_table,
        members=["linear"] * labels,
        value_members=["linear"] * bool(values),
    )
    label_head = LabelHead(
        {"linear": linear([[1, 0]], to_probabilities=True)},
        Blend(floats(np.eye(2)), floats([0, 0])),
        Decision(floats(thresholds), floats([0, 0]), floats(1)),
    )
    count = len(values)
    value_head = ValueHead(
        {"linear": linear([[1] * max(count, 1)])},
        ValueBlend(floats(np.eye(count)), *floats([[x] * count for x in (0, -1e9, 1e9)])),
    )
    ensemble = Ensemble(
        Projection(floats([0]), floats([1]), floats([[1]])),
        Novelty(floats(1000), floats([0]), floats(-10)),
        labels=label_head if labels else None,
        values=value_head if values else None,
    )
    return Model(spec, None if of_table else LastFrame(), ensemble)
