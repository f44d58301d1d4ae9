"""Feature tables, scored row by row by a model that was trained on one."""

from collections.abc import Generator, Iterator, Sequence
from os import PathLike
from pathlib import Path

from streamload import corpora
from streamload.api.analysis import Options
from streamload.api.batch import Finding, Predicted, Recording
from streamload.api.threads import one_blas_thread
from streamload.corpora.sheets import read_sheet
from streamload.errors import InputError, warn
from streamload.features.prosody import MEASURES
from streamload.messages import Result
from streamload.models.folder import load
from streamload.models.model import Model
from streamload.pipeline.envelopes import Envelopes
from streamload.pipeline.gate import Span
from streamload.pipeline.scored import scored

ROWS_AT_ONCE = 1000


def models_for(path: Path, options: Options) -> list[Model] | None:
    """The models, if they score this table's numbers and not the recordings that it may list."""
    given = options.get("model", "emotion")
    listed = [given] if isinstance(given, str | PathLike) else given
    names = [name if isinstance(name, str) else Path(name) for name in listed]
    specs = [load(name).spec for name in names]
    measures = {name for spec in specs for name in spec.measures}
    if any(spec.needs_audio for spec in specs):
        return None
    if measures <= set(MEASURES) and not measures <= set(read_sheet(path).columns):
        return None
    task, prior = options.get("speaking_task"), options.get("prior", "everyday")
    return [load(name, speaking_task=task, prior=prior) for name in names]


def run(batch: Sequence[Recording], models: Sequence[Model]) -> Generator[Predicted, None, None]:
    """For each table, a result for each model and row."""
    for each in batch:
        results = (result for model in models for result in _results(each, model))
        yield each, (Finding(result, {"file": each.given}) for result in results)


def _results(recording: Recording, model: Model) -> Iterator[Result]:
    path = recording.path
    (table,) = corpora.load_each([([path], None)], measures=model.spec.measures)
    if table.features is None:
        raise InputError(f"{path} lists recordings, but model {model.task} needs their features")
    for skipped in table.skipped:
        warn(f"{path}: left out {skipped.name}: {skipped.reason}")
    envelopes = Envelopes(recording.name)
    for first in range(0, len(table), ROWS_AT_ONCE):
        rows = slice(first, first + ROWS_AT_ONCE)
        with one_blas_thread:
            scores = model.score_rows(table.features[rows])
        for row, score in zip(table.rows[rows], scores, strict=True):
            result = scored(Result, envelopes.stamp(model.task, 0.0), model, Span(0, 0), score)
            result.file, result.row = recording.given, row.name
            yield result
