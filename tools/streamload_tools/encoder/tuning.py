"""Fine-tuning: Whisper-tiny's first blocks learn from augmented speech and a larger teacher."""

import io
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from streamload import paths
from streamload.errors import InputError
from streamload.frontend.frames import Floats
from streamload.models.encoder import PIECE_FRAMES, Encoder
from streamload.progress import track
from streamload_tools.encoder.batches import Batch, batch_count, batches
from streamload_tools.encoder.colouring import Colours
from streamload_tools.encoder.device import device
from streamload_tools.encoder.export import export
from streamload_tools.encoder.segments import epoch_rows, speech_clips
from streamload_tools.encoder.student import Student
from streamload_tools.encoder.targets import make_targets
from streamload_tools.encoder.teacher import teacher_features
from streamload_tools.encoder.whisper import code_digest, pretrained
from streamload_tools.extraction.augment import Acoustics
from streamload_tools.extraction.cache import digest, mark_used, store

EPOCHS = 24
HEAD_BATCHES = 100
WARM_UP_EPOCHS = 0.5
DECAY_SHARE = 0.6


def fine_tune(
    samples: Sequence[Floats],
    labels: Sequence[str | None],
    speakers: Sequence[str],
    *,
    acoustics: Acoustics,
    checkpoints: Path,
    epochs: int = EPOCHS,
    seed: int = 0,
    resting_label: str | None = "neutral",
) -> Encoder:
    """Tune on whole recordings at 16 kHz. The label None marks ordinary, unlabelled speech.

    Each epoch is saved in the folder `checkpoints`. Called again with the same arguments, it
    goes on from there and ends with the same weights as if it had never stopped.
    """
    clips = speech_clips(samples, labels, speakers)
    if len({clip.label for clip in clips} - {None}) < 2:
        raise InputError("fine-tuning needs speech with two labels or more")
    rows = epoch_rows(clips)
    features = teacher_features([clip.samples for clip in clips])[rows]
    colours, repeated = Colours(clips), [clips[row] for row in rows]
    sounds, labels, speakers = zip(*repeated, strict=True)
    targets = make_targets(features, labels, speakers, resting_label)
    student = Student(pretrained(halved=True), targets)
    optimiser = student.optimiser()

    def batches_of(epoch: int) -> Iterator[Batch]:
        return batches(repeated, acoustics, colours, np.random.default_rng([seed, epoch]))

    recordings = (*sounds, *acoustics.noises, *acoustics.rooms)
    run = digest(code_digest(), *recordings, labels, speakers, resting_label, epochs, seed)
    path = checkpoints / f"{run[:16]}.pt"
    done = _resume(path, student, optimiser) if path.is_file() else 0
    if not done:
        student.fit_head(islice(batches_of(0), HEAD_BATCHES))
    steps = batch_count(len(rows))
    for epoch in range(done + 1, epochs + 1):
        title = f"Fine-tuning, epoch {epoch} of {epochs}"
        rates = [rate(epoch - 1 + (step + 0.5) / steps, epochs) for step in range(steps)]
        loss = _learn(student, optimiser, track(batches_of(epoch), title, steps), rates)
        _save(path, student, optimiser, epoch)
        print(f"{title}: loss {loss:.3f}", file=sys.stderr, flush=True)
    return export(student.network, speakers, piece_frames=PIECE_FRAMES)


def rate(elapsed_epochs: float, epochs: int) -> float:
    """The share of the peak learning rate: it rises, holds, and falls to nothing."""
    falling = (epochs - elapsed_epochs) / (DECAY_SHARE * epochs)
    return min(elapsed_epochs / WARM_UP_EPOCHS, 1.0, falling)


def _learn(
    student: Student, optimiser: torch.optim.Optimizer, epoch: Iterable[Batch], rates: list[float]
) -> float:
    """One epoch. Returns its mean loss."""
    total = 0.0
    for batch, share in zip(epoch, rates, strict=True):
        for group in optimiser.param_groups:
            group["lr"] = share * group["peak"]
        optimiser.zero_grad()
        loss = student.loss(batch)
        loss.backward()
        optimiser.step()
        total += loss.item()
    return total / len(rates)


def _save(path: Path, student: Student, optimiser: torch.optim.Optimizer, epoch: int) -> None:
    state = {"student": student.state_dict(), "optimiser": optimiser.state_dict(), "epoch": epoch}
    torch.save(state, buffer := io.BytesIO())
    store(paths.cache_dir(), path, buffer.getvalue())


def _resume(path: Path, student: Student, optimiser: torch.optim.Optimizer) -> int:
    state = torch.load(path, map_location=device(), weights_only=True)
    mark_used(path)
    student.load_state_dict(state["student"])
    optimiser.load_state_dict(state["optimiser"])
    print(f"Resuming after epoch {state['epoch']} from {path}", file=sys.stderr)
    return state["epoch"]
