"""A window: the frames that one prediction covers, and what has been computed from them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Protocol

import numpy as np

from streamload.features.prosody import measure
from streamload.frontend.frames import Floats, Frames

WINDOW_FRAMES = 300  # the most that the encoder and the HMMs see at once
HOP_FRAMES = 50
HISTORY_FRAMES = 50  # how far before a window its frames' features may look


class Embedder(Protocol):
    @property
    def digest(self) -> str: ...

    def embed(self, frames: Frames) -> Floats: ...


@dataclass(eq=False)
class Window:
    """Frames `start` up to `stop` of a stream. Models share whatever it has computed."""

    start: int
    stop: int
    context: Frames  # HISTORY_FRAMES before the window, then the window
    parts: tuple["Window", ...] = ()  # the 3 s windows that a longer one pools
    embeddings: dict[str, Floats] = field(default_factory=dict)  # by the encoder's digest

    @property
    def size(self) -> int:
        return self.stop - self.start

    @property
    def frames(self) -> Frames:
        return self.context[HISTORY_FRAMES:]

    @cached_property
    def prosody(self) -> dict[str, float]:
        return measure(self.frames)

    def embedding(self, encoder: Embedder) -> Floats:
        if encoder.digest not in self.embeddings:
            self.embeddings[encoder.digest] = self._embed(encoder)
        return self.embeddings[encoder.digest]

    def _embed(self, encoder: Embedder) -> Floats:
        if not self.parts:
            return encoder.embed(self.frames)
        sizes = np.array([part.size for part in self.parts], np.float32)
        return sizes / sizes.sum() @ np.stack([part.embedding(encoder) for part in self.parts])
