"""Which of the test voices a model, or its encoder, has met before."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from streamload.corpora import KnownSpeakers, Row, Skipped
from streamload.corpora.spelling import listing
from streamload.models.model import Model
from streamload_tools.evaluation.trial import RowPrediction


@dataclass
class Overlap:
    """Voices are speaker ids, or recordings where no speaker is named."""

    by_model: set[str] = field(default_factory=set)
    by_encoder: set[str] = field(default_factory=set)
    namesakes: set[str] = field(default_factory=set)  # seen, but under another folder's name
    recordings: list[Skipped] = field(default_factory=list)
    is_knowable: bool = True

    @property
    def seen(self) -> set[str]:
        return self.by_model | self.by_encoder

    @property
    def is_unseen(self) -> bool | None:
        if self.seen:
            return False
        return True if self.is_knowable else None

    def add(self, model: Model, predictions: Sequence[RowPrediction]) -> None:
        """A speaker is known by id, by a published file name, or by any recording of theirs."""
        rows, recordings = (
            [prediction.row for prediction in predictions],
            set(model.spec.recordings),
        )
        known = [
            prediction.row for prediction in predictions if prediction.fingerprint in recordings
        ]
        self.recordings += [Skipped(row.name, "the model was trained on it") for row in known]
        self.by_model |= set(map(voice, known)) | self._among(rows, model.spec.speakers)
        self.is_knowable &= bool(model.spec.speakers) and all(row.speaker for row in rows)
        self.add_encoder(model, predictions)

    def add_encoder(self, model: Model, predictions: Sequence[RowPrediction]) -> None:
        if model.encoder:
            self.by_encoder |= self._among(
                [each.row for each in predictions], model.encoder.speakers
            )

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
        if self.namesakes:
            caveats.append(
                f"Training speakers have the same names as {listing(sorted(self.namesakes))}, and "
                "so count as the same people. If they are not, give them other names."
            )
        return caveats

    def _among(self, rows: Sequence[Row], speakers: Iterable[str]) -> set[str]:
        known = KnownSpeakers(speakers)
        met = [row for row in rows if row in known]
        self.namesakes |= {voice(row) for row in met if not known.has_id(row)}
        return set(map(voice, met))


def voice(row: Row) -> str:
    return row.speaker_id or row.name
