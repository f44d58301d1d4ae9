"""Where the frames of an MP3 or AAC file lie.

These formats have no timestamps, so a time is found exactly only by counting frames. FFmpeg counts
them again at each opening; here they are counted many times faster, and once.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FRAMES_PER_ENTRY = 8
BLOCK_BYTES = 1 << 20
HEADER_BYTES = 6
MPEG1_KBPS = np.array([0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320, 0])
MPEG2_KBPS = np.array([0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160, 0])
MPEG1_RATES_HZ = np.array([44_100, 48_000, 32_000, 1])

Integers = NDArray[np.int64]


def frame_index(path: Path, codec: str, first_at: int) -> Integers:
    """The place of every eighth frame from `first_at`, as far as frames of one rate adjoin."""
    entries, count = [np.empty(0, np.int64)], 0
    for places in _frames(path, first_at, *CODECS[codec]):
        entries.append(places[-count % FRAMES_PER_ENTRY :: FRAMES_PER_ENTRY].copy())
        count += len(places)
    return np.concatenate(entries)


def _frames(
    path: Path, at: int, rate_bits: int, sizes: Callable[[Integers], Integers]
) -> Iterator[Integers]:
    with path.open("rb") as file:
        file.seek(at)
        first = file.read(HEADER_BYTES)
        while file.seek(at) >= 0 and len(data := file.read(BLOCK_BYTES)) > HEADER_BYTES:
            block = np.frombuffer(data, np.uint8)
            is_sync = (block[:-HEADER_BYTES] == 0xFF) & (block[1 : 1 - HEADER_BYTES] == first[1])
            starts = np.flatnonzero(is_sync)
            starts = starts[block[starts + 2] & rate_bits == first[2] & rate_bits]
            headers = block[np.arange(HEADER_BYTES)[:, None] + starts].astype(np.int64)
            ends = starts + sizes(headers)
            starts, ends = starts[ends > starts + 1], ends[ends > starts + 1]
            if not len(starts) or starts[0]:
                return
            chain = _adjoining(starts, ends)
            yield at + starts[chain]
            at += int(ends[chain[-1]])


def _adjoining(starts: Integers, ends: Integers) -> Integers:
    """The frames that follow on from the first. Sound can look like a header by chance."""
    breaks = np.flatnonzero(ends != np.append(starts[1:], -1))
    runs, first = [], 0
    while True:
        last = breaks[breaks.searchsorted(first)]
        runs.append(np.arange(first, last + 1))
        first = int(starts.searchsorted(ends[last]))
        if first == len(starts) or starts[first] != ends[last]:
            return np.concatenate(runs)


def _mp3_sizes(headers: Integers) -> Integers:
    """`headers` is (bytes, frames)."""
    version, bit_rate = headers[1] >> 3 & 3, headers[2] >> 4
    # MPEG 2 halves the rate and the samples in a frame, and MPEG 2.5 halves the rate again.
    kbps = np.where(version == 3, MPEG1_KBPS[bit_rate], MPEG2_KBPS[bit_rate] << (version == 0))
    return 144_000 * kbps // MPEG1_RATES_HZ[headers[2] >> 2 & 3] + (headers[2] >> 1 & 1)


def _aac_sizes(headers: Integers) -> Integers:
    return (headers[3] & 3) << 11 | headers[4] << 3 | headers[5] >> 5


# The bits of a header's third byte that give the rate, and the sizes of frames in bytes.
CODECS = {"mp3": (0x0C, _mp3_sizes), "aac": (0x3C, _aac_sizes)}
