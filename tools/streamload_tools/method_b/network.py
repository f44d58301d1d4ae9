"""A ReLU network with one hidden layer and dropout."""

import torch
from torch import nn

from streamload.frontend.frames import Floats
from streamload_tools.method_b.descent import NOISES, descend
from streamload_tools.method_b.member import FromTorch, Labels, Member

HIDDEN = 192
DROPOUT = 0.4


def layers(width: int, outputs: int, seed: int) -> nn.Module:
    torch.manual_seed(seed)
    return nn.Sequential(
        nn.Linear(width, HIDDEN), nn.ReLU(), nn.Dropout(DROPOUT), nn.Linear(HIDDEN, outputs)
    )


def _fit(components: Floats, labels: Labels, seed: int, *, noise: float) -> FromTorch:
    network = layers(components.shape[1], labels.max() + 1, seed)

    def loss(batch: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        return nn.functional.cross_entropy(network(batch), targets, label_smoothing=0.05)

    descend(network, loss, components, labels, noise)
    return FromTorch(network, components.shape[1])


NETWORK = Member(_fit, [{"noise": noise} for noise in NOISES])
