"""Which speakers the encoder never hears."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable

from streamload.corpora.speakers import person

LABELLED_HELD_SHARE = 1 / 6
ORDINARY_HELD_SHARE = 1 / 2  # the thresholds hang on the rarest twentieth of its windows


def corpus_of(speaker: str) -> str:
    """Ids look like "crema-d/1001"; those without a slash count as one corpus."""
    return speaker.partition("/")[0] if "/" in speaker else ""


def held_out(
    speakers: Iterable[str], share: float = LABELLED_HELD_SHARE, seed: int = 0
) -> set[str]:
    """Choose about `share` of each corpus's speakers, whatever their order or repetition.

    A tuned encoder is overconfident on voices it has heard, so the blend, the calibration and
    the thresholds are fitted on these. A corpus with one speaker keeps that one for training.
    A person with ids in several folders counts in the first, and is held out of them all.
    """
    corpora: defaultdict[str, set[str]] = defaultdict(set)
    first: dict[str, str] = {}
    usual_ids = {each: first.setdefault(person(each), each) for each in sorted(set(speakers))}
    for speaker in usual_ids.values():
        corpora[corpus_of(speaker)].add(speaker)
    chosen: set[str] = set()
    for members in corpora.values():
        count = min(len(members) - 1, max(1, round(len(members) * share)))
        # A hash, unlike a shuffle, gives the same order under every NumPy and Python.
        ranked = sorted(
            members, key=lambda name: hashlib.sha256(f"{seed}:{name}".encode()).digest()
        )
        chosen.update(ranked[:count])
    return {speaker for speaker, usual in usual_ids.items() if usual in chosen}
