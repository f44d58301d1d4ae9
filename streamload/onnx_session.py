"""ONNX sessions, set up the one way that the whole product runs them."""

import os

import numpy as np
import onnxruntime
from numpy.typing import NDArray


def session(onnx: bytes) -> onnxruntime.InferenceSession:
    """Load a graph to run on the calling thread: streams and files spread over processes."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # failures arrive as exceptions
    # A graph may name files that hold its weights. Give it nowhere to find them.
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", os.devnull
    )
    return onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])


class Graph:
    """An ONNX graph with one input. It can be sent to another process, which loads it afresh."""

    def __init__(self, onnx: bytes) -> None:
        self.onnx = onnx
        self.session = session(onnx)
        self._input = self.session.get_inputs()[0].name
        self._outputs = [self.session.get_outputs()[-1].name]

    def __reduce__(self) -> tuple[type["Graph"], tuple[bytes]]:
        return type(self), (self.onnx,)

    def run(self, given: NDArray[np.float32]) -> NDArray[np.float32]:
        """Its last output."""
        return self.session.run(self._outputs, {self._input: given})[0]
