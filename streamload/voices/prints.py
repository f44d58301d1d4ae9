"""Voice prints: what each quarter of a second says about who is speaking.

Pieces this short place a change of speaker well, and each frame passes through the encoder once.
Averaged, their prints tell voices apart as well as those of longer windows do.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Floats, Frames
from streamload.frontend.spectrum import DCT
from streamload.onnx_session import Graph

ENCODER_FILE = Path(__file__).parents[1] / "assets" / "speaker_encoder.onnx"
NETWORK_FILE = ENCODER_FILE.with_name("speaker_network.onnx")
PROJECTION_FILE = ENCODER_FILE.with_name("speaker_projection.npz")

PIECE_FRAMES = 25
ENCODER_BATCH = 16  # pieces
VOICED_MFCCS = 40
USUAL_PITCH_HZ = 160  # for a piece that has none
SPEECH_AT = 0.5
LEAST_WEIGHT = 0.05  # a lighter piece is silence

WIDTH = 48
# The columns of a piece's features: the encoder's output, the network's, then spectrum and pitch.
EMBEDDING_WIDTH = 256
SPECTRUM_FROM = EMBEDDING_WIDTH + 2 * WIDTH
EFFORT_FEATURES = [-VOICED_MFCCS - 2, -1]  # the voiced frames' first MFCC, and the log pitch
# A print has five parts of WIDTH columns. The first three serve within one recording, where even
# the way from a mouth to the microphone is a clue. The other two hold in any room. Voices are
# followed by the first four, as the last adds nothing to them.
PARTS = 5
VOICE = slice(4 * WIDTH)
TILT, LOG_PITCH = PARTS * WIDTH, PARTS * WIDTH + 1

Labels = NDArray[np.intp]


class Means(NamedTuple):
    """Of some groups of pieces."""

    rows: Floats
    totals: Floats  # of their weights

    @staticmethod
    def of(groups: Collection["Prints"]) -> "Means":
        totals = np.array([each.weights.sum() for each in groups], np.float32)
        sums = np.array([each.weights @ each.rows for each in groups], np.float32)
        return Means(sums / totals[:, None], totals)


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

    def means(self, labels: Labels) -> Means:
        """Of each label. None up to the highest may be unused."""
        shares = (labels == np.arange(labels.max() + 1)[:, None]) * self.weights
        totals = shares.sum(axis=1)
        return Means(shares @ self.rows / totals[:, None], totals)


def voice_prints(frames: Frames, first_piece: int = 0) -> Prints:
    """The prints of each whole piece of speech in `frames`."""
    return projected(piece_features(frames, first_piece))


def projected(features: Prints) -> Prints:
    mean, matrix = _projection()
    rows = np.hstack(((features.rows - mean) @ matrix, features.rows[:, EFFORT_FEATURES]))
    return Prints(features.places, rows, features.weights, features.is_at_pause)


def piece_features(frames: Frames, first_piece: int = 0) -> Prints:
    """What the projection is learned from and applied to."""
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


def _mean(values: Floats, weights: Floats) -> Floats:
    """(pieces, frames, width) to (pieces, width)."""
    return (weights[:, None] @ values)[:, 0] / weights.sum(axis=1, keepdims=True)


def _embeddings(pieces: Frames) -> Floats:
    bands_db = pieces["mfcc"] @ DCT.T
    bands_db -= bands_db.max(axis=(1, 2), keepdims=True)
    powers = np.exp(np.maximum(bands_db, -150) * np.float32(np.log(10) / 10))
    found = np.empty((len(pieces), SPECTRUM_FROM), np.float32)
    encoder, network = graphs()
    for at in range(0, len(pieces), ENCODER_BATCH):
        batch = slice(at, at + ENCODER_BATCH)
        found[batch, :EMBEDDING_WIDTH] = encoder.run(powers[batch])
        found[batch, EMBEDDING_WIDTH:] = network.run(bands_db[batch])
    return found


@cache
def graphs() -> tuple[Graph, Graph]:
    """The speaker encoder, which takes band powers, and the network, which takes them in dB."""
    return Graph(ENCODER_FILE.read_bytes()), Graph(NETWORK_FILE.read_bytes())


@cache
def _projection() -> tuple[Floats, Floats]:
    with np.load(PROJECTION_FILE) as stored:
        return stored["mean"], stored["matrix"]
