"""Scoring a model, or the training recipe."""
