"""Which of the test voices a model, or its encoder, has met before."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from streamload.models.model import Model
from streamload_tools.corpora import Row, Skipped
from streamload_tools.corpora.layouts import is_published, published_speaker
from streamload_tools.corpora.spelling import listing, value_key
from streamload_tools.evaluation.outcome import Outcome


@dataclass
class Overlap:
    """Voices are speaker ids, or recordings where no speaker is named."""

    by_model: set[str] = field(default_factory=set)
    by_encoder: set[str] = field(default_factory=set)
    namesakes: set[str] = field(default_factory=set)  # perhaps seen, in a folder since renamed
    recordings: list[Skipped] = field(default_factory=list)
    is_knowable: bool = True

    @property
    def seen(self) -> set[str]:
        return self.by_model | self.by_encoder

    @property
    def is_unseen(self) -> bool | None:
        if self.seen:
            return False
        return True if self.is_knowable and not self.namesakes else None

    def add(self, model: Model, outcomes: Sequence[Outcome]) -> None:
        """A speaker is known by id, by a published file name, or by any recording of theirs."""
        rows, recordings = [outcome.row for outcome in outcomes], set(model.spec.recordings)
        known = [outcome.row for outcome in outcomes if outcome.fingerprint in recordings]
        self.recordings += [Skipped(row.name, "the model was trained on it") for row in known]
        self.by_model |= set(map(voice, known)) | self._among(rows, model.spec.speakers)
        self.is_knowable &= bool(model.spec.speakers) and all(row.speaker for row in rows)
        self.add_encoder(model, outcomes)

    def add_encoder(self, model: Model, outcomes: Sequence[Outcome]) -> None:
        if model.encoder:
            self.by_encoder |= self._among([each.row for each in outcomes], model.encoder.speakers)

    def caveats(self) -> list[str]:
        caveats = []
        if self.by_model:
            copies = f", and on {len(self.recordings)} of these very clips" * bool(self.recordings)
            caveats.append(
                f"Not unseen speakers, so the score is optimistic: the model was trained on "
                f"{listing(sorted(self.by_model))}{copies}."
            )
        if only_encoder := self.by_encoder - self.by_model:
            caveats.append(
                "Not unseen speakers, so the score is optimistic: the encoder was trained on "
                f"{listing(sorted(only_encoder))}. With --encoder whisper-tiny it has met none."
            )
        if doubtful := self.namesakes - self.seen:
            caveats.append(
                f"Training speakers have the same names as {listing(sorted(doubtful))}. "
                "If they are the same people, the score is optimistic."
            )
        return caveats

    def _among(self, rows: Sequence[Row], speakers: Iterable[str]) -> set[str]:
        known = set(map(_key, speakers))
        self.namesakes |= _namesakes(rows, known)
        return {voice(row) for row in rows if not known.isdisjoint(_ids(row))}


def voice(row: Row) -> str:
    return row.speaker_id or row.name


def _ids(row: Row) -> list[tuple[str, str]]:
    published = published_speaker(row.path.as_posix() if row.path else row.name)
    return [_key(speaker) for speaker in (row.speaker_id, published) if speaker]


def _key(speaker_id: str) -> tuple[str, str]:
    """Spreadsheets turn speaker 03 into 3."""
    corpus, _, name = value_key(speaker_id).partition("/")
    return corpus, re.sub(r"^0+(?=\d)", "", name)


def _namesakes(rows: Iterable[Row], known: set[tuple[str, str]]) -> set[str]:
    """The speakers of any corpus that has most of its names in common with a known one."""
    tested: defaultdict[str, set[str]] = defaultdict(set)
    for row in rows:
        if row.speaker_id and not is_published(row.corpus):
            tested[row.corpus].add(row.speaker_id)
    found: set[str] = set()
    for speakers in tested.values():
        for corpus in {corpus for corpus, _ in known}:
            alike = {speaker for speaker in speakers if (corpus, _key(speaker)[1]) in known}
            found |= alike if 2 * len(alike) >= len(speakers) else set()
    return found
