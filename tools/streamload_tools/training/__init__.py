"""From examples to a model. `command.train` is the whole of `streamload train`."""

from streamload_tools.training.model import Fitted, fit

__all__ = ["Fitted", "fit"]
