"""The first blocks of a Whisper encoder in torch, for input of any length."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from streamload.frontend.frames import BANDS

HEAD_WIDTH = 64
TAPS = 3
VARIANCE_FLOOR = 1e-5


class Block(nn.Module):
    """Self-attention and a feed-forward layer, each after a layer norm.

    One that `halves` averages pairs of steps between the two, so all later work costs half.
    """

    def __init__(self, width: int, *, halves: bool) -> None:
        super().__init__()
        self.halves = halves
        self.attention_norm = nn.LayerNorm(width)
        self.qkv = nn.Linear(width, 3 * width)
        self.mix = nn.Linear(width, width)
        self.feed_norm = nn.LayerNorm(width)
        self.widen = nn.Linear(width, 4 * width)
        self.narrow = nn.Linear(4 * width, width)

    def forward(self, states: Tensor) -> Tensor:
        qkv = self.qkv(self.attention_norm(states)).unflatten(2, (3, -1, HEAD_WIDTH))
        query, key, value = qkv.permute(2, 0, 3, 1, 4).unbind()  # (batch, heads, time, 64)
        # Spelled out, because the backward pass of torch's fused attention is slow on a CPU.
        attended = (query * HEAD_WIDTH**-0.5 @ key.mT).softmax(dim=-1) @ value
        states = states + self.mix(attended.transpose(1, 2).flatten(2))
        if self.halves:
            states = halve(states)
        return states + self.narrow(functional.gelu(self.widen(self.feed_norm(states))))


class Network(nn.Module):
    """Scaled log-mel frames (batch, pieces, time, 80) to embeddings (batch, last * 2 * width).

    Each piece is encoded alone, and the states of all are pooled.
    """

    def __init__(self, width: int, blocks: int, *, halved: bool = False) -> None:
        super().__init__()
        self.width = width
        # Both convolutions are products over stacked neighbours, which is the fast path for
        # bfloat16 in training and for int8 at run time.
        self.first = nn.Linear(TAPS * BANDS, width)
        self.second = nn.Linear(TAPS * width, width)
        self.blocks = nn.ModuleList(Block(width, halves=halved and n == 0) for n in range(blocks))

    def stem(self, mels: Tensor) -> Tensor:
        states = functional.gelu(self.first(neighbours(mels, stride=1)))
        states = functional.gelu(self.second(neighbours(states, stride=2)))
        angles = torch.outer(torch.arange(states.shape[1]), position_rates(self.width))
        return states + torch.cat([angles.sin(), angles.cos()], dim=1).to(states)

    def forward(self, mels: Tensor, *, last: int = 1) -> Tensor:
        """The embeddings after each of the `last` few blocks, side by side."""
        states = [self.stem(mels.flatten(0, 1))]
        for block in self.blocks:
            states.append(block(states[-1]))
        joined = (state.reshape(len(mels), -1, self.width) for state in states[-last:])
        return torch.cat([pool(state) for state in joined], dim=1)


def position_rates(width: int) -> Tensor:
    """Radians a step of the sinusoids in Whisper's position table."""
    return 10_000 ** -torch.linspace(0, 1, width // 2)


def neighbours(states: Tensor, *, stride: int) -> Tensor:
    """Each step beside the one before and the one after it, with zeros beyond the ends."""
    steps = states.shape[1]
    padded = functional.pad(states, (0, 0, 1, 1))
    return torch.cat([padded[:, tap : tap + steps : stride] for tap in range(TAPS)], dim=2)


def halve(states: Tensor) -> Tensor:
    """Average each pair of steps. An odd one at the end stays as it is."""
    if states.shape[1] % 2:
        states = torch.cat([states, states[:, -1:]], dim=1)
    return states.unflatten(1, (-1, 2)).mean(dim=2)


def pool(states: Tensor) -> Tensor:
    """Mean and deviation over time, side by side."""
    states = states.float()
    mean = states.mean(dim=1, keepdim=True)
    variance = (states - mean).square().mean(dim=1)
    return torch.cat([mean[:, 0], (variance + VARIANCE_FLOOR).sqrt()], dim=1)
