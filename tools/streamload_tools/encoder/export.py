"""A torch network as an int8 ONNX graph, written node by node for speed on one thread."""

import json
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper
from torch import Tensor, nn

from streamload.frontend.frames import BANDS, Floats
from streamload.models.encoder import INPUT, OUTPUT, PIECE_KEY, SPEAKERS_KEY, Encoder
from streamload_tools.encoder.graph import FUSED, GraphBuilder
from streamload_tools.encoder.network import (
    HEAD_WIDTH,
    TAPS,
    VARIANCE_FLOOR,
    Block,
    Network,
    position_rates,
)

NOTICE_FILE = Path(__file__).with_name("WHISPER-LICENSE.txt")


def export(
    network: Network, speakers: Iterable[str] = (), *, last: int = 1, piece_frames: int = 0
) -> Encoder:
    """The graph of `network(mels, last=last)`. The same weights always give the same bytes."""
    graph = GraphBuilder()
    states = _convolve(graph, INPUT, network.first, stride=1)
    states = _convolve(graph, states, network.second, stride=2)
    states = graph.node("Add", states, _positions(graph, states, network.width))
    states = graph.node("Unsqueeze", states, graph.integers([0]))
    outputs = []
    for block in network.blocks:
        assert isinstance(block, Block)
        states = _block(graph, states, block)
        outputs.append(states)
    model = graph.model(
        helper.make_tensor_value_info(INPUT, TensorProto.FLOAT, ["frames", BANDS]),
        graph.node("Concat", *(_pool(graph, states) for states in outputs[-last:]), axis=0),
        helper.make_tensor_value_info(OUTPUT, TensorProto.FLOAT, [last * 2 * network.width]),
    )
    notice = NOTICE_FILE.read_text(encoding="utf-8")
    metadata = {SPEAKERS_KEY: json.dumps(sorted(set(speakers))), "licence": notice}
    metadata |= {PIECE_KEY: str(piece_frames)} if piece_frames else {}
    helper.set_model_props(model, metadata)
    return Encoder(model.SerializeToString())


def _array(tensor: Tensor) -> Floats:
    return tensor.detach().float().cpu().numpy()


def _steps(graph: GraphBuilder, states: str, stride: int) -> str:
    """The column 0, stride, 2 * stride... up to the length of `states`."""
    length = graph.node("Gather", graph.node("Shape", states), graph.integers(0))
    steps = graph.node("Range", graph.integers(0), length, graph.integers(stride))
    return graph.node("Unsqueeze", steps, graph.integers([1]))


def _convolve(graph: GraphBuilder, states: str, layer: nn.Linear, *, stride: int) -> str:
    """(time, channels) to (time / stride, width)."""
    taps = graph.node("Add", _steps(graph, states, stride), graph.integers(range(TAPS)))
    padded = graph.node("Pad", states, graph.integers([1, 0, 1, 0]))
    stacked = graph.node("Flatten", graph.node("Gather", padded, taps))
    return _gelu(graph, graph.linear(stacked, _array(layer.weight), _array(layer.bias)))


def _positions(graph: GraphBuilder, states: str, width: int) -> str:
    steps = graph.node("Cast", _steps(graph, states, 1), to=TensorProto.FLOAT)
    angles = graph.node("Mul", steps, graph.constant(_array(position_rates(width))))
    return graph.node("Concat", graph.node("Sin", angles), graph.node("Cos", angles), axis=1)


def _gelu(graph: GraphBuilder, states: str) -> str:
    return graph.node("Gelu", states, domain=FUSED)


def _normed(graph: GraphBuilder, states: str, norm: nn.LayerNorm, layer: nn.Linear) -> str:
    """A layer norm, then `layer`, whose weights take over the norm's gain and bias."""
    weight, bias = _array(layer.weight), _array(layer.bias)
    states = graph.node("LayerNormalization", states, graph.constant(np.ones(weight.shape[1])))
    return graph.linear(states, weight * _array(norm.weight), bias + weight @ _array(norm.bias))


def _block(graph: GraphBuilder, states: str, block: Block) -> str:
    """`states` is (1, time, width)."""
    qkv = _normed(graph, states, block.attention_norm, block.qkv)
    width = block.mix.in_features
    parts = [
        graph.node("Slice", qkv, *(graph.integers([n]) for n in (start, start + width, 2)))
        for start in range(0, 3 * width, width)
    ]
    attended = graph.node("MultiHeadAttention", *parts, domain=FUSED, num_heads=width // HEAD_WIDTH)
    mixed = graph.linear(attended, _array(block.mix.weight), _array(block.mix.bias))
    states = graph.node("Add", states, mixed)
    if block.halves:
        states = graph.node("Unsqueeze", states, graph.integers([0]))
        states = graph.node("AveragePool", states, kernel_shape=[2, 1], strides=[2, 1], ceil_mode=1)
        states = graph.node("Squeeze", states, graph.integers([0]))
    wide = _gelu(graph, _normed(graph, states, block.feed_norm, block.widen))
    narrow = graph.linear(wide, _array(block.narrow.weight), _array(block.narrow.bias))
    return graph.node("Add", states, narrow)


def _pool(graph: GraphBuilder, states: str) -> str:
    mean = graph.node("ReduceMean", states, axes=[0, 1], keepdims=0)
    centred = graph.node("Sub", states, mean)
    squares = graph.node("Mul", centred, centred)
    variance = graph.node("ReduceMean", squares, axes=[0, 1], keepdims=0)
    deviation = graph.node("Sqrt", graph.node("Add", variance, graph.constant(VARIANCE_FLOOR)))
    return graph.node("Concat", mean, deviation, axis=0)
