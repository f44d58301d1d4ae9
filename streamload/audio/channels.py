"""Several channels to one."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from streamload.errors import InputError
from streamload.frontend.frames import Floats

BLOCKS_PER_S = 100  # the weights change, and samples wait, at most once a block
MEMORY_BLOCKS = 100
CANCELLING = 0.5  # a channel is inverted if adding it would lose this share of the power


def pick(samples: Floats, channel: int) -> Floats:
    """One channel of (samples, channels), counting from 1."""
    count = samples.shape[1]
    if not 1 <= channel <= count:
        choice = "only channel 1" if count == 1 else f"channels 1 to {count}"
        raise InputError(f"there is no channel {channel}: this audio has {choice}")
    return samples[:, channel - 1]


class Mixer:
    """Mixes a stream down, the same for any chunking.

    A plain mean would cancel an inverted channel and let a silent one halve the level. Here the
    last second of sound decides each channel's sign, and the mix keeps the loudest one's level.
    """

    def __init__(self, rate_hz: int, channels: int) -> None:
        self._block_samples = rate_hz // BLOCKS_PER_S
        self._pending = np.empty((0, channels), np.float32)
        self._products: NDArray[np.floating] = np.zeros((MEMORY_BLOCKS - 1, channels, channels))

    def push(self, samples: Floats) -> Floats:
        """(samples, channels) to mono. Less than a block is held back."""
        pending = np.concatenate((self._pending, samples))
        whole = len(pending) - len(pending) % self._block_samples
        self._pending = pending[whole:].copy()
        return self._mix(pending[:whole].reshape(-1, self._block_samples, pending.shape[1]))

    def flush(self) -> Floats:
        rest, self._pending = self._pending, self._pending[:0]
        return self._mix(rest[None])

    def _mix(self, blocks: Floats) -> Floats:
        """`blocks` is (blocks, samples, channels)."""
        if not blocks.size:
            return np.empty(0, np.float32)
        blocks = np.ascontiguousarray(blocks)  # so that rounding does not depend on the layout
        products = np.concatenate((self._products, blocks.mT @ blocks))
        self._products = products[len(blocks) :]
        recent = sliding_window_view(products, MEMORY_BLOCKS, axis=0).sum(axis=-1)
        return (blocks @ _weights(recent)[:, :, None]).ravel()


def _weights(products: NDArray[np.float64]) -> Floats:
    """Sums of products (blocks, channels, channels) to weights (blocks, channels)."""
    powers = products.diagonal(axis1=1, axis2=2)
    signs = np.ones(powers.shape)
    mixed_power = powers[:, 0]
    for channel in range(1, powers.shape[1]):
        shared = 2 * (products[:, channel, :channel] * signs[:, :channel]).sum(axis=1)
        apart = mixed_power + powers[:, channel]
        signs[shared < -CANCELLING * apart, channel] = -1
        mixed_power = apart + signs[:, channel] * shared
    levels = np.sqrt(powers + np.finfo(np.float32).tiny)
    gain = levels.max(axis=1, keepdims=True) / levels.sum(axis=1, keepdims=True)
    return (signs * gain).astype(np.float32)
