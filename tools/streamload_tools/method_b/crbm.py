"""A conditional restricted Boltzmann machine, with energy -x'Wh - y'Uh - c'h - d'y."""

import torch
from torch import Tensor, nn

from streamload.frontend.frames import Floats
from streamload_tools.method_b.descent import NOISES, descend
from streamload_tools.method_b.member import FromTorch, Labels, Member

HIDDEN = 64


class Crbm(nn.Module):
    def __init__(self, width: int, hidden: int, classes: int) -> None:
        super().__init__()
        self.to_hidden = nn.Linear(width, hidden)  # W and c
        self.u = nn.Parameter(0.3 * torch.randn(classes, hidden))
        self.d = nn.Parameter(torch.zeros(classes))

    def forward(self, x: Tensor) -> Tensor:
        """Each class's negative free energy: the binary hidden units sum out exactly."""
        return self.d + nn.functional.softplus(self.to_hidden(x)[:, None] + self.u).sum(dim=2)

    def exact_loss(self, x: Tensor, y: Tensor) -> Tensor:
        return nn.functional.cross_entropy(self(x), y)

    def contrastive_loss(self, x: Tensor, y: Tensor) -> Tensor:
        """Its gradient is contrastive divergence's, after one Gibbs step from the true class."""
        with torch.no_grad():
            hidden = torch.bernoulli(torch.sigmoid(self.to_hidden(x) + self.u[y]))
            sampled = torch.multinomial(torch.softmax(hidden @ self.u.T + self.d, dim=1), 1)
        goodness = self(x)
        return (goodness.gather(1, sampled) - goodness.gather(1, y[:, None])).mean()


def _fit(
    components: Floats, labels: Labels, seed: int, *, gradient: str, noise: float
) -> FromTorch:
    torch.manual_seed(seed)
    machine = Crbm(components.shape[1], HIDDEN, labels.max() + 1)
    loss = {"exact": machine.exact_loss, "contrastive": machine.contrastive_loss}[gradient]
    descend(machine, loss, components, labels, noise)
    return FromTorch(machine, components.shape[1])


CRBM = Member(
    _fit,
    [{"gradient": way, "noise": noise} for noise in NOISES for way in ("exact", "contrastive")],
)
