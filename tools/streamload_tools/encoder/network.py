"""The first blocks of a Whisper encoder in torch, for input of any length."""

import torch
from torch import Tensor, nn
from torch.nn import functional

BANDS = 80
HEAD_WIDTH = 64
POSITIONS = 1500  # 30 s at one position every 20 ms
TAPS = 3
VARIANCE_FLOOR = 1e-5


class Block(nn.Module):
    """Self-attention and a feed-forward layer, each after a layer norm."""

    def __init__(self, width: int, *, halves: bool = False) -> None:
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
        heard = functional.scaled_dot_product_attention(query, key, value)
        states = states + self.mix(heard.transpose(1, 2).flatten(2))
        if self.halves:
            states = halve(states)
        return states + self.narrow(functional.gelu(self.widen(self.feed_norm(states))))


class Network(nn.Module):
    """Scaled log-mel frames (batch, time, 80) to embeddings (batch, 2 * width)."""

    positions: Tensor

    def __init__(self, width: int, blocks: int) -> None:
        super().__init__()
        self.width = width
        # Both convolutions are products over stacked neighbours, which is the fast path for
        # bfloat16 in training and for int8 at run time.
        self.first = nn.Linear(TAPS * BANDS, width)
        self.second = nn.Linear(TAPS * width, width)
        self.blocks = nn.ModuleList(Block(width) for _ in range(blocks))
        self.register_buffer("positions", torch.zeros(POSITIONS, width))

    def stem(self, mels: Tensor) -> Tensor:
        states = functional.gelu(self.first(neighbours(mels, stride=1)))
        states = functional.gelu(self.second(neighbours(states, stride=2)))
        return states + self.positions[: states.shape[1]].to(states.dtype)

    def states(self, mels: Tensor) -> Tensor:
        states = self.stem(mels)
        for block in self.blocks:
            states = block(states)
        return states

    def forward(self, mels: Tensor) -> Tensor:
        return pool(self.states(mels))


def neighbours(states: Tensor, *, stride: int) -> Tensor:
    """Each step beside the one before and the one after it, with zeros beyond the ends."""
    steps = states.shape[1]
    padded = functional.pad(states, (0, 0, 1, 1))
    return torch.cat([padded[:, tap : tap + steps : stride] for tap in range(TAPS)], dim=2)


def halve(states: Tensor) -> Tensor:
    pairs = states.shape[1] // 2
    return (states[:, 0 : 2 * pairs : 2] + states[:, 1 : 2 * pairs : 2]) * 0.5


def pool(states: Tensor) -> Tensor:
    """Mean and deviation over time, side by side."""
    states = states.float()
    mean = states.mean(dim=1, keepdim=True)
    variance = (states - mean).square().mean(dim=1)
    return torch.cat([mean[:, 0], (variance + VARIANCE_FLOOR).sqrt()], dim=1)
