"""The training loop that the two torch members share."""

from collections.abc import Callable

import numpy as np
import torch

from streamload.frontend.frames import Floats
from streamload_tools.method_b.member import Labels

BATCH = 128
EPOCHS = 12
FEWEST_STEPS, MOST_STEPS = 60, 1200
LEARNING_RATE = 3e-3
WEIGHT_DECAY = 0.3
# Input noise, as a share of a typical row's length. Much of it drowns the faint components, which
# fit the training corpus and mislead on any other.
NOISES = (0.08, 0.025)

Loss = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]

# torch sets OpenMP's thread count on first use. In the middle of a fit, that would undo the limit
# of one thread which makes a seed fix the model.
torch.get_num_threads()


def descend(
    module: torch.nn.Module, loss: Loss, components: Floats, labels: Labels | Floats, noise: float
) -> None:
    """Minimise `loss` on batches in which every class, or every rated row, is equally likely."""
    inputs, targets = torch.tensor(components), torch.tensor(labels)
    spread = noise * inputs.var(dim=0).sum().sqrt()
    steps = int(np.clip(EPOCHS * len(labels) // BATCH, FEWEST_STEPS, MOST_STEPS))
    balance = torch.ones(len(targets)) if targets.ndim > 1 else 1 / torch.bincount(targets)[targets]
    batches = torch.multinomial(balance, steps * BATCH, replacement=True).view(steps, BATCH)
    optimiser = torch.optim.AdamW(
        module.parameters(), LEARNING_RATE, weight_decay=WEIGHT_DECAY, fused=True
    )
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for rows in batches:
        batch = inputs[rows]
        optimiser.zero_grad()
        loss(batch + spread * torch.randn_like(batch), targets[rows]).backward()
        optimiser.step()
        schedule.step()
