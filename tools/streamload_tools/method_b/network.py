"""A ReLU network with one hidden layer and dropout."""

import torch
from torch import nn

from streamload.frontend.frames import Floats
from streamload_tools.method_b.descent import NOISES, descend
from streamload_tools.method_b.member import FromTorch, Labels, Member

HIDDEN = 192
DROPOUT = 0.4


def _fit(components: Floats, labels: Labels, seed: int, *, noise: float) -> FromTorch:
    torch.manual_seed(seed)
    network = nn.Sequential(
        nn.Linear(components.shape[1], HIDDEN),
        nn.ReLU(),
        nn.Dropout(DROPOUT),
        nn.Linear(HIDDEN, labels.max() + 1),
    )

    def loss(batch: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(network(batch), targets, label_smoothing=0.05)

    return descend(network, loss, components, labels, noise)


NETWORK = Member(_fit, [{"noise": noise} for noise in NOISES])
