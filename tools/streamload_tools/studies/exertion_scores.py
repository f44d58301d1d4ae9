"""The two figures of the `physical_load` model: harder exertion is found, and rest is left alone.

python -m streamload_tools.studies.exertion_scores CORPORA tools/cards/physical_load_coordinates.csv
"""

from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
import typer
from numpy.typing import NDArray

from streamload import baselines, corpora, parallel
from streamload.corpora import Dataset, Row
from streamload.messages import Prediction
from streamload.models import folder
from streamload.models.model import Model
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.recording import timeline
from streamload_tools.evaluation.folds import usual_folds
from streamload_tools.extraction.clips import frames_of
from streamload_tools.extraction.examples import extract
from streamload_tools.metrics import Bootstrap, interval
from streamload_tools.options import Options
from streamload_tools.report.wording import percent, spread
from streamload_tools.studies.exertion import TASK, read_exertion
from streamload_tools.training import fit
from streamload_tools.training.coordinates import Coordinates

OPTIONS = Options(task=TASK, relative=True)
BASELINE_CLIPS = 3


def held_out_values(dataset: Dataset, coordinates: Coordinates) -> NDArray:
    """Each clip's value from a model that never met its speaker."""
    folds = usual_folds(dataset, OPTIONS.seed)
    masks, values = [folds == fold for fold in np.unique(folds)], np.zeros(len(dataset))
    tested = parallel.run(partial(_test, dataset, coordinates), masks, "Folds")
    for mask, own in zip(masks, tested, strict=True):
        values[mask] = own
    return values


def _test(dataset: Dataset, coordinates: Coordinates, is_held: NDArray[np.bool_]) -> list[float]:
    """The baseline is the mean of the speaker's clips of that kind, so no rating chooses it."""
    learned, held = (dataset.subset(np.flatnonzero(x).tolist()) for x in (~is_held, is_held))
    model = fit(extract(learned, OPTIONS), OPTIONS, coordinates=coordinates).model
    features = np.asarray(held.features)
    usual = [features[alike].mean(axis=0) for alike in _alike(held)]
    return [score.values.item() for score in model.score_rows(features, usual)]


def _alike(dataset: Dataset) -> NDArray[np.bool_]:
    """(clips, clips): whether two are of one speaker and one kind of speech."""
    kinds = np.char.add(dataset.groups, dataset.column("speech"))
    return kinds[:, None] == kinds


def harder_scores_higher(dataset: Dataset, values: NDArray) -> tuple[int, NDArray]:
    """How many pairs of like clips differ in rating, and the share in order, with its resamples."""
    ratings = dataset.column("exertion").astype(float)
    harder, easier = np.nonzero(_alike(dataset) & (ratings[:, None] > ratings))
    return len(harder), Bootstrap(dataset.groups[harder]).mean(values[harder] > values[easier])


def at_rest(model: Model, rows: Iterable[Row]) -> list[Prediction]:
    """Enrol each reader on their first clips, and play their others as one live stream."""
    clips, found = defaultdict(list), []
    for row in rows:
        clips[str(row.speaker)].append(frames_of(row))
    for name, own in clips.items():
        baseline = Baseline(name, baselines.join(own[:BASELINE_CLIPS]))
        messages = timeline(own[BASELINE_CLIPS:], [model], name=name, baseline=baseline)
        found += [each for each in messages if isinstance(each, Prediction)]
    return found


def _line(title: str, count: int, samples: NDArray) -> str:
    return f"| {title} | {count:,} | {percent(samples[0])} | {spread(interval(samples))} |"


def main(corpora_folder: Path, coordinates: Path, model: str = TASK, split: str = "test") -> None:
    """CORPORA_FOLDER holds exertion and librispeech. SPLIT picks the readers."""
    dataset = read_exertion(corpora_folder / "exertion")
    values = held_out_values(dataset, Coordinates.read(coordinates, ["low", "high"], []))
    print("| | Count | % | 95 % interval |\n|---|---|---|---|")
    print(_line("Pairs in which the harder scores higher", *harder_scores_higher(dataset, values)))
    readers = corpora.load([corpora_folder / "librispeech"], label=None, where=[f"split={split}"])
    windows = at_rest(folder.load(model), readers.rows)
    bootstrap = Bootstrap([each.stream for each in windows])
    for label in ("high", "low"):
        shares = bootstrap.mean(np.array([each.label == label for each in windows]))
        print(_line(f"Live windows of readers at rest called `{label}`", len(windows), shares))


if __name__ == "__main__":
    typer.run(main)
