"""Method B: seven classifiers on principal components (Jing and others, Interspeech 2014).

To add a classifier, write a `Member` and list it here.
"""

from typing import Any

from streamload_tools.method_b.crbm import CRBM
from streamload_tools.method_b.forest import FOREST
from streamload_tools.method_b.linear import GDA, LOGISTIC, SVM
from streamload_tools.method_b.member import Member
from streamload_tools.method_b.neighbours import KNN
from streamload_tools.method_b.network import NETWORK

MEMBERS: dict[str, Member[Any]] = {
    "svm": SVM,
    "logistic": LOGISTIC,
    "knn": KNN,
    "gda": GDA,
    "forest": FOREST,
    "network": NETWORK,
    "crbm": CRBM,
}
