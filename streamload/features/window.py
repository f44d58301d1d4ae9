"""A window: the frames that one prediction covers, and what has been computed from them."""

from dataclasses import dataclass, field
from functools import cached_property

from streamload.features.prosody import measure
from streamload.frontend.frames import Floats, Frames

WINDOW_FRAMES = 300  # the most that the encoder and the HMMs see at once
HOP_FRAMES = 50
HISTORY_FRAMES = 50  # how far before a window its frames' features may look
# Raise this whenever the same sound gives other frames, prosody measures or frame features.
FEATURES_VERSION = 1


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
