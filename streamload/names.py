"""Names that become part of a topic or a file name: streams, tasks and speakers."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import count

from streamload.errors import InputError

MAX_NAME_LENGTH = 64
JOINERS = "\u200c\u200d"  # part of the spelling in Persian and in the scripts of South Asia


def check_name(name: str, kind: str) -> str:
    """Return `name` if it can neither leave a folder nor forge a topic."""
    if len(name) > MAX_NAME_LENGTH or as_name(name) != name:
        raise InputError(
            f"{name[:80]!r} cannot be a {kind} name: use up to {MAX_NAME_LENGTH} letters, digits, "
            "'_', '-' or '.', starting with a letter or digit"
        )
    return name


def as_name(text: str) -> str:
    """The nearest valid name to free text, such as a file's stem or a column's heading."""
    spaced = re.sub(r"[^\w.-]", lambda found: found[0] if _is_mark(found[0]) else " ", text)
    name = re.sub(" +", "_", spaced)
    return re.sub(r"^\W+", "", name)[:MAX_NAME_LENGTH] or "_"


def distinct_names(texts: Sequence[str], taken: Iterable[str] = ()) -> list[str]:
    """A name for each text. Repeats are numbered, but never with another text's own name.

    >>> distinct_names(["take", "take", "take-2"])
    ['take', 'take-3', 'take-2']
    """
    wanted = [as_name(text) for text in texts]
    used = set(map(_folded, taken))
    reserved = used | set(map(_folded, wanted))
    numbers = {key: count(2) for key in reserved}
    names = wanted.copy()
    # "a_b" has a better claim to that name than "a b".
    for index in sorted(range(len(texts)), key=lambda index: wanted[index] != texts[index]):
        stem = wanted[index]
        if (key := _folded(stem)) in used:
            while _folded(names[index]) in reserved:
                ending = f"-{next(numbers[key])}"
                names[index] = stem[: MAX_NAME_LENGTH - len(ending)] + ending
            reserved.add(_folded(names[index]))
        used.add(key)
    return names


def channel_names(name: str, channels: int) -> list[str]:
    """The streams of `--channel each`."""
    endings = [f"-{number}" for number in range(1, channels + 1)]
    return [name[: MAX_NAME_LENGTH - len(ending)] + ending for ending in endings]


def _is_mark(character: str) -> bool:
    """Accents and the vowels of many scripts, which Python does not count as letters."""
    return character in JOINERS or unicodedata.category(character).startswith("M")


def _folded(name: str) -> str:
    """Some file systems ignore case, and how an accent is encoded."""
    return unicodedata.normalize("NFD", name.casefold())
