"""ONNX sessions, set up the one way that the whole product runs them."""

import os

import onnxruntime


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
