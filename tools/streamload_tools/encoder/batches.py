"""Training batches: augmented crops of speech, of one length a batch so that none is padded."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from streamload.features.window import WINDOW_FRAMES
from streamload.frontend.analyser import samples_for
from streamload.frontend.frames import FRAME_SAMPLES, FRAMES_PER_S, STEP_SAMPLES, Floats
from streamload.frontend.spectrum import log_mel
from streamload.models.encoder import scaled
from streamload_tools.extraction.augment import (
    SPEEDS,
    Noises,
    Rng,
    at_speed,
    channel,
    microphone,
    suppress,
)

BATCH_CLIPS = 32
SCENES = (  # share, what alters the sound, and whether its noise is then suppressed
    (0.1, None, False),
    (0.2, microphone, True),
    (0.1, channel, True),
    (0.6, channel, False),
)
CUT_SHARE = 0.25  # live windows start and end anywhere in an utterance
SHORTEST_CUT_FRAMES = FRAMES_PER_S
GRAIN_FRAMES = 4  # torch compiles kernels for each new shape, so keep the lengths few


class Batch(NamedTuple):
    rows: Tensor
    mels: Tensor  # (rows, frames, 80)


def batch_count(clips: int) -> int:
    return -(-clips // BATCH_CLIPS)


def batches(clips: Sequence[Floats], noises: Noises, rng: Rng) -> Iterator[Batch]:
    """One pass over `clips`, each heard once, in a random order of batches."""
    speeds = rng.uniform(*SPEEDS, len(clips))
    lengths = np.minimum(_frames(np.array([len(clip) for clip in clips]) / speeds), WINDOW_FRAMES)
    cut = rng.integers(np.minimum(lengths, SHORTEST_CUT_FRAMES), lengths, endpoint=True)
    lengths = np.where(rng.random(len(clips)) < CUT_SHARE, cut, lengths)
    order = np.lexsort((rng.random(len(clips)), lengths))
    groups = np.array_split(order, batch_count(len(clips)))
    for index in rng.permutation(len(groups)):
        rows = groups[index]
        frames = lengths[rows].min() // GRAIN_FRAMES * GRAIN_FRAMES
        mels = [_altered(at_speed(clips[row], speeds[row]), frames, noises, rng) for row in rows]
        yield Batch(torch.from_numpy(rows), torch.from_numpy(np.stack(mels)))


def _frames(samples: np.ndarray) -> np.ndarray:
    return (samples.astype(int) - FRAME_SAMPLES) // STEP_SAMPLES + 1


def _altered(samples: Floats, frames: int, noises: Noises, rng: Rng) -> Floats:
    _, alter, is_suppressed = SCENES[rng.choice(len(SCENES), p=[scene[0] for scene in SCENES])]
    if alter:
        samples = alter(samples, rng, noises)
    size = samples_for(frames)
    start = rng.integers(len(samples) - size, endpoint=True)
    bands = log_mel(samples[start : start + size])
    return scaled(suppress(bands, rng) if is_suppressed else bands)
