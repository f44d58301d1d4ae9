"""Training method A: features chosen by reinforcement learning, scored by GMM-HMMs."""

from streamload_tools.method_a.selection import Selection, select
from streamload_tools.method_a.training import train

__all__ = ["Selection", "select", "train"]
