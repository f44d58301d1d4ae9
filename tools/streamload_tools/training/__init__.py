"""From examples to a model."""

from streamload_tools.training.model import Fitted, fit

__all__ = ["Fitted", "fit"]
