"""Feature tables, scored row by row by a model that was trained on one."""

from collections.abc import Generator, Iterator, Sequence
from pathlib import Path

from streamload.api.audio import as_text
from streamload.api.batch import Predicted, Recording
from streamload.api.threads import one_blas_thread
from streamload.errors import InputError, warn
from streamload.messages import Result
from streamload.models.folder import load
from streamload.models.model import Model
from streamload.pipeline.envelopes import Envelopes
from streamload.pipeline.gate import Span
from streamload.pipeline.scored import scored

SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".arff")
ROWS_AT_ONCE = 1000


def are_tables(batch: Sequence[Recording]) -> bool:
    return all(Path(each.given).suffix.lower() in SUFFIXES for each in batch)


def run(
    batch: Sequence[Recording], names: Sequence[str], speaking_task: str | None
) -> Generator[Predicted, None, None]:
    """For each table, a result for each model and row."""
    models = [load(name, speaking_task=speaking_task) for name in names]
    for model in models:
        if model.encoder or model.spec.has_method_a:
            raise InputError(
                f"{batch[0].given} is not audio, and model {model.task} does not score tables"
            )
    for each in batch:
        yield each, (result for model in models for result in _results(each, model))


def _results(recording: Recording, model: Model) -> Iterator[Result]:
    from streamload import corpora

    path = recording.given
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
            result.file, result.row = as_text(path), row.name
            yield result
