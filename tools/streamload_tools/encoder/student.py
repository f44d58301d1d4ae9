"""The encoder in training, with the linear head that only training uses."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamload_tools.encoder.batches import Batch
from streamload_tools.encoder.device import device, embed
from streamload_tools.encoder.network import Network
from streamload_tools.encoder.targets import Targets

FEATURE_WEIGHT = 3.0
RIDGE = 300.0
STEM_RATE, BLOCK_RATE, HEAD_RATE = 1e-4, 2e-4, 3e-4
WEIGHT_DECAY = 0.05


class Student(nn.Module):
    """Predicts each clip's class and the teacher's features from the network's embedding."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, network: Network, targets: Targets) -> None:
        super().__init__()
        self.network = network
        self._probabilities, self._log_odds, self._features = (
            torch.from_numpy(part).to(device()) for part in targets
        )
        self._sizes = [self._probabilities.shape[1], self._features.shape[1]]
        self.head = nn.Linear(2 * network.width, sum(self._sizes))
        self.register_buffer("mean", torch.zeros(2 * network.width))
        self.register_buffer("deviation", torch.ones(2 * network.width))
        self.to(device())

    @torch.no_grad()
    def fit_head(self, batches: Iterable[Batch]) -> None:
        """Start the head at a ridge fit: a random one's gradients would wreck the network."""
        pairs = [(batch.rows, embed(self.network, batch.mels)) for batch in batches]
        rows, embeddings = map(torch.cat, zip(*pairs, strict=True))
        self.mean, self.deviation = embeddings.mean(dim=0), embeddings.std(dim=0) + 1e-4
        inputs = (embeddings - self.mean) / self.deviation
        logits = (self._probabilities[rows] + 0.01).log()
        wanted = torch.cat([logits - logits.mean(dim=1, keepdim=True), self._features[rows]], dim=1)
        gram = inputs.T @ inputs + RIDGE * torch.eye(inputs.shape[1], device=device())
        self.head.weight.copy_(torch.linalg.solve(gram, inputs.T @ wanted).T)
        self.head.bias.copy_(wanted.mean(dim=0))

    def loss(self, batch: Batch) -> Tensor:
        inputs = (embed(self.network, batch.mels) - self.mean) / self.deviation
        logits, features = self.head(inputs).split(self._sizes, dim=1)
        logits = logits + self._log_odds[batch.rows]
        wrong = functional.cross_entropy(logits, self._probabilities[batch.rows])
        unlike = functional.mse_loss(features, self._features[batch.rows])
        return wrong + FEATURE_WEIGHT * unlike

    def optimiser(self) -> torch.optim.AdamW:
        """Each group keeps its `peak` learning rate, for the schedule to scale."""
        network = self.network
        stem = [*network.first.parameters(), *network.second.parameters()]
        groups = [
            {"params": stem, "peak": STEM_RATE},
            {"params": network.blocks.parameters(), "peak": BLOCK_RATE},
            {"params": self.head.parameters(), "peak": HEAD_RATE},
        ]
        return torch.optim.AdamW(groups, betas=(0.9, 0.98), weight_decay=WEIGHT_DECAY, fused=True)
