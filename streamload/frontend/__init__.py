"""Samples to frames. The daemon, `predict`, `train` and `evaluate` all use this code."""
