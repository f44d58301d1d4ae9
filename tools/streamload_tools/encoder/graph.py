"""A small builder of ONNX graphs whose matrix products are int8."""

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from streamload.frontend.frames import Floats

FUSED = "com.microsoft"  # onnxruntime's own operators
# Without VNNI, x86 adds pairs of u8 * s8 products in 16 bits: 2 * 255 * 64 just fits.
WEIGHT_LIMIT = 64


class GraphBuilder:
    """Collects nodes and constants. Each method returns the name of the tensor it makes."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def constant(self, values: ArrayLike, dtype: type = np.float32) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(values, dtype), name))
        return name

    def integers(self, values: ArrayLike) -> str:
        return self.constant(values, np.int64)

    def node(self, kind: str, *inputs: str, domain: str = "", **attributes: object) -> str:
        name = f"{kind}{len(self._nodes)}"
        node = helper.make_node(kind, inputs, [name], name, domain=domain)
        node.attribute.extend(helper.make_attribute(*pair) for pair in attributes.items())
        self._nodes.append(node)
        return name

    def linear(self, states: str, weight: Floats, bias: Floats) -> str:
        """`states @ weight.T + bias`, with one scale an output and one for the whole window."""
        scales = np.maximum(np.abs(weight).max(axis=1), 1e-12) / WEIGHT_LIMIT
        rounded = self.constant(np.round(weight.T / scales), np.int8)
        inputs = states, rounded, self.constant(scales), "", self.constant(bias)
        return self.node("DynamicQuantizeMatMul", *inputs, domain=FUSED)

    def model(
        self, source: onnx.ValueInfoProto, last: str, result: onnx.ValueInfoProto
    ) -> onnx.ModelProto:
        """The finished graph, which takes `source` and returns tensor `last` as `result`."""
        nodes = [*self._nodes, helper.make_node("Identity", [last], [result.name])]
        graph = helper.make_graph(nodes, "encoder", [source], [result], self._constants)
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)
