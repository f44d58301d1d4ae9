"""`train --fine-tune`: from a data set's rows to a tuned encoder."""

from collections.abc import Iterator, Sequence

from streamload import paths
from streamload.corpora.dataset import Row
from streamload.errors import InputError
from streamload.frontend.frames import Floats
from streamload.models.encoder import Encoder
from streamload.progress import track
from streamload_tools.encoder.holdout import ORDINARY_HELD_SHARE, held_out
from streamload_tools.encoder.tuning import EPOCHS, fine_tune
from streamload_tools.extraction.augment import Acoustics
from streamload_tools.extraction.clips import samples_of


def tuned_encoder(
    rows: Sequence[Row],
    noise_rows: Sequence[Row] = (),
    room_rows: Sequence[Row] = (),
    *,
    epochs: int | None = None,
    seed: int = 0,
    resting_label: str | None = "neutral",
) -> Encoder:
    """Tune on all but the held-out speakers. A row whose label is None is ordinary speech."""
    labelled = {row.speaker_id for row in rows if row.label is not None}
    held = held_out(filter(None, labelled))
    held |= held_out({row.listed_id for row in rows} - labelled, ORDINARY_HELD_SHARE)
    if None in labelled or not labelled & held:
        raise InputError(
            "--fine-tune needs a speaker for every labelled row and two or more speakers in a "
            "corpus: the classifiers are checked on speakers that the encoder never predicted"
        )
    predicted = list(_read([row for row in rows if row.listed_id not in held], "Reading clips"))
    noises, rooms = (
        [samples for _, samples in _read(own, "Reading sounds") if samples.any()]
        for own in (noise_rows, room_rows)
    )
    return fine_tune(
        [samples for _, samples in predicted],
        [row.label for row, _ in predicted],
        [row.listed_id for row, _ in predicted],
        acoustics=Acoustics(noises, rooms),
        checkpoints=paths.cache_dir() / "checkpoints",
        epochs=epochs or EPOCHS,
        seed=seed,
        resting_label=resting_label,
    )


def _read(rows: Sequence[Row], description: str) -> Iterator[tuple[Row, Floats]]:
    for row in track(rows, description, len(rows)):
        try:
            yield row, samples_of(row)
        except (InputError, FileNotFoundError):
            continue  # training reads the same rows next, and reports those that it skips
