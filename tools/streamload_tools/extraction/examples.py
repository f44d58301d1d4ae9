"""A data set made ready to learn from: the features of every usable row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain

from streamload import parallel
from streamload.corpora import Dataset, Row
from streamload.errors import InputError, warn
from streamload.features.prosody import MODEL_MEASURES
from streamload.frontend.frames import Frames
from streamload.models.encoder import Encoder
from streamload_tools.extraction.clips import (
    ClipExtractor,
    ClipFeatures,
    Sounds,
    row_fingerprint,
    samples_of,
)
from streamload_tools.options import Options

FEWEST_ROWS_A_JOB, MOST_ROWS_A_JOB = 100, 400  # each job carries the encoder to its worker

Copies = list[ClipFeatures]
"""One row as it is, then altered."""


@dataclass(frozen=True)
class Examples:
    dataset: Dataset  # the usable rows; the others are in `skipped`
    clips: list[Copies]  # for each of those rows
    encoder: Encoder | None
    measures: list[str]
    ordinary: list[Copies] = field(default_factory=list)  # unlabelled speech at rest
    noise: list[ClipFeatures] = field(default_factory=list)  # sounds that are not speech

    @property
    def is_audio(self) -> bool:
        return self.dataset.features is None

    @property
    def fingerprints(self) -> list[str]:
        return [copies[0].fingerprint for copies in self.clips]

    @property
    def groups(self) -> list[str]:
        """What no inner fold divides. With no speakers or sessions, copies of a row go with it."""
        groups = self.dataset.groups.tolist()
        if self.dataset.grouping not in ("recording", "row"):
            return groups
        first: dict[str, str] = {}
        return list(map(first.setdefault, self.fingerprints, groups))

    def frames(self, index: int) -> Frames:
        return self.clips[index][0].frames

    def subset(self, indices: Sequence[int]) -> "Examples":
        clips = [self.clips[index] for index in indices]
        return replace(self, dataset=self.dataset.subset(indices), clips=clips)

    def without(self, reasons: Mapping[int, str]) -> "Examples":
        clips = [copies for index, copies in enumerate(self.clips) if index not in reasons]
        return replace(self, dataset=self.dataset.without(reasons), clips=clips)


def extract(
    dataset: Dataset,
    options: Options,
    encoder: Encoder | None = None,
    *,
    ordinary: Sequence[Row] = (),
    noise: Sequence[Row] = (),
    rooms: Sequence[Row] = (),
) -> Examples:
    """Compute every row's features, or fetch them from the cache."""
    if dataset.features is not None:
        pairs = zip(dataset.rows, dataset.features, strict=True)
        clips = [[ClipFeatures(row, row_fingerprint(own), own[None])] for row, own in pairs]
        return Examples(dataset, clips, None, list(dataset.feature_names or ()))
    sounds, responses = _readable(noise), _readable(rooms)
    altering = Sounds(tuple(sounds.rows), tuple(responses.rows))
    extractor = ClipExtractor(
        encoder, options.window_frames, options.augment, options.seed, altering
    )
    dataset, clips = _extract_all(extractor, dataset, "Analysing clips")
    at_rest, resting = _extract_all(extractor, Dataset(ordinary), "Analysing ordinary speech")
    _, noises = _extract_all(replace(extractor, is_gated=False), sounds, "Analysing noises")
    if noise and not noises:
        message = "no --noise sound is long enough to score, so none is learned as one to reject"
        warn(message)
    dataset = replace(
        dataset, skipped=[*dataset.skipped, *at_rest.skipped, *sounds.skipped, *responses.skipped]
    )
    return Examples(dataset, clips, encoder, list(MODEL_MEASURES), resting, list(chain(*noises)))


def _readable(rows: Sequence[Row]) -> Dataset:
    """One unreadable sound among those that alter clips would cost every altered copy."""
    reasons = {}
    for index, row in enumerate(rows):
        try:
            samples_of(row)
        except InputError as error:
            reasons[index] = row.fault(error)
    return Dataset(rows).without(reasons)


def _extract_all(
    extractor: ClipExtractor, dataset: Dataset, description: str
) -> tuple[Dataset, list[Copies]]:
    """The usable rows, and the features of each."""
    size = min(MOST_ROWS_A_JOB, max(len(dataset) // 4, FEWEST_ROWS_A_JOB))
    jobs = [dataset.rows[start : start + size] for start in range(0, len(dataset), size)]
    work, sizes = partial(_extract_rows, extractor), list(map(len, jobs))
    done = list(chain(*parallel.run(work, jobs, description, sizes=sizes)))
    reasons = {index: why for index, why in enumerate(done) if isinstance(why, str)}
    return dataset.without(reasons), [copies for copies in done if isinstance(copies, list)]


def _extract_rows(extractor: ClipExtractor, rows: Sequence[Row]) -> list[Copies | str]:
    """Each row's copies, or why it cannot be used."""
    done: list[Copies | str] = []
    for row in rows:
        try:
            done.append(extractor.extract(row))
        except InputError as error:
            done.append(row.fault(error))
    return done
