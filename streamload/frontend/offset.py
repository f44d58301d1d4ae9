"""Removing a constant offset, which cheap converters add and nobody can hear."""

import math
from collections import deque

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import RATE_HZ, STEP_SAMPLES, Floats

# The blocks double in length, so an offset goes within a clip's first frames.
FIRST_BLOCK_SAMPLES, LONGEST_BLOCK_SAMPLES = 2 * STEP_SAMPLES, RATE_HZ // 2
RECENT_BLOCKS = 8
AVERAGED_SAMPLES = 80  # their mean keeps a rumble, which can pass for an offset, but little speech
SMALLEST_OFFSET = 1e-4  # -80 dB
# Sound swings about zero: over any span, those means sum to less than this many times their RMS.
LARGEST_SUM = 40

_AVERAGE = np.full(AVERAGED_SAMPLES, 1 / AVERAGED_SAMPLES)


class OffsetRemover:
    """Subtracts the recent mean. Unlike a filter, it leaves sound without an offset as it is."""

    def __init__(self) -> None:
        self._offset = np.float32(0)
        self._size = self._missing = FIRST_BLOCK_SAMPLES
        self._block: list[NDArray[np.float64]] = []
        self._totals: deque[tuple[int, float, float]] = deque(maxlen=RECENT_BLOCKS)

    def push(self, samples: Floats) -> Floats:
        centred = []
        while len(samples) >= self._missing:
            piece, samples = samples[: self._missing], samples[self._missing :]
            centred.append(self._take(piece))
            self._end_block()
        rest = self._take(samples)
        return np.concatenate([*centred, rest]) if centred else rest

    def _take(self, piece: Floats) -> Floats:
        self._block.append(piece.astype(np.float64))
        self._missing -= len(piece)
        return piece - self._offset

    def _end_block(self) -> None:
        block, self._block = np.concatenate(self._block), []
        self._size = self._missing = min(2 * self._size, LONGEST_BLOCK_SAMPLES)
        lows = block.reshape(-1, AVERAGED_SAMPLES) @ _AVERAGE
        self._totals.append((len(lows), lows.sum(), lows @ lows))
        count, total, squares = map(sum, zip(*self._totals, strict=True))
        mean = total / count
        rms = math.sqrt(max(squares / count - mean**2, 0))
        is_offset = abs(mean) > SMALLEST_OFFSET and abs(total) > LARGEST_SUM * rms
        self._offset = np.float32(mean if is_offset else 0)
