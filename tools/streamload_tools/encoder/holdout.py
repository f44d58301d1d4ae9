"""Which speakers the encoder never hears."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

HELD_OUT_SHARE = 1 / 6


def corpus_of(speaker: str) -> str:
    """Ids look like "crema-d/1001"; those without a slash count as one corpus."""
    return speaker.rpartition("/")[0]


def held_out(speakers: Iterable[str], seed: int = 0) -> set[str]:
    """Choose about a sixth of each corpus's speakers, whatever their order or repetition.

    A tuned encoder is overconfident on voices it has heard, so the blend, the calibration and
    the thresholds are fitted on these. A corpus with one speaker keeps that one for training.
    """
    corpora: defaultdict[str, set[str]] = defaultdict(set)
    for speaker in speakers:
        corpora[corpus_of(speaker)].add(speaker)
    chosen: set[str] = set()
    for members in corpora.values():
        count = min(len(members) - 1, max(1, round(len(members) * HELD_OUT_SHARE)))
        # A hash, unlike a shuffle, gives the same order under every NumPy and Python.
        ranked = sorted(
            members, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest()
        )
        chosen.update(ranked[:count])
    return chosen
