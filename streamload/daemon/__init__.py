"""The processes: capture and inference, and the supervisor that keeps them alive.

The supervisor's modules import neither NumPy nor onnxruntime.
"""
