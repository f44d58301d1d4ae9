"""What every classifier of method B offers, whichever library trains it."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from skl2onnx import to_onnx
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import BaseEstimator

from streamload.frontend.frames import Floats

Labels = NDArray[np.intp]  # class numbers; every class from 0 up occurs
Setting = Mapping[str, Any]
OPSET = 17


class Classifier(Protocol):
    def probabilities(self, components: Floats) -> Floats: ...

    def onnx(self) -> bytes:
        """A graph from `components` to `probabilities`."""


@dataclass(frozen=True)
class Member:
    fit: Callable[..., Classifier]  # (components, labels, seed, **setting)
    grid: Sequence[Setting]  # the most cautious first, since it wins close contests


@dataclass(frozen=True)
class FromSklearn:
    estimator: BaseEstimator
    export_options: Setting | None = None

    def probabilities(self, components: Floats) -> Floats:
        return self.estimator.predict_proba(components).astype(np.float32)

    def onnx(self) -> bytes:
        graph = to_onnx(
            self.estimator,
            name="member",  # the default is random, and a seed must fix every byte
            initial_types=[("components", FloatTensorType([None, self.estimator.n_features_in_]))],
            options={"zipmap": False, **(self.export_options or {})},
            target_opset={"": OPSET, "ai.onnx.ml": 3},
        )
        graph.opset_import.sort(key=lambda opset: opset.domain)  # its order varies by process
        return graph.SerializeToString()


class FromTorch:
    """Wraps a module that gives logits."""

    def __init__(self, module: torch.nn.Module, width: int) -> None:
        self._module = torch.nn.Sequential(module, torch.nn.Softmax(dim=1)).eval()
        self._width = width

    def probabilities(self, components: Floats) -> Floats:
        with torch.no_grad():
            return self._module(torch.tensor(components)).numpy()

    def onnx(self) -> bytes:
        buffer: Any = io.BytesIO()
        # The tracing exporter takes milliseconds; its successor takes seconds for each graph.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            torch.onnx.export(
                self._module,
                (torch.zeros(2, self._width),),
                buffer,
                input_names=["components"],
                output_names=["probabilities"],
                dynamic_axes={"components": {0: "rows"}, "probabilities": {0: "rows"}},
                opset_version=OPSET,
                dynamo=False,
            )
        return buffer.getvalue()
