"""Train the small network that complements the speaker encoder. It needs torch 2.9 or later.

python -m streamload_tools.maintenance.speaker_network $STREAMLOAD_CORPORA

The speaker encoder knows thousands of voices, but neither emotion nor echo, and it hears little of
the weak high bands. This network learns those from a few hundred. The first half of its output
tells apart the people in one room, and the second names a person in any room.
"""

from pathlib import Path

import numpy as np
import torch
import typer
from numpy.typing import NDArray
from onnx import ModelProto, TensorProto, helper
from torch import Tensor, nn
from torch.nn import functional

from streamload.frontend.frames import BANDS, Floats
from streamload.progress import track
from streamload.voices.prints import NETWORK_FILE, PIECE_FRAMES, WIDTH
from streamload_tools.encoder.graph import GraphBuilder
from streamload_tools.extraction.augment import Rng
from streamload_tools.maintenance.speaker_sessions import (
    EXCERPTS,
    FRAMES,
    PEOPLE,
    SPEEDS,
    STEPS_A_DB,
    sessions,
)

SESSIONS, STEPS = 4000, 18_000
BATCH_SESSIONS, EXAMPLE_PIECES = 3, 4  # each person of each session gives two examples
RANGE_DB, UNIT_DB = 75.0, 12.0
STACKED_FRAMES, HIDDEN = 5, 512
# Channels out, then the kernel and the stride in (frames, bands).
CONVOLUTIONS = (
    (32, (1, 5), (1, 2)),
    (32, (3, 3), (2, 1)),
    (64, (1, 3), (1, 2)),
    (64, (3, 3), (1, 2)),
)
SHARPNESS, MARGIN, DISTANCE_SCALE = 20, 0.15, 0.2
WARM_UP = 0.03
EFFORT_DB = 2.0  # how much one person's spectrum tilts and bends from one example to the next


class Convolution(nn.Module):
    """Its weights are one matrix, which is what the Muon optimiser takes."""

    def __init__(
        self, inputs: int, outputs: int, kernel: tuple[int, int], stride: tuple[int, int]
    ) -> None:
        super().__init__()
        self.kernel, self.stride, self.padding = kernel, stride, (0, kernel[1] // 2)
        self.matrix = nn.Linear(inputs * kernel[0] * kernel[1], outputs).weight
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, states: Tensor) -> Tensor:
        weight = self.matrix.unflatten(1, (-1, *self.kernel))
        return self.norm(functional.conv2d(states, weight, None, self.stride, self.padding)).relu_()


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        inputs = STACKED_FRAMES, *(layer[0] for layer in CONVOLUTIONS)
        self.layers = [
            Convolution(n, *layer) for n, layer in zip(inputs, CONVOLUTIONS, strict=False)
        ]
        self.convolutions = nn.Sequential(*self.layers)
        self.hidden = nn.Linear(inputs[-1] * BANDS // 8, HIDDEN, bias=False)
        self.norm = nn.BatchNorm1d(HIDDEN)
        self.output = nn.Linear(HIDDEN, 2 * WIDTH)

    def forward(self, bands_db: Tensor) -> Tensor:
        """(pieces, frames, bands), in dB below each piece's peak, to (pieces, 2 * WIDTH)."""
        states = bands_db.clamp(min=-RANGE_DB)
        states = (states - states.mean((1, 2), keepdim=True)) / UNIT_DB
        states = states.unfold(1, STACKED_FRAMES, 2).permute(0, 3, 1, 2)
        states = self.convolutions(states.contiguous(memory_format=torch.channels_last))
        hidden = self.norm(self.hidden(states.permute(0, 2, 3, 1).flatten(0, 1).flatten(1)))
        return self.output(hidden.relu_().unflatten(0, (len(states), -1)).mean(1))


def train(levels: NDArray[np.uint8], people: NDArray[np.intp], steps: int, rng: Rng) -> Network:
    torch.manual_seed(0)
    network, centres = Network(), nn.Parameter(0.05 * torch.randn(people.max() + 1, WIDTH))
    inner = [layer.matrix for layer in network.layers[1:]]
    rest = [each for each in network.parameters() if all(each is not other for other in inner)]
    groups = [{"params": rest, "lr": 3e-3}, {"params": [centres], "lr": 0.01}]
    optimisers = (
        torch.optim.Muon(inner, lr=0.02, weight_decay=0.03, momentum=0.9, ns_steps=4),
        torch.optim.AdamW(groups, weight_decay=0.1, fused=True),
    )
    schedules = [
        torch.optim.lr_scheduler.LambdaLR(
            each, lambda step: min((step + 1) / steps / WARM_UP, 1 - step / steps)
        )
        for each in optimisers
    ]
    for step in track(range(steps), "steps", steps):
        chosen = rng.integers(len(levels), size=BATCH_SESSIONS)
        with torch.autocast("cpu", torch.bfloat16):
            prints = network(_pieces(levels, chosen, rng))
        prints = prints.float().view(BATCH_SESSIONS, 2 * PEOPLE, EXAMPLE_PIECES, -1).mean(2)
        here, anywhere = prints.split(WIDTH, dim=-1)
        who = torch.from_numpy(np.tile(people[chosen], 2))
        loss = _naming_loss(anywhere, centres, who, MARGIN * min(1, 3 * step / steps))
        (loss + _pairing_loss(here, who)).backward()
        nn.utils.clip_grad_norm_(network.parameters(), 5)
        for optimiser, schedule in zip(optimisers, schedules, strict=True):
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
    return network.eval()


def _pieces(levels: NDArray[np.uint8], chosen: NDArray[np.intp], rng: Rng) -> Tensor:
    """In the order (sessions, 2, PEOPLE, EXAMPLE_PIECES). Each session gets a microphone."""
    size = EXAMPLE_PIECES * PIECE_FRAMES
    start, excerpts = rng.integers(FRAMES - size + 1), rng.permutation(EXCERPTS)[:2]
    bands_db = levels[chosen[:, None], :, excerpts, start : start + size] / np.float32(STEPS_A_DB)
    for session in bands_db:
        efforts = EFFORT_DB * rng.standard_normal((2, PEOPLE, 1, 4)) / np.arange(1, 5)
        session += _microphone_db(rng) + _curves(efforts)
    pieces = torch.from_numpy(bands_db).reshape(-1, PIECE_FRAMES, BANDS)
    return pieces - pieces.amax((1, 2), keepdim=True)


def _microphone_db(rng: Rng) -> Floats:
    """A smooth colour, which sometimes lacks the highest bands or the lowest."""
    bands, colour = np.arange(BANDS), _curves(rng.normal(0, 4 / np.arange(1, 9) ** 0.7))
    colour -= (rng.random() < 0.15) * 20 * np.clip(bands - rng.uniform(58, 78), 0, 3)
    colour -= (rng.random() < 0.2) * 4 * np.clip(rng.uniform(1, 8) - bands, 0, 9)
    return colour


def _curves(amplitudes: NDArray[np.float64]) -> Floats:
    """Sums of ever faster cosines over the bands."""
    terms = np.arange(amplitudes.shape[-1]) + 1
    cosines = np.cos(np.pi / BANDS * np.outer(terms, np.arange(BANDS) + 0.5))
    return (amplitudes @ cosines).astype(np.float32)


def _naming_loss(prints: Tensor, centres: Tensor, who: Tensor, margin: float) -> Tensor:
    """Softmax over all speakers, with an additive margin on the cosine."""
    cosines = functional.normalize(prints.flatten(0, 1)) @ functional.normalize(centres).T
    cosines = cosines - margin * functional.one_hot(who.flatten(), len(centres))
    return functional.cross_entropy(SHARPNESS * cosines, who.flatten())


def _pairing_loss(prints: Tensor, who: Tensor) -> Tensor:
    """Within a session, each example should lie nearest to the same person's other one.

    The same speaker at another speed is no rival, as emotion can change a voice as much.
    """
    partners, speakers = torch.arange(2 * PEOPLE).roll(PEOPLE), who // len(SPEEDS)
    is_ignored = (speakers[:, :, None] == speakers[:, None]) & (functional.one_hot(partners) == 0)
    distances = (prints[:, :, None] - prints[:, None]).square().sum(-1)
    scores = -DISTANCE_SCALE * distances - 1e4 * is_ignored
    return functional.cross_entropy(scores.flatten(0, 1), partners.repeat(len(prints)))


@torch.no_grad()
def export(network: Network) -> ModelProto:
    graph = GraphBuilder()
    states = graph.node("Max", "bands_db", graph.constant(-RANGE_DB))
    states = graph.node("Sub", states, graph.node("ReduceMean", states, axes=[1, 2]))
    states = graph.node("Unsqueeze", states, graph.integers([1]))
    for layer in network.layers:
        weight, bias = _folded(layer.matrix, layer.norm)
        weight, stride = weight.reshape(len(bias), -1, *layer.kernel), layer.stride
        if layer is network.layers[0]:  # its channels are frames
            weight, stride = weight.swapaxes(1, 2) / UNIT_DB, (2, stride[1])
        inputs = states, graph.constant(weight), graph.constant(bias)
        states = graph.node("Conv", *inputs, strides=stride, pads=2 * layer.padding)
        states = graph.node("Relu", states)
    states = graph.node("Transpose", states, perm=[0, 2, 3, 1])
    states = graph.node("Reshape", states, graph.integers([0, 0, -1]))
    states = graph.node("Relu", graph.linear(states, *_folded(network.hidden.weight, network.norm)))
    states = graph.node("ReduceMean", states, axes=[1], keepdims=0)
    output = map(graph.constant, (network.output.weight.detach(), network.output.bias.detach()))
    shape: list[str | int] = ["pieces", PIECE_FRAMES, BANDS]
    return graph.model(
        helper.make_tensor_value_info("bands_db", TensorProto.FLOAT, shape),
        graph.node("Gemm", states, *output, transB=1),
        helper.make_tensor_value_info("embedding", TensorProto.FLOAT, ["pieces", 2 * WIDTH]),
    )


def _folded(matrix: Tensor, norm: nn.BatchNorm1d | nn.BatchNorm2d) -> tuple[Floats, Floats]:
    """The weight and bias that do the work of `matrix` followed by `norm`."""
    state = norm.state_dict()
    gains = state["weight"] / (state["running_var"] + norm.eps).sqrt()
    return (gains[:, None] * matrix).numpy(), (
        state["bias"] - gains * state["running_mean"]
    ).numpy()


def main(corpora: Path, everyone: bool = False) -> None:
    """It takes about twenty minutes on one core that has bfloat16.

    With --everyone, it also learns from the speakers who are otherwise held out for the judges.
    """
    rng = np.random.default_rng(0)
    network = train(*sessions(corpora, SESSIONS, rng, everyone=everyone), STEPS, rng)
    NETWORK_FILE.write_bytes(export(network).SerializeToString())


if __name__ == "__main__":
    typer.run(main)
