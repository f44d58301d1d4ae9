"""Finding one recording under two names, even at another gain or in another format."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Floats, Frames
from streamload_tools.corpora import Dataset
from streamload_tools.examples import Examples

POINTS = 256
RANGE_DB = 35  # codecs rewrite whatever is quieter
SAME_ABOVE = 0.995  # correlation; an actor saying a line twice reaches about 0.99
LENGTH_SLACK_FRAMES = 15  # codecs pad the end
BLOCK_ROWS = 512


def find_twins(examples: Examples) -> dict[int, set[int]]:
    """For each row that has any, the other rows that hold the same sound or numbers."""
    twins: defaultdict[int, set[int]] = defaultdict(set)
    if not examples.is_audio:
        same: defaultdict[str, set[int]] = defaultdict(set)
        for index, mark in enumerate(examples.fingerprints):
            same[mark].add(index)
        return {index: rows for rows in same.values() if len(rows) > 1 for index in rows}
    sketches = [_contour(examples.frames(index)) for index in range(len(examples.dataset))]
    contours, lengths = map(np.array, zip(*sketches, strict=True))
    order = np.argsort(lengths)
    for start in range(0, len(order), BLOCK_ROWS):
        block = order[start : start + BLOCK_ROWS]
        stop = np.searchsorted(lengths[order], lengths[block[-1]] + LENGTH_SLACK_FRAMES, "right")
        near = order[start:stop]
        for one, other in np.argwhere(contours[block] @ contours[near].T > SAME_ABOVE):
            first, second = int(block[one]), int(near[other])
            if abs(lengths[first] - lengths[second]) <= LENGTH_SLACK_FRAMES and first != second:
                twins[first].add(second)
                twins[second].add(first)
    return dict(twins)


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


def _contour(frames: Frames) -> tuple[Floats, int]:
    """The course of the level, centred and of unit length, and the number of frames."""
    level = frames["level_db"]
    level = np.maximum(level - level.max() + RANGE_DB, 0)
    stride = 2 ** max(0, int(np.ceil(np.log2(len(level) / POINTS))))
    contour = np.pad(level, (0, POINTS * stride - len(level))).reshape(POINTS, -1).mean(axis=1)
    own = contour[: -(-len(level) // stride)]
    own -= own.mean()
    return contour / max(np.linalg.norm(contour), 1e-6), len(level)
