"""Offline work: corpora, the two methods, the encoder, evaluation and benchmarks."""

import os

import streamload  # noqa: F401  (it turns onnxruntime's telemetry off, so it must come first)

os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
