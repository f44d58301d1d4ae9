"""When two spellings mean the same heading or value."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

SHOWN = 8
LONGEST_NAME = 80


@lru_cache(maxsize=1 << 16)
def heading_key(heading: str) -> str:
    """`Speaker ID` and `speaker_id` head the same column."""
    return re.sub(r"[\W_]+", "_", value_key(heading)).strip("_")


@lru_cache(maxsize=1 << 16)
def value_key(value: str) -> str:
    """`Anger` is `anger` and `1.0` is `1`, but `03` is not `3`."""
    value = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", value)


def usual_spellings(values: Iterable[str]) -> dict[str, str]:
    """Map each value to one spelling of it: the plain one if it occurs, else the commonest."""
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    for value, _ in Counter(values).most_common():
        spellings[value_key(value)].append(value)
    return {
        value: key if key in found else unicodedata.normalize("NFC", found[0])
        for key, found in spellings.items()
        for value in found
    }


def listing(names: Iterable[str]) -> str:
    """The first few names, quoted, for a one-line message."""
    names = list(dict.fromkeys(names))
    shown = ", ".join(map(_quoted, names[:SHOWN])) or "none"
    return shown if len(names) <= SHOWN else f"{shown} and {len(names) - SHOWN} more"


def _quoted(name: str) -> str:
    """A long path is told by its end."""
    return repr(name if len(name) <= LONGEST_NAME else f"...{name[-LONGEST_NAME:]}")
