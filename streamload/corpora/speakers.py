"""Who is who: the one rule by which two speaker ids are the same person."""

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING

from streamload.corpora.layouts import is_published, published_speaker
from streamload.corpora.spelling import value_key

if TYPE_CHECKING:
    from streamload.corpora.dataset import Row


def person(speaker_id: str) -> str:
    """`emodb/03` is nobody else's 03, but `day1/ann` and `day2/Ann` are both `ann`.

    One study's sessions often lie in separate folders, with the same people in each.
    """
    corpus, _, name = value_key(speaker_id).partition("/")
    return f"{corpus}/{name}" if is_published(corpus) else name or corpus


class KnownSpeakers:
    """The speakers whom a model or an encoder lists. `row in known` says if it met that voice."""

    def __init__(self, speaker_ids: Iterable[str | None]) -> None:
        listed = set(filter(None, speaker_ids))
        self._ids, self._people = set(map(_unpadded, listed)), set(map(person, listed))

    def __contains__(self, row: "Row") -> bool:
        return self.has_id(row) or row.person in self._people

    def has_id(self, row: "Row") -> bool:
        """Whether the corpus agrees as well as the name, be it only by a published file name."""
        ids = [row.listed_id]
        if not is_published(row.corpus):
            ids.append(published_speaker(row.path.as_posix() if row.path else row.name) or "")
        return any(_unpadded(each) in self._ids for each in ids)


def _unpadded(speaker_id: str) -> str:
    """A spreadsheet turns a corpus's speaker 03 into 3."""
    return re.sub(r"/0+(?=\d+$)", "/", value_key(speaker_id))
