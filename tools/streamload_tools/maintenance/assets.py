"""Rebuild the front end's files from their makers: `python -m streamload_tools.maintenance.assets`.

Needs `pip install --no-deps silero-vad==6.3`; only its files are read.
"""

from importlib.metadata import distribution

import librosa
import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from streamload.frontend.frames import BANDS, FRAME_SAMPLES, RATE_HZ, Floats
from streamload.frontend.spectrum import MEL_FILTERS_FILE
from streamload.frontend.speech import CHUNK_SAMPLES, CONTEXT_SAMPLES, SILERO_FILE
from streamload_tools.encoder.graph import GraphBuilder

SILERO_STEP_SAMPLES = 128  # its spectrum takes two such steps at a time
SILERO_STRIDES = (1, 2, 2, 1)


def as_products(silero: onnx.ModelProto) -> onnx.ModelProto:
    """The same network, with each convolution before its LSTM as one product for all chunks.

    onnxruntime convolves chunk by chunk, and a chunk is too short for that to be fast.
    """
    weights = {each.name: numpy_helper.to_array(each) for each in silero.graph.initializer}
    graph, samples = GraphBuilder(), CONTEXT_SAMPLES + CHUNK_SAMPLES
    missing = -samples % SILERO_STEP_SAMPLES
    states = graph.node("Pad", "input", graph.integers([0, 0, 0, missing]), mode="reflect")
    states = graph.node("Reshape", states, graph.integers([0, -1, SILERO_STEP_SAMPLES]))
    steps = (samples + missing) // SILERO_STEP_SAMPLES - 1
    basis = weights["stft.forward_basis_buffer"].reshape(-1, 2, SILERO_STEP_SAMPLES)
    parts = _convolve(graph, states, basis, range(steps))
    squares = graph.node("Mul", parts, parts)
    squares = graph.node("Reshape", squares, graph.integers([0, 0, 2, -1]))  # real and imaginary
    states = graph.node("Sqrt", graph.node("ReduceSum", squares, graph.integers([2]), keepdims=0))
    for layer, stride in enumerate(SILERO_STRIDES):
        kernel, bias = (weights[f"encoder.{layer}.{part}"] for part in ("weight", "bias"))
        padded, starts = (
            graph.node("Pad", states, graph.integers([0, 1, 0] * 2)),
            range(0, steps, stride),
        )
        states, steps = _convolve(graph, padded, kernel.mT, starts), len(starts)
        states = graph.node("Relu", graph.node("Add", states, graph.constant(bias)))

    (lstm,) = (node for node in silero.graph.node if node.op_type == "LSTM")
    inputs, outputs = [lstm.input[0], "h", "c"], [each.name for each in silero.graph.output]
    back = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(silero)).extract_model(
        inputs, outputs
    )
    source = helper.make_tensor_value_info("input", TensorProto.FLOAT, ["chunks", samples])
    result = helper.make_tensor_value_info("encoded", TensorProto.FLOAT, ["chunks", 1, len(bias)])
    front = graph.model(source, states, result)
    back.ir_version, back.opset_import[0].version = front.ir_version, front.opset_import[0].version
    return onnx.compose.merge_models(front, back, [(result.name, inputs[0])])


def _convolve(graph: GraphBuilder, states: str, kernel: Floats, starts: range) -> str:
    """(chunks, steps, inputs) by (outputs, taps, inputs) to (chunks, starts, outputs)."""
    taps = graph.integers(np.add.outer(starts, range(kernel.shape[1])))
    stacked = graph.node("Gather", states, taps, axis=1)
    rows = graph.node("Reshape", stacked, graph.integers([0, 0, -1]))
    return graph.node("MatMul", rows, graph.constant(kernel.reshape(len(kernel), -1).T))


def main() -> None:
    filters = librosa.filters.mel(sr=RATE_HZ, n_fft=FRAME_SAMPLES, n_mels=BANDS)
    np.save(MEL_FILTERS_FILE, np.ascontiguousarray(filters.T))
    silero = {file.name: file for file in distribution("silero-vad").files or ()}
    original = onnx.load_from_string(silero["silero_vad_16k_sequence.onnx"].read_binary())
    onnx.save(as_products(original), SILERO_FILE)
    SILERO_FILE.with_suffix(".LICENSE").write_bytes(silero["LICENSE"].read_binary())


if __name__ == "__main__":
    main()
