"""Voice prints: what each quarter of a second says about who is speaking.

Pieces this short place a change of speaker well, and each frame passes through the encoder once.
Averaged, their prints tell voices apart as well as those of longer windows do.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Floats, Frames
from streamload.frontend.spectrum import DCT
from streamload.onnx_session import Graph

ENCODER_FILE = Path(__file__).parents[1] / "assets" / "speaker_encoder.onnx"
PROJECTION_FILE = ENCODER_FILE.with_name("speaker_projection.npz")

PIECE_FRAMES = 25
ENCODER_BATCH = 16  # pieces
VOICED_MFCCS = 40
USUAL_PITCH_HZ = 160  # for a piece that has none
SPEECH_AT = 0.5
LEAST_WEIGHT = 0.05  # a lighter piece is silence

# The columns of a piece's features: the encoder's embedding, then its spectrum and pitch.
EMBEDDING_WIDTH = 256
# The columns of a print. The first two parts serve within one recording, where even the way from
# a mouth to the microphone is a clue. IDENTITY ignores that, so it can recognise an enrolment.
WIDTH = 60
BY_ENCODER, BY_SPECTRUM, IDENTITY = (slice(n * WIDTH, (n + 1) * WIDTH) for n in range(3))
VOICE = slice(0, 2 * WIDTH)
LOG_PITCH = 3 * WIDTH

Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Prints:
    """The pieces that hold speech, in order."""

    places: NDArray[np.intp]  # each piece's number in the stream
    rows: Floats  # (pieces, columns)
    weights: Floats  # how much voice each holds, up to 1
    is_at_pause: NDArray[np.bool]

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, chosen: slice | NDArray[np.intp] | NDArray[np.bool]) -> "Prints":
        return Prints(*(column[chosen] for column in vars(self).values()))

    @staticmethod
    def joined(parts: Sequence["Prints"]) -> "Prints":
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Prints(*map(np.concatenate, columns))

    def means(self, labels: Labels) -> tuple[Floats, Floats]:
        """The mean row and the total weight of each label. None up to the highest may be unused."""
        shares = (labels == np.arange(labels.max() + 1)[:, None]) * self.weights
        totals = shares.sum(axis=1)
        return shares @ self.rows / totals[:, None], totals


def voice_prints(frames: Frames, first_piece: int = 0) -> Prints:
    """The prints of each whole piece of speech in `frames`."""
    found = piece_features(frames, first_piece)
    mean, matrix = _projection()
    rows = np.hstack(((found.rows - mean) @ matrix, found.rows[:, -1:]))
    return Prints(found.places, rows, found.weights, found.is_at_pause)


def piece_features(frames: Frames, first_piece: int = 0) -> Prints:
    """What the projection is learned from and applied to. The last column is the log pitch."""
    pieces = frames[: len(frames) - len(frames) % PIECE_FRAMES].reshape(-1, PIECE_FRAMES)
    speech = (pieces["speech"] >= SPEECH_AT).mean(axis=1, dtype=np.float32)
    voiced = (pieces["pitch_hz"] > 0).mean(axis=1, dtype=np.float32)
    weights = speech * np.minimum(1, 0.3 + 1.4 * voiced)  # a hiss says little about its speaker
    places = np.flatnonzero(weights > LEAST_WEIGHT)
    pieces = pieces[places]

    level_db, pitch_hz, shape = pieces["level_db"], pieces["pitch_hz"], pieces["mfcc"][..., 1:]
    peak_db = level_db.max(axis=1, keepdims=True)
    log_pitch = np.log(np.where(pitch_hz > 0, pitch_hz, USUAL_PITCH_HZ))
    of_voice = np.dstack((shape[..., :VOICED_MFCCS], pieces["voicing"], log_pitch))
    columns = (
        _embeddings(pieces),
        _mean(shape, 10 ** ((level_db - peak_db) / 30)),
        _mean(of_voice, (pitch_hz > 0) + np.float32(1e-3)),
    )
    return Prints(places + first_piece, np.hstack(columns), weights[places], speech[places] < 0.9)


def unit(rows: Floats) -> Floats:
    return rows / (np.linalg.norm(rows, axis=-1, keepdims=True) + np.float32(1e-9))


def _mean(values: Floats, weights: Floats) -> Floats:
    """(pieces, frames, width) to (pieces, width)."""
    return (weights[:, None] @ values)[:, 0] / weights.sum(axis=1, keepdims=True)


def _embeddings(pieces: Frames) -> Floats:
    bands_db = pieces["mfcc"] @ DCT.T
    bands_db -= bands_db.max(axis=(1, 2), keepdims=True)
    powers = np.exp(np.maximum(bands_db, -150) * np.float32(np.log(10) / 10))
    batches = (powers[at : at + ENCODER_BATCH] for at in range(0, len(powers), ENCODER_BATCH))
    return np.vstack([np.empty((0, EMBEDDING_WIDTH), np.float32), *map(encoder().run, batches)])


@cache
def encoder() -> Graph:
    """(pieces, frames, 80) band powers at any level to (pieces, 256) of unit length."""
    return Graph(ENCODER_FILE.read_bytes())


@cache
def _projection() -> tuple[Floats, Floats]:
    with np.load(PROJECTION_FILE) as stored:
        return stored["mean"], stored["matrix"]
