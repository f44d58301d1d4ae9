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
from streamload.models.encoder import PIECE_FRAMES, scaled
from streamload_tools.encoder.colouring import Colours
from streamload_tools.encoder.segments import Clip
from streamload_tools.extraction.augment import (
    SPEEDS,
    Acoustics,
    Rng,
    at_speed,
    channel,
    microphone,
    room,
    suppress,
)

BATCH_CLIPS = 32
SCENES = (  # share, what alters the sound, and whether its noise is then suppressed
    (0.1, (), False),
    (0.15, (microphone,), True),
    (0.2, (room, microphone), False),
    (0.1, (channel,), True),
    (0.45, (channel,), False),
)
RECOLOURED_SHARE = 0.5
CUT_SHARE = 0.25  # live windows start and end anywhere in an utterance
SHORTEST_CUT_FRAMES = FRAMES_PER_S
GRAIN_FRAMES = 4  # torch compiles kernels for each new shape, so keep the lengths few


class Batch(NamedTuple):
    rows: Tensor
    mels: Tensor  # (rows, pieces, frames, 80)


def batch_count(clips: int) -> int:
    return -(-clips // BATCH_CLIPS)


def batches(
    clips: Sequence[Clip], acoustics: Acoustics, colours: Colours, rng: Rng
) -> Iterator[Batch]:
    """One pass over `clips`, each heard once, in a random order of batches."""
    speeds = rng.uniform(*SPEEDS, len(clips))
    sizes = np.array([len(clip.samples) for clip in clips])
    lengths = np.minimum(_frames(sizes / speeds), WINDOW_FRAMES)
    cut = rng.integers(np.minimum(lengths, SHORTEST_CUT_FRAMES), lengths, endpoint=True)
    lengths = np.where(rng.random(len(clips)) < CUT_SHARE, cut, lengths)
    order = np.lexsort((rng.random(len(clips)), lengths))
    groups = np.array_split(order, batch_count(len(clips)))
    for index in rng.permutation(len(groups)):
        rows = groups[index]
        frames = lengths[rows].min() // GRAIN_FRAMES * GRAIN_FRAMES
        mels = []
        for row in rows:
            bands = _altered(at_speed(clips[row].samples, speeds[row]), frames, acoustics, rng)
            if rng.random() < RECOLOURED_SHARE:
                bands = colours.swap(bands, clips[row].speaker, rng)
            mels.append(_in_pieces(bands))
        yield Batch(torch.from_numpy(rows), torch.from_numpy(np.stack(mels)))


def _frames(samples: np.ndarray) -> np.ndarray:
    return (samples.astype(int) - FRAME_SAMPLES) // STEP_SAMPLES + 1


def _altered(samples: Floats, frames: int, acoustics: Acoustics, rng: Rng) -> Floats:
    _, steps, is_suppressed = SCENES[rng.choice(len(SCENES), p=[scene[0] for scene in SCENES])]
    for alter in steps:
        samples = alter(samples, rng, acoustics)
    size = samples_for(frames)
    start = rng.integers(len(samples) - size, endpoint=True)
    bands = log_mel(samples[start : start + size])
    return suppress(bands, rng) if is_suppressed else bands


def _in_pieces(bands: Floats) -> Floats:
    """As many pieces as the run time cuts, but of one length, so that they stack."""
    count = max(1, (len(bands) + PIECE_FRAMES // 2) // PIECE_FRAMES)
    size = len(bands) // count // GRAIN_FRAMES * GRAIN_FRAMES
    return np.stack([scaled(piece) for piece in np.split(bands[: count * size], count)])
