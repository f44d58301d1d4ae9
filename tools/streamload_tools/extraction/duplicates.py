"""Finding one recording under two names, even at another gain or in another format."""

from collections import defaultdict
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from streamload.corpora import Dataset
from streamload.frontend.frames import Floats, Frames
from streamload.frontend.spectrum import DCT
from streamload_tools.extraction.examples import Examples

KEPT_BANDS = slice(55)  # up to about 3 kHz, which every codec keeps
RANGE_DB = 35  # codecs rewrite whatever is quieter
LOUD_DB = 10  # above the foot of that range
SLACK_FRAMES = 15  # codecs pad each end
RHYTHM_POINTS = 1024
RHYTHM_BINS = np.arange(8, 136)  # 0.8 to 13 Hz
DETAIL = slice(13, 40)  # the MFCCs that are finer than what an actor can repeat
BLOCK_ROWS = 512
# Correlations, from the cheapest test to the surest. An actor's takes of one line can pass the
# first two, but reach about 0.6 in the last.
SAME_RHYTHM, SAME_LEVEL, SAME_DETAIL = 0.85, 0.95, 0.68


def find_twins(examples: Examples) -> dict[int, set[int]]:
    """For each row that has any, the other rows that hold the same sound or numbers."""
    same: defaultdict[str, set[int]] = defaultdict(set)
    for index, mark in enumerate(examples.fingerprints):
        same[mark].add(index)
    twins = {index: rows - {index} for rows in same.values() if len(rows) > 1 for index in rows}
    if examples.is_audio:
        for one, other in same_sounds(examples.frames, len(examples.dataset)):
            twins.setdefault(one, set()).add(other)
            twins.setdefault(other, set()).add(one)
    return twins


def copies_of_tested(
    dataset: Dataset, is_tested: NDArray[np.bool_], twins: dict[int, set[int]]
) -> dict[int, str]:
    """The untested rows that must not be learned from, each with the reason."""
    reasons = {}
    for index in sorted(twins):
        tested = [twin for twin in twins[index] if is_tested[twin]]
        if tested and not is_tested[index]:
            name = dataset.rows[min(tested)].name
            reasons[index] = f"the same as {name}, so not learned when that is tested"
    return reasons


def same_sounds(frames_of: Callable[[int], Frames], count: int) -> Iterator[tuple[int, int]]:
    """The pairs among `count` clips that are one recording."""
    levels = [_level(frames_of(index)) for index in range(count)]
    for one, other in _alike_in_rhythm(levels):
        own, others = _aligned(levels[one], levels[other])
        first, second = levels[one][own], levels[other][others]
        is_loud = np.minimum(first, second) > LOUD_DB
        if not is_loud.any() or _correlation(first, second) < SAME_LEVEL:
            continue
        details = (
            frames_of(i)["mfcc"][at][is_loud, DETAIL] for i, at in ((one, own), (other, others))
        )
        if np.median(_correlation(*details)) > SAME_DETAIL:
            yield one, other


def _level(frames: Frames) -> Floats:
    """In decibels above the foot of the range, so that neither gain nor padding counts."""
    level_db = 10 * np.log10((10 ** (frames["mfcc"] @ DCT.T[:, KEPT_BANDS] / 10)).sum(axis=1))
    return np.maximum(level_db - level_db.max() + RANGE_DB, 0)


def _alike_in_rhythm(levels: list[Floats]) -> Iterator[tuple[int, int]]:
    lengths, rhythms = np.array(list(map(len, levels))), np.array(list(map(_rhythm, levels)))
    order = np.argsort(lengths)
    for start in range(0, len(order), BLOCK_ROWS):
        block = order[start : start + BLOCK_ROWS]
        longest = lengths[block[-1]] + 2 * SLACK_FRAMES
        near = order[start : np.searchsorted(lengths[order], longest, "right")]
        for one, other in np.argwhere(np.triu(rhythms[block] @ rhythms[near].T > SAME_RHYTHM, 1)):
            if lengths[near[other]] - lengths[block[one]] <= 2 * SLACK_FRAMES:
                yield int(block[one]), int(near[other])


def _rhythm(level: Floats) -> Floats:
    """The level's magnitude spectrum, which a delay leaves alone. It has unit length."""
    folded = np.pad(level, (0, -len(level) % RHYTHM_POINTS)).reshape(-1, RHYTHM_POINTS).sum(axis=0)
    return _standard(np.abs(np.fft.rfft(folded))[RHYTHM_BINS] * RHYTHM_BINS)


def _aligned(shorter: Floats, longer: Floats) -> tuple[slice, slice]:
    """The frames of each that lie over the other's, at the delay that fits best."""
    padded = np.pad(shorter, (SLACK_FRAMES, SLACK_FRAMES + len(longer) - len(shorter)))
    delay = int(np.correlate(padded, longer).argmax()) - SLACK_FRAMES
    own, others = max(delay, 0), max(-delay, 0)
    size = max(0, min(len(shorter) - own, len(longer) - others))
    return slice(own, own + size), slice(others, others + size)


def _correlation(first: Floats, second: Floats) -> Floats:
    """Along the first axis."""
    return (_standard(first) * _standard(second)).sum(axis=0)


def _standard(values: NDArray) -> Floats:
    centred = values - values.mean(axis=0)
    return centred / np.maximum(np.linalg.norm(centred, axis=0), 1e-6)
