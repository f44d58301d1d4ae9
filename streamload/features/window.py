"""A window: the frames that one prediction covers, and what has been computed from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from streamload.features.prosody import MEASURES, measure
from streamload.frontend.frames import Floats, Frames

WINDOW_FRAMES = 300  # the most that the encoder and the HMMs see at once
HOP_FRAMES = 50
HISTORY_FRAMES = 50  # how far before a window its frames' features may look
# Raise this whenever the same sound gives other frames, prosody measures or frame features.
FEATURES_VERSION = 2


@dataclass(eq=False)
class Window:
    """Frames `start` up to `stop` of a stream. Models share whatever it has computed."""

    start: int
    stop: int
    context: Frames  # HISTORY_FRAMES before the window, then the window
    parts: tuple["Window", ...] = ()  # the 3 s windows that a longer one pools
    phrases: tuple["Window", ...] = ()  # the talk between its breaks, which `context` leaves out
    embeddings: dict[str, Floats] = field(default_factory=dict)  # by the encoder's digest

    @property
    def size(self) -> int:
        return sum(own.size for own in self.phrases) if self.phrases else self.stop - self.start

    @property
    def frames(self) -> Frames:
        return self.context[HISTORY_FRAMES:]

    @cached_property
    def prosody(self) -> dict[str, float]:
        return _pooled_prosody(self.phrases) if self.phrases else measure(self.frames)

    def since(self, start: int) -> "Window":
        skipped = start - self.start
        return Window(start, self.stop, self.context[skipped:]) if skipped > 0 else self


def _pooled_prosody(phrases: Sequence[Window]) -> dict[str, float]:
    """Each phrase is measured alone, so that no break counts as a pause."""
    pooled = dict.fromkeys(MEASURES, math.nan)
    for name in MEASURES:
        known = [own for own in phrases if not math.isnan(own.prosody[name])]
        if name in ("pause_mean_s", "pause_sd_s"):
            known = [own for own in known if own.prosody["pause_max_s"]] or known
        if known and name.endswith("_max_s"):
            pooled[name] = max(own.prosody[name] for own in known)
        elif known:
            size = sum(own.size for own in known)
            pooled[name] = sum(own.prosody[name] * own.size for own in known) / size
    return pooled
