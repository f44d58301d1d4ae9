"""Scoring a model, or the training recipe. `command.evaluate` is the whole of the command."""
