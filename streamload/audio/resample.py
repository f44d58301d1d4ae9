"""Samples as a device or a decoder gives them, to what the front end takes: mono at 16 kHz."""

import numpy as np
import soxr
from numpy.typing import NDArray

from streamload.audio import EACH, MAX_CHANNELS, Channel
from streamload.errors import InputError
from streamload.frontend.analyser import without_bad
from streamload.frontend.blocks import blocks as overlapping
from streamload.frontend.frames import RATE_HZ, Floats

MIN_RATE_HZ = 4_000
MAX_RATE_HZ = 768_000
BLOCKS_PER_S = 100  # the weights change, and samples wait, at most once a block
MEMORY_BLOCKS = 100
CANCELLING = 0.5  # a channel is inverted if adding it would lose this share of the power

Samples = NDArray[np.integer] | NDArray[np.floating]


class Conditioner:
    """Turns one stream into mono floats at 16 kHz, the same for any chunking.

    Integers are scaled by their type. `channel` counts from 1; without it all are mixed,
    and `each` keeps them apart, as (samples, channels).
    NaN and absurdly large samples become silence before they can spread, and are counted.
    """

    def __init__(self, rate_hz: float, channel: Channel = None) -> None:
        if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
            raise InputError(
                f"the sample rate must be {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz, not {rate_hz}"
            )
        self._rate_hz, self._channel = rate_hz, channel
        self._channels = 0  # known from the first chunk
        self._mixer: Mixer | None = None
        self._resampler: soxr.ResampleStream | None = None
        self._held: list[Floats] = []
        self._owed = 0.0  # samples at 16 kHz that have gone in and not come out
        self.bad_samples = 0

    def push(self, samples: Samples) -> Floats:
        """Take (samples,) or (samples, channels). Up to about 50 ms wait for the next chunk."""
        self.hold(samples)
        return self._release(last=False)

    def hold(self, samples: Samples) -> None:
        """The cheap half of `push`: keep a copy of the samples for `release`."""
        samples = self._by_channel(samples)
        if not self._mixer and self._channel != EACH:
            samples = _pick(samples, 1 if self._channel is None else self._channel)
        self._held.append(_scaled(samples))
        self._owed += len(samples) * RATE_HZ / self._rate_hz

    def release(self, wanted: int) -> Floats:
        """Each pass has a fixed cost, so all samples wait until `wanted` of them could come out."""
        return self._nothing() if self._owed + 1 < wanted else self._release(last=False)

    def flush(self) -> Floats:
        """End the stream, and return what was held back."""
        return self._release(last=True)

    def _by_channel(self, samples: Samples) -> Samples:
        samples = samples[:, None] if samples.ndim == 1 else samples
        if samples.ndim != 2 or not 1 <= samples.shape[1] <= MAX_CHANNELS:
            raise InputError(
                f"samples must be shaped (samples,) or (samples, channels) with at most "
                f"{MAX_CHANNELS} channels, not {samples.shape}"
            )
        channels = samples.shape[1]
        if not self._channels:
            self._channels = channels
            if channels > 1 and self._channel is None:
                self._mixer = Mixer(int(self._rate_hz), channels)
            if self._rate_hz != RATE_HZ:
                kept = channels if self._channel == EACH else 1
                self._resampler = soxr.ResampleStream(self._rate_hz, RATE_HZ, kept)
        elif channels != self._channels:
            raise InputError(f"a stream of {self._channels} channels got a chunk with {channels}")
        return samples

    def _nothing(self) -> Floats:
        return np.empty((0, self._channels or 1) if self._channel == EACH else 0, np.float32)

    def _release(self, last: bool) -> Floats:
        held, self._held = self._held, []
        empty = np.empty((0, self._channels), np.float32) if self._mixer else self._nothing()
        floats, bad = without_bad(np.concatenate([empty, *held]))
        self.bad_samples += bad
        if self._mixer:
            floats = self._mixer.push(floats, last)
        if self._resampler:
            floats = self._resampler.resample_chunk(floats, last)
        self._owed -= len(floats)
        return floats


def _scaled(samples: Samples) -> Floats:
    """A copy as floats, with full scale at 1."""
    kind, bits = samples.dtype.kind, 8 * samples.itemsize
    if kind == "f":
        with np.errstate(over="ignore", invalid="ignore"):
            return samples.astype(np.float32)
    if kind not in "iu" or bits > 32:
        raise InputError(
            f"samples must be floats or integers of 8, 16 or 32 bits, not {samples.dtype}"
        )
    floats = samples * np.float32(2.0 ** (1 - bits))
    return (floats - 1 if kind == "u" else floats).astype(np.float32, copy=False)


def _pick(samples: Samples, channel: int) -> Samples:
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

    def push(self, samples: Floats, last: bool) -> Floats:
        """(samples, channels) to mono. Less than a block is held back, unless they are the last."""
        pending = np.concatenate((self._pending, samples))
        whole = len(pending) - len(pending) % self._block_samples
        self._pending = pending[whole:].copy()
        mixed = self._mix(pending[:whole].reshape(-1, self._block_samples, pending.shape[1]))
        if last:
            rest, self._pending = self._pending, self._pending[:0]
            return np.concatenate((mixed, self._mix(rest[None])))
        return mixed

    def _mix(self, blocks: Floats) -> Floats:
        """`blocks` is (blocks, samples, channels)."""
        if not blocks.size:
            return np.empty(0, np.float32)
        blocks = np.ascontiguousarray(blocks)  # so that rounding does not depend on the layout
        products = np.concatenate((self._products, blocks.mT @ blocks))
        self._products = products[len(blocks) :]
        size = products[0].size  # a row for each age, holding the products that all blocks recall
        recent = overlapping(products.ravel(), len(blocks) * size, size).sum(axis=0)
        recent = recent.reshape(-1, *products.shape[1:])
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
