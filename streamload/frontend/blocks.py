"""Cutting a stream of samples into overlapping blocks."""

import numpy as np

from streamload.frontend.frames import Floats


def blocks(samples: Floats, size: int, step: int) -> Floats:
    """View every whole block of `samples` as a row: (blocks, size)."""
    samples = np.ascontiguousarray(samples)
    count = max(0, (len(samples) - size) // step + 1)
    strides = (step * samples.itemsize, samples.itemsize)
    return np.ndarray((count, size), samples.dtype, samples, strides=strides)


class Blocker:
    """Gives the same blocks however the samples are chunked. `lead` zeros open the stream."""

    def __init__(self, size: int, step: int, lead: int = 0) -> None:
        self._size, self._step = size, step
        self._pending = np.zeros(lead, np.float32)

    def push(self, samples: Floats) -> Floats:
        pending = np.concatenate((self._pending, samples))
        whole = blocks(pending, self._size, self._step)
        self._pending = pending[len(whole) * self._step :].copy()
        return whole
