"""A data set made ready to learn from: the features of every usable row."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from streamload import parallel, paths
from streamload.corpora.dataset import Dataset, Row
from streamload.errors import InputError, StreamloadWarning
from streamload.features.prosody import MODEL_MEASURES
from streamload.frontend.frames import Frames
from streamload.models import folder
from streamload.models.encoder import Encoder
from streamload_tools.encoder import whisper
from streamload_tools.extraction.clips import Heard, Noises, Take, hear, row_fingerprint, samples_of
from streamload_tools.options import Options

FEWEST_ROWS_A_JOB, MOST_ROWS_A_JOB = 100, 400  # each job carries the encoder to its worker


@dataclass(frozen=True)
class Examples:
    dataset: Dataset  # the usable rows; the others are in `skipped`
    heard: list[list[Heard]]  # for each row: as it is, then its altered copies
    encoder: Encoder | None
    measures: list[str]
    ordinary: list[list[Heard]] = field(default_factory=list)  # unlabelled speech at rest
    noise: list[Heard] = field(default_factory=list)  # sounds that are not speech

    @property
    def is_audio(self) -> bool:
        return self.dataset.features is None

    @property
    def fingerprints(self) -> list[str]:
        return [takes[0].fingerprint for takes in self.heard]

    @property
    def groups(self) -> list[str]:
        """What no inner fold divides. With no speakers or sessions, copies of a row go with it."""
        groups = self.dataset.groups.tolist()
        if self.dataset.grouping not in ("recording", "row"):
            return groups
        first: dict[str, str] = {}
        return list(map(first.setdefault, self.fingerprints, groups))

    def frames(self, index: int) -> Frames:
        return frames_of(self.dataset.rows[index])

    def subset(self, indices: Sequence[int]) -> "Examples":
        heard = [self.heard[index] for index in indices]
        return replace(self, dataset=self.dataset.subset(indices), heard=heard)

    def without(self, reasons: Mapping[int, str]) -> "Examples":
        heard = [takes for index, takes in enumerate(self.heard) if index not in reasons]
        return replace(self, dataset=self.dataset.without(reasons), heard=heard)


def frames_of(row: Row) -> Frames:
    """A row's frames, from the cache if it has been heard before."""
    return Take(row).frames()


def find_encoder(name: str) -> Encoder | None:
    if name == "none":
        return None
    if name in ("whisper-tiny", "whisper-base"):
        return whisper.frozen(name.removeprefix("whisper-"))
    if not name.endswith(".onnx"):
        if encoder := folder.load(name).encoder:
            return encoder
        raise InputError(f"the model {name} has no encoder: for prosody alone, use --encoder none")
    onnx = Path(name).read_bytes()
    try:
        return Encoder(onnx)
    except Exception as error:  # onnxruntime's errors share no narrower base class
        raise InputError(f"{name} is not an encoder's ONNX file") from error


def prepare(
    dataset: Dataset,
    options: Options,
    *,
    ordinary: Sequence[Row] = (),
    noise: Sequence[Row] = (),
    encoder: Encoder | None = None,
) -> Examples:
    """Compute, or fetch from the cache, every row's features. `encoder` overrides the options'."""
    cache = paths.cache_dir()
    if dataset.features is not None:
        heard = [
            [Heard(Take(row, cache=cache), row_fingerprint(values), [], 1, values[None])]
            for row, values in zip(dataset.rows, dataset.features, strict=True)
        ]
        return Examples(dataset, heard, None, list(dataset.feature_names or ()))

    # One unreadable sound among those mixed in would cost every altered copy.
    sounds = Dataset(noise).without(_reasons(list(map(_unreadable, noise))))
    ear = _Ear(encoder or find_encoder(options.encoder), options, Noises(tuple(sounds.rows)), cache)
    labelled = ear.hear_all(dataset.rows, "Hearing clips")
    at_rest = ear.hear_all(ordinary, "Hearing ordinary speech")
    noises = _usable(replace(ear, gated=False).hear_all(sounds.rows, "Hearing noises"))
    if noise and not noises:
        message = "no --noise sound is long enough to score, so none is learned as one to reject"
        warnings.warn(message, StreamloadWarning, stacklevel=2)
    dataset = dataset.without(_reasons(labelled))
    unused = [*Dataset(ordinary).without(_reasons(at_rest)).skipped, *sounds.skipped]
    return Examples(
        replace(dataset, skipped=[*dataset.skipped, *unused]),
        _usable(labelled),
        ear.encoder,
        list(MODEL_MEASURES),
        _usable(at_rest),
        list(chain(*noises)),
    )


Outcome = list[Heard] | str  # a row's takes, or why it cannot be used


def _reasons(outcomes: Sequence[Outcome | None]) -> dict[int, str]:
    return {index: why for index, why in enumerate(outcomes) if isinstance(why, str)}


def _unreadable(row: Row) -> str | None:
    try:
        samples_of(row)
    except InputError as error:
        return row.fault(error)
    return None


def _usable(outcomes: list[Outcome]) -> list[list[Heard]]:
    return [outcome for outcome in outcomes if isinstance(outcome, list)]


@dataclass(frozen=True)
class _Ear:
    """All that a worker needs to hear rows."""

    encoder: Encoder | None
    options: Options
    noises: Noises
    cache: Path
    gated: bool = True

    def hear_all(self, rows: Sequence[Row], description: str) -> list[Outcome]:
        size = min(MOST_ROWS_A_JOB, max(len(rows) // 4, FEWEST_ROWS_A_JOB))
        jobs = [rows[start : start + size] for start in range(0, len(rows), size)]
        return list(chain(*parallel.run(self._hear_rows, jobs, description)))

    def _hear_rows(self, rows: Sequence[Row]) -> list[Outcome]:
        return list(map(self._hear_row, rows))

    def _hear_row(self, row: Row) -> Outcome:
        takes, length = [], self.options.window_frames
        for copy in range(1 + self.options.augment):
            take = Take(row, copy, self.options.seed, self.noises, self.cache)
            try:
                takes.append(hear(take, self.encoder, MODEL_MEASURES, length, gated=self.gated))
            except InputError as error:
                if not copy:  # an altered copy that drowned in its noise is no loss
                    return row.fault(error)
        return takes
