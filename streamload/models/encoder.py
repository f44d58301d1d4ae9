"""The speech encoder at run time: a window of frames in, one embedding out."""

import hashlib
import json

import numpy as np

from streamload.frontend.frames import Floats, Frames
from streamload.frontend.spectrum import DCT
from streamload.onnx_session import Graph

INPUT, OUTPUT = "mels", "embedding"
SPEAKERS_KEY, PIECE_KEY = "speakers", "piece_frames"  # in its metadata
PIECE_FRAMES = 100  # two hops, so a live stream encodes each moment twice
RANGE_DB = 80.0


def scaled(log_mel: Floats) -> Floats:
    """A window's bands on Whisper's scale. Measuring from the peak removes the gain."""
    return np.maximum(log_mel - log_mel.max(), -RANGE_DB) / 40 + 1.25


class Encoder(Graph):
    """An ONNX graph that sums up a window as the mean and deviation of its hidden states."""

    def __init__(self, onnx: bytes) -> None:
        super().__init__(onnx)
        self.digest = hashlib.sha256(onnx).hexdigest()
        self.width: int = self.session.get_outputs()[0].shape[-1]
        metadata = self.session.get_modelmeta().custom_metadata_map
        self.speakers: frozenset[str] = frozenset(json.loads(metadata.get(SPEAKERS_KEY, "[]")))
        """Whose voices it was tuned on, such as "crema-d/1001"; empty for a frozen encoder."""
        self.piece_frames = int(metadata.get(PIECE_KEY, 0))
        """How much of a window it was tuned to take at once; 0 means all of it."""

    def embed(self, frames: Frames) -> Floats:
        """A window or a piece of at least one frame to (width,)."""
        return self.run(scaled(frames["mfcc"] @ DCT.T))
