"""When two spellings mean the same heading or value, and which mean no value at all."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache

SHOWN = 8
LONGEST_NAME = 80
# As R, pandas, Praat, databases, spreadsheets and people write it. Case counts: Nan is a name.
MISSING = frozenset(
    (
        *("", "?", "-", "--", ".", "\u2013", "\u2014", "--undefined--", "NULL", "Null", "null"),
        *("NA", "na", "N/A", "N/a", "n/a", "<NA>", "NaN", "NAN", "nan", "-nan", "NaT"),
        *("#N/A", "#DIV/0!", "#NUM!", "#VALUE!"),
    )
)
# Forms of one word only. Whether `joy` is `happiness` is for a study to say.
EMOTION_FORMS = {
    "anger": ("angry", "ang"),
    "boredom": ("bored",),
    "calm": ("calmness",),
    "contempt": ("contemptuous",),
    "disgust": ("disgusted", "dis"),
    "excitement": ("excited", "exc"),
    "fear": ("fearful", "afraid", "fea"),
    "frustration": ("frustrated", "fru"),
    "happiness": ("happy", "hap"),
    "neutral": ("neutrality", "neu"),
    "sadness": ("sad",),
    "surprise": ("surprised", "sur"),
}
_NOUNS = {form: noun for noun, forms in EMOTION_FORMS.items() for form in forms}


@lru_cache(maxsize=1 << 16)
def heading_key(heading: str) -> str:
    """`Speaker ID` and `speaker_id` head the same column."""
    return re.sub(r"[\W_]+", "_", value_key(heading)).strip("_")


@lru_cache(maxsize=1 << 16)
def value_key(value: str) -> str:
    """`Anger` is `anger` and `1.0` is `1`, but `03` is not `3`."""
    value = " ".join(unicodedata.normalize("NFKC", value).casefold().split())
    return re.sub(r"^(-?\d+)[.,]0{1,2}$", r"\1", value)


def is_missing(cell: str) -> bool:
    return cell in MISSING


def label_key(label: str) -> str:
    """As `value_key`, and `angry` is `anger`, with or without a full stop."""
    key = re.sub(r"(?<=[^\W\d])\.$", "", value_key(label))
    return _NOUNS.get(key, key)


def usual_spellings(
    values: Iterable[str], key_of: Callable[[str], str] = value_key
) -> dict[str, str]:
    """Map each value to one spelling of it: the plain one if it occurs, else the commonest."""
    spellings: defaultdict[str, list[str]] = defaultdict(list)
    for value, _ in Counter(values).most_common():
        spellings[key_of(value)].append(value)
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
