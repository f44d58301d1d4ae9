"""Method A at run time: a window's k-means state chooses the features of its GMM-HMMs."""

from streamload.models.method_a.model import MethodA
from streamload.models.method_a.scorer import MEMBERS, HmmScore, HmmScorer

__all__ = ["MEMBERS", "HmmScore", "HmmScorer", "MethodA"]
