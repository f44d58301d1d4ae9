"""Convert Resemblyzer's speaker encoder: `python -m streamload_tools.maintenance.speaker_encoder`.

Needs `pip install --no-deps resemblyzer==0.1.4`; only its files are read.
"""

from importlib.metadata import distribution

import librosa
import numpy as np
import torch
from onnx import ModelProto, TensorProto, helper
from scipy.optimize import nnls

from streamload.frontend.frames import BANDS, FRAME_SAMPLES, RATE_HZ, Floats
from streamload.frontend.spectrum import MEL_FILTERS
from streamload.voices.prints import EMBEDDING_WIDTH, ENCODER_FILE
from streamload_tools.encoder.graph import FUSED, WEIGHT_LIMIT, GraphBuilder

THEIR_BANDS = 40
LAYERS = 3
POWER = 2.5  # of a frame, over all bands: speech at about -22 dB
NOTICE = (
    "speaker_encoder.onnx is the voice encoder of Resemblyzer 0.1.4, with these changes: it is in\n"
    "ONNX, takes 80 mel bands at any level, and has 8-bit weights in its last two LSTM layers.\n\n"
)


def convert(weights: dict[str, Floats]) -> ModelProto:
    graph = GraphBuilder()
    states = graph.node("MatMul", "powers", graph.constant(_band_map()))
    level = graph.node("ReduceMean", states, axes=[1, 2])
    states = graph.node("Div", states, level)
    states = graph.node("Mul", states, graph.constant(POWER / THEIR_BANDS))
    states = graph.node("Transpose", states, perm=[1, 0, 2])
    for layer in range(LAYERS):
        states = _lstm(graph, states, weights, layer)
    last = graph.node("Gather", states, graph.integers(-1))
    linear = (graph.constant(weights[f"linear.{part}"]) for part in ("weight", "bias"))
    embedding = graph.node("Relu", graph.node("Gemm", last, *linear, transB=1))
    return graph.model(
        helper.make_tensor_value_info("powers", TensorProto.FLOAT, ["pieces", "frames", BANDS]),
        graph.node("LpNormalization", embedding),
        helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["pieces", EMBEDDING_WIDTH]),
    )


def _band_map() -> Floats:
    """Our bands to theirs. Plain least squares would give huge weights of alternating sign."""
    theirs = librosa.filters.mel(sr=RATE_HZ, n_fft=FRAME_SAMPLES, n_mels=THEIR_BANDS)
    return np.column_stack([nnls(MEL_FILTERS, band)[0] for band in theirs])


def _lstm(graph: GraphBuilder, states: str, weights: dict[str, Floats], layer: int) -> str:
    def gates(name: str) -> Floats:
        entry, forget, cell, output = np.split(weights[f"lstm.{name}_l{layer}"], 4)
        return np.concatenate((entry, output, forget, cell))[None]

    matrices = gates("weight_ih"), gates("weight_hh")
    bias = graph.constant(np.hstack((gates("bias_ih"), gates("bias_hh"))))
    size = matrices[1].shape[-1]
    if layer == 0:  # powers span too many decades for 8 bits
        states = graph.node("LSTM", states, *map(graph.constant, matrices), bias, hidden_size=size)
    else:
        rounded, scaling = [], []
        for matrix in matrices:
            scales = np.abs(matrix).max(axis=-1) / WEIGHT_LIMIT
            rounded.append(graph.constant(np.round(matrix.mT / scales), np.int8))
            scaling += [graph.constant(scales), graph.constant(0 * scales, np.int8)]
        inputs = states, *rounded, bias, "", "", "", "", *scaling
        states = graph.node("DynamicQuantizeLSTM", *inputs, domain=FUSED, hidden_size=size)
    return graph.node("Squeeze", states, graph.integers([1]))


def main() -> None:
    files = {file.name: file for file in distribution("resemblyzer").files or ()}
    saved = torch.load(str(files["pretrained.pt"].locate()), map_location="cpu", weights_only=True)
    weights = {name: tensor.numpy() for name, tensor in saved["model_state"].items()}
    ENCODER_FILE.write_bytes(convert(weights).SerializeToString())
    licence = NOTICE + files["LICENSE"].read_text()
    ENCODER_FILE.with_suffix(".LICENSE").write_text(licence, encoding="utf-8")


if __name__ == "__main__":
    main()
