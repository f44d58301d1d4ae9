"""What every classifier of method B offers, whichever library trains it."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from streamload.frontend.frames import Floats

Labels = NDArray[np.intp]  # class numbers; every class from 0 up occurs
Setting = Mapping[str, Any]
Trained = TypeVar("Trained")
OPSET = 17
ML_OPSET = 3


class Classifier(Protocol):
    def probabilities(self, components: Floats) -> Floats: ...

    def onnx(self) -> bytes:
        """A graph from `components` to `probabilities`."""


@dataclass(frozen=True)
class Member(Generic[Trained]):
    fit: Callable[..., Trained]  # (components, labels or ratings, seed, **setting)
    grid: Sequence[Setting]  # the most cautious first, since it wins close contests


def graph(
    nodes: Sequence[onnx.NodeProto], constants: Mapping[str, NDArray], width: int, outputs: int
) -> bytes:
    """The ONNX file in which `nodes` lead from `components` to the last one's output."""
    given = helper.make_tensor_value_info("components", onnx.TensorProto.FLOAT, ["rows", width])
    made = helper.make_tensor_value_info(
        nodes[-1].output[0], onnx.TensorProto.FLOAT, ["rows", outputs]
    )
    stored = [numpy_helper.from_array(array, name) for name, array in constants.items()]
    opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid("ai.onnx.ml", ML_OPSET)]
    body = helper.make_graph(nodes, "member", [given], [made], stored)
    return helper.make_model_gen_version(body, opset_imports=opsets).SerializeToString()


class FromTorch:
    """Wraps a module that gives logits."""

    def __init__(self, module: torch.nn.Module, width: int) -> None:
        self._module = torch.nn.Sequential(module, torch.nn.Softmax(dim=1)).eval()
        self._width = width

    def probabilities(self, components: Floats) -> Floats:
        with torch.no_grad():
            return self._module(torch.tensor(components)).numpy()

    def onnx(self) -> bytes:
        return exported(self._module, self._width, "probabilities")


def exported(module: torch.nn.Module, width: int, output: str) -> bytes:
    buffer: Any = io.BytesIO()
    # The tracing exporter takes milliseconds; its successor takes seconds for each graph.
    with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
        torch.onnx.export(
            module,
            (torch.zeros(2, width),),
            buffer,
            input_names=["components"],
            output_names=[output],
            dynamic_axes={"components": {0: "rows"}, output: {0: "rows"}},
            opset_version=OPSET,
            dynamo=False,
        )
    return buffer.getvalue()
