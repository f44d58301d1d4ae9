"""The process that keeps the others alive. It imports neither NumPy nor onnxruntime."""
