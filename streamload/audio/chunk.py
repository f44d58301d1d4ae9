"""What a source of sound hands over at each read."""

from dataclasses import dataclass, field
from time import time as now

import numpy as np

from streamload.frontend.frames import Floats

WAIT_S = 0.7  # the longest that a read waits


@dataclass(frozen=True)
class AudioChunk:
    """At 16 kHz: mono, or (samples, channels). Empty if the source had nothing for a while."""

    samples: Floats = field(default_factory=lambda: np.empty(0, np.float32))
    time: float = field(default_factory=now)  # Unix seconds at which the last one was captured
    after_gap: bool = False  # sound was lost before these samples
    problem: str | None = None  # why a device gives nothing
    last: bool = False
