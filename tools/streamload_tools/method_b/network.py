"""A ReLU network with one hidden layer and dropout."""

import torch
from torch import nn

from streamload.frontend.frames import Floats
from streamload_tools.method_b.descent import descend
from streamload_tools.method_b.member import FromTorch, Labels, Member

DROPOUT = 0.4


def _fit(components: Floats, labels: Labels, seed: int, *, hidden: int) -> FromTorch:
    torch.manual_seed(seed)
    network = nn.Sequential(
        nn.Linear(components.shape[1], hidden),
        nn.ReLU(),
        nn.Dropout(DROPOUT),
        nn.Linear(hidden, labels.max() + 1),
    )

    def loss(batch: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(network(batch), targets, label_smoothing=0.05)

    return descend(network, loss, components, labels)


NETWORK = Member(_fit, [{"hidden": 64}, {"hidden": 192}])
