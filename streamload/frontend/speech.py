"""Speech detection with Silero VAD."""

from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from onnxruntime import InferenceSession

from streamload.frontend.blocks import Blocker, blocks
from streamload.frontend.frames import Floats
from streamload.onnx_session import session

SILERO_FILE = Path(__file__).parents[1] / "assets" / "silero_vad.onnx"
CHUNK_SAMPLES = 512
CONTEXT_SAMPLES = 64

# Silero misses quiet speech but does not mind loud. The gain is fixed: one that follows the level
# flattens the rise from background to speech, and loses an eighth of telephone speech.
GAIN = np.float32(6)
SILENT_PEAK = 3e-4  # -70 dB: the detector rests when it has heard nothing louder
PEAK_CHUNKS = 32  # for this long


@cache
def _silero() -> InferenceSession:
    return session(SILERO_FILE.read_bytes())


class SpeechDetector:
    """One stream's probability of speech in each 32 ms chunk."""

    _hidden: Floats
    _cell: Floats

    def __init__(self) -> None:
        self._session = _silero()
        self._chunks = Blocker(CONTEXT_SAMPLES + CHUNK_SAMPLES, CHUNK_SAMPLES, CONTEXT_SAMPLES)
        self._peaks = np.zeros(PEAK_CHUNKS - 1, np.float32)
        self._rest()

    def push(self, samples: Floats) -> Floats:
        chunks = self._chunks.push(samples)
        probabilities = np.zeros(len(chunks), np.float32)
        if not len(chunks):
            return probabilities
        peaks = np.concatenate((self._peaks, np.abs(chunks).max(axis=1)))
        self._peaks = peaks[len(chunks) :]
        audible = blocks(peaks, PEAK_CHUNKS, 1).max(axis=1) > SILENT_PEAK
        changes = np.flatnonzero(audible[1:] != audible[:-1]) + 1
        for start, stop in pairwise([0, *changes, len(chunks)]):
            if audible[start]:
                probabilities[start:stop] = self._run(chunks[start:stop] * GAIN)
            else:
                self._rest()
        return probabilities

    def _run(self, chunks: Floats) -> Floats:
        feed = {"input": chunks, "h": self._hidden, "c": self._cell}
        probabilities, self._hidden, self._cell = self._session.run(None, feed)
        return probabilities

    def _rest(self) -> None:
        self._hidden = self._cell = np.zeros((1, 1, 128), np.float32)
