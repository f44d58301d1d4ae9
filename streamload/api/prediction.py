"""What `predict` does, for the command and for Python: files, manifests or feature tables."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple, cast

from streamload.api import batch
from streamload.api.analysis import Analysis, Options
from streamload.audio.files import File
from streamload.errors import InputError, warn
from streamload.messages import Message, Result
from streamload.models.model import Model
from streamload.outputs.exports.embeddings import embedding_columns
from streamload.outputs.exports.tables import Row, aligned, body_of, flat

# The readers of tables are imported only for these, to keep the start of a plain run short.
TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".parquet", ".arff", ".textgrid")
DATA_OPTIONS = ("where", "columns", "audio", "pattern", "map")
OF_FEATURE_TABLES = {"model", "speaking_task", "prior", "baseline", *DATA_OPTIONS} - {"audio"}


class Work(NamedTuple):
    recordings: Sequence[batch.Recording]
    run: Callable[[], Generator[batch.Predicted, None, None]]
    skipped: Sequence[str] = ()  # each row that names nothing to score, and why


def prepare(paths: Sequence[File], *, progress: bool = False, **keywords: Any) -> Work:
    """Check everything, and score nothing yet. A keyword that is None, False or [] is not given."""
    given = {
        name: value
        for name, value in keywords.items()
        if value not in (None, [], ()) and value is not False
    }
    are_tables = paths and all(Path(path).suffix.lower() in TABLE_SUFFIXES for path in paths)
    if are_tables:
        from streamload.api import tables

        if models := tables.models_for(Path(paths[0]), cast(Options, given)):
            return _of_feature_tables(paths, models, given)
    data = {name: given.pop(name) for name in DATA_OPTIONS if name in given}
    asked = {name: given.pop(name, False) for name in ("timeline", "prosody", "embeddings")}
    baseline, on_cluster = given.pop("baseline", ()), bool(given.pop("scheduler", None))
    if "episodes" in given and not asked["timeline"]:
        raise InputError("episodes come only with --timeline, so their settings have no effect")
    if unknown := sorted(given.keys() - Options.__annotations__):
        raise InputError(f"there is no option {unknown[0]!r}")
    predictor, skipped = batch.Predictor(Analysis.of(**given), **asked, progress=progress), []
    if are_tables or data or baseline:
        from streamload.api import manifests

        recordings, faults = manifests.rows(paths, data, baseline, predictor)
        skipped = [f"{each.name}: {each.reason}" for each in faults]
    else:
        recordings = batch.recordings(paths)
    predictor.check(recordings)
    return Work(recordings, partial(predictor.run, recordings, on_cluster=on_cluster), skipped)


def _of_feature_tables(
    paths: Sequence[File], models: Sequence[Model], given: Mapping[str, Any]
) -> Work:
    from streamload.api import tables
    from streamload.corpora.options import DataOptions, listed

    if others := [name for name in given if name not in OF_FEATURE_TABLES]:
        raise InputError(f"{paths[0]} is a feature table, so it can have no --{others[0]}")
    options = DataOptions(**{name: given[name] for name in DATA_OPTIONS if name in given})
    recordings, baseline = batch.recordings(paths), listed(given.get("baseline", ()))
    files = [each.path for each in recordings]
    scorers = [tables.TableScorer(model, files, options, baseline) for model in models]
    return Work(recordings, partial(tables.run, recordings, scorers))


def predict(data: File | Iterable[File], **options: Any) -> list[Row]:
    """The rows that `streamload predict --out` writes, for manifests, folders or files.

    `options` are the command's, such as `prosody=True` or `baseline="condition=rest"`.
    `embeddings=True` adds a column for each number of the embedding.
    A row or file that cannot be scored is left out with a warning.

    >>> pandas.DataFrame(predict("manifest.csv", prosody=True))
    """
    if "scheduler" in options:
        raise InputError("there is no option 'scheduler'")
    work = prepare([data] if isinstance(data, str | PathLike) else list(data), **options)
    findings: list[batch.Finding] = []
    for fault in work.skipped:
        warn(f"left out {fault}")
    for _, own in work.run():
        try:
            findings += own
        except InputError as error:
            warn(f"left out {error}")
    rows = aligned(flat(body_of(each.message, each.about)) for each in findings)
    for name, values in embedding_columns([each.embedding for each in findings]).items():
        for row, value in zip(rows, values.tolist(), strict=True):
            row[name] = value
    return rows


def table(messages: Result | Iterable[Message | Result]) -> list[Row]:
    """Messages as the rows of a CSV export, each with the same columns.

    >>> pandas.DataFrame(table(timeline("interview.wav")))
    """
    each = [messages] if isinstance(messages, Result) else messages
    return aligned(flat(body_of(message)) for message in each)
