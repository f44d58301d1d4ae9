"""Feature tables, scored row by row by a model that was trained on one."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from itertools import groupby, islice
from os import PathLike
from pathlib import Path

import numpy as np

from streamload.api.analysis import Options
from streamload.api.batch import Finding, Predicted, Recording
from streamload.api.manifests import own_cells, resting, result_keys
from streamload.api.threads import one_blas_thread
from streamload.corpora import DataOptions, Dataset, Row, load_each
from streamload.corpora.sheets import read_sheet
from streamload.corpora.spelling import listing
from streamload.errors import InputError, warn
from streamload.features.prosody import MEASURES
from streamload.frontend.frames import Floats
from streamload.messages import Result
from streamload.models.folder import load, spec_of
from streamload.models.model import Model
from streamload.models.score import Score
from streamload.models.scoring import mean_features
from streamload.pipeline.envelopes import Envelopes
from streamload.pipeline.gate import Span
from streamload.pipeline.scored import scored

ROWS_AT_ONCE = 1000


def models_for(path: Path, options: Options) -> list[Model] | None:
    """The models, if they score this table's numbers and not the recordings that it may list."""
    given = options.get("model", "emotion")
    listed = [given] if isinstance(given, str | PathLike) else given
    names = [name if isinstance(name, str) else Path(name) for name in listed]
    specs = [spec_of(name) for name in names]
    measures = {name for spec in specs for name in spec.measures}
    if any(spec.needs_audio for spec in specs):
        return None
    if measures <= set(MEASURES) and not measures <= set(read_sheet(path).columns):
        return None
    task, prior = options.get("speaking_task"), options.get("prior", "everyday")
    return [load(name, speaking_task=task, prior=prior) for name in names]


class TableScorer:
    """One model on feature tables. `baseline` picks the rows at rest, from all `paths`."""

    def __init__(
        self, model: Model, paths: Sequence[Path], options: DataOptions, baseline: Sequence[str]
    ) -> None:
        self.model, self._options = model, options
        self._usual = self._usual_features(paths, baseline) if baseline else {}
        if model.spec.needs_baseline and not baseline:
            warn(
                f"model {model.task} judges a speaker against their own baseline: "
                "pick its rows, as in --baseline condition=rest"
            )

    def results(self, recording: Recording) -> Iterator[tuple[Row, Result]]:
        model, table = self.model, self._load([recording.path], self._options)
        for skipped in table.skipped:
            warn(f"{recording.path}: left out {skipped.name}: {skipped.reason}")
        lacking = [row.speaker or row.name for row in table.rows if row.person not in self._usual]
        if self._usual and lacking:
            warn(f"scored without a baseline, for want of rows in --baseline: {listing(lacking)}")
        envelopes = Envelopes(recording.name)
        for row, score in zip(table.rows, self._scores(table), strict=True):
            result = scored(Result, envelopes.stamp(model.task, 0.0), model, Span(0, 0), score)
            result.file, result.row, result.speaker = recording.given, row.name, row.speaker
            result.baseline = row.speaker if score.is_relative else None
            yield row, result

    def _scores(self, table: Dataset) -> Iterator[Score]:
        for has_baseline, run in groupby(
            range(len(table)), lambda index: table.rows[index].person in self._usual
        ):
            while indices := list(islice(run, ROWS_AT_ONCE)):
                part = table.subset(indices)
                usual = [self._usual[row.person] for row in part.rows] if has_baseline else None
                with one_blas_thread:
                    scores = self.model.score_rows(np.asarray(part.features), usual)
                yield from scores

    def _load(self, paths: Sequence[Path], options: DataOptions) -> Dataset:
        measures = self.model.spec.measures
        (table,) = load_each([(paths, None)], measures=measures, **options.data_options)
        if table.features is None:
            raise InputError(
                f"{paths[0]} lists recordings, but model {self.model.task} needs their features"
            )
        return table

    def _usual_features(
        self, paths: Sequence[Path], baseline: Sequence[str]
    ) -> dict[str | None, Floats]:
        if not self.model.ensemble.relative:
            warn(f"--baseline has no effect on model {self.model.task}: train it with --relative")
            return {}
        at_rest = self._load(paths, resting(self._options, baseline))
        by_person = defaultdict(list)
        for row, features in zip(at_rest.rows, np.asarray(at_rest.features), strict=True):
            by_person[row.person].append(features)
        by_person.pop(None, None)
        if not by_person:
            raise InputError("--baseline needs to know who speaks: add --column speaker=HEADING")
        return {who: mean_features(own, np.ones(len(own))) for who, own in by_person.items()}


def run(
    batch: Sequence[Recording], scorers: Sequence[TableScorer]
) -> Generator[Predicted, None, None]:
    """For each table, a result for each model and row, with the row's own columns."""
    reserved = result_keys([scorer.model for scorer in scorers]) - {"speaker"}

    def findings(table: Recording) -> Iterator[Finding]:
        for scorer in scorers:
            for row, result in scorer.results(table):
                yield Finding(result, {"file": table.given} | own_cells(row, reserved))

    for each in batch:
        yield each, findings(each)
