"""Giving each training window the offset of another voice, from any corpus.

Corpora differ in their classes as well as in their microphones. Left as they are, they would
teach that a recording which resembles one of them has that corpus's classes.
"""

from dataclasses import replace

import numpy as np

from streamload_tools.extraction.offsets import voice_offsets
from streamload_tools.training.windows import Windows

ORDINARY_OFFSET_SHARE = 0.1  # more would make all but the strongest emotions neutral


def with_voices_swapped(windows: Windows, seed: int) -> Windows:
    """The labelled corpora lend equally often, and so do the ordinary ones."""
    names, corpora = np.unique(windows.of_rows("corpus"), return_inverse=True)
    if len(names) == 1:
        return windows
    ordinary = windows.is_ordinary
    # Altered copies have lost much of their microphone, so their offset is another.
    voices = np.unique(windows.groups, return_inverse=True)[1] * 2 + windows.is_plain
    usual = np.ma.masked_invalid(windows.features).mean(axis=0).filled(0)
    known = np.where(np.isnan(windows.features), usual, windows.features)
    offsets = voice_offsets(known, windows.labels, voices, ~ordinary)[voices]

    odds = 1 / np.bincount(corpora)[corpora]
    for kind, share in ((ordinary, ORDINARY_OFFSET_SHARE), (~ordinary, 1 - ORDINARY_OFFSET_SHARE)):
        odds[kind] *= share / odds[kind].sum() if kind.any() else 0
    lenders = np.random.default_rng(seed).choice(len(windows), len(windows), p=odds / odds.sum())
    change = offsets[lenders] - offsets
    change -= change[~ordinary].mean(axis=0)  # the classes stay where they were, on average
    return replace(windows, features=windows.features + change.astype(np.float32))
