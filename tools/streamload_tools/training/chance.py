"""Whether a score could be luck."""

import numpy as np

from streamload_tools.training.windows import Indices, Windows

STANDARD_ERRORS = 2  # a useless model passes about one time in forty


def beats_chance(clips: Windows, predicted: Indices, classes: int) -> bool:
    """Clips of one speaker err together, so the error also counts the spread between groups."""
    recalls, variance = [], 0.0
    for label in np.unique(clips.labels):
        own = clips.labels == label
        hits = predicted[own] == label
        _, group = np.unique(clips.groups[own], return_inverse=True)
        between_groups = np.square(np.bincount(group, hits - hits.mean())).sum() / len(hits) ** 2
        between_clips = (1 / classes) * (1 - 1 / classes) / len(hits)
        recalls.append(hits.mean())
        variance += max(between_groups, between_clips)
    error = np.sqrt(variance) / len(recalls)
    return bool(np.mean(recalls) - STANDARD_ERRORS * error > 1 / classes)
