"""Offline work: corpora, the two methods, the encoder, evaluation and benchmarks."""
