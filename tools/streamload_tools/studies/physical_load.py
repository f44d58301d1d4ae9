"""Train the `physical_load` model, test it, and write it only if it passes.

python -m streamload_tools.studies.physical_load CORPORA trained/physical_load
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from importlib.resources import files
from pathlib import Path

import numpy as np
import typer
from numpy.typing import NDArray

from streamload import corpora, parallel
from streamload.audio.files import read
from streamload.corpora import Dataset, Row
from streamload.frontend.analyser import analyse_chunks
from streamload.messages import Prediction
from streamload.models import folder
from streamload.models.model import Model
from streamload.pipeline.recording import timeline
from streamload_tools.evaluation.folds import usual_folds
from streamload_tools.extraction.examples import Examples, extract
from streamload_tools.metrics import Bootstrap, interval
from streamload_tools.options import Options
from streamload_tools.studies.exertion import TASK, WINDOW_S, read_exertion, windows
from streamload_tools.training import fit

OPTIONS = Options(task=TASK, window_s=WINDOW_S)
LEAST_UAR = 0.62  # of whole clips, from unseen speakers
LEAST_LOW, MOST_HIGH = 0.6, 0.2  # of the live windows of people at rest


def held_out_logits(examples: Examples) -> NDArray:
    """Each row's logits from a model that never met its speaker: (rows, labels)."""
    folds = usual_folds(examples.dataset, OPTIONS.seed)
    masks = [folds == fold for fold in np.unique(folds)]
    logits = np.zeros((len(folds), len(examples.dataset.labels)))
    for mask, own in zip(
        masks, parallel.run(partial(_test, examples), masks, "Folds"), strict=True
    ):
        logits[mask] = own
    return logits


def _test(examples: Examples, is_held: NDArray[np.bool_]) -> list[NDArray]:
    model = fit(examples.subset(np.flatnonzero(~is_held).tolist()), OPTIONS).model
    return [s.logits for s in model.score_rows(np.asarray(examples.dataset.features)[is_held])]


def by_clip(dataset: Dataset, logits: NDArray) -> tuple[Dataset, NDArray]:
    """Pool each clip's windows, as `predict` does."""
    names = [row.name for row in dataset.rows]
    _, first, clips = np.unique(names, return_index=True, return_inverse=True)
    pooled = [logits[clips == clip].mean(axis=0) for clip in range(len(first))]
    return dataset.subset(first), np.array(pooled)


def uar_samples(dataset: Dataset, logits: NDArray) -> NDArray:
    truth = np.searchsorted(dataset.labels, [row.label or "" for row in dataset.rows])
    return Bootstrap(dataset.groups).uar(logits.argmax(axis=1) == truth, truth)


def live_labels(model: Model, rows: Iterable[Row]) -> Counter[str | None]:
    """Join each speaker's clips, and count the labels that a subscriber would be sent."""
    paths = defaultdict(list)
    for row in rows:
        if row.path:
            paths[row.speaker].append(row.path)
    return Counter(
        message.label
        for own in paths.values()
        for message in timeline(analyse_chunks(map(read, own)), [model], name="rest")
        if isinstance(message, Prediction)
    )


def passes(uar: float, at_rest: Counter[str | None]) -> bool:
    low, high = (at_rest[label] / max(at_rest.total(), 1) for label in ("low", "high"))
    return uar >= LEAST_UAR and low >= LEAST_LOW and high <= MOST_HIGH


def _unseen_speakers(dataset: Dataset, logits: NDArray) -> Iterator[str]:
    clips, pooled = by_clip(dataset, logits)
    parts = {"All clips": (clips, pooled)}
    for speech in ("read", "spontaneous"):
        own = np.flatnonzero(clips.column("speech") == speech)
        parts[f"ClipWindows of {speech} speech"] = clips.subset(own), pooled[own]
    parts["Single windows"] = dataset, logits
    yield "| Unseen speakers | Count | UAR, % | 95 % interval |"
    yield "|---|---|---|---|"
    for name, (rows, scored) in parts.items():
        samples = uar_samples(rows, scored)
        spread = " to ".join(f"{100 * end:.1f}" for end in interval(samples) or ())
        yield f"| {name} | {len(rows)} | {100 * samples[0]:.1f} | {spread} |"


def _people_at_rest(counts: dict[str, Counter[str | None]]) -> Iterator[str]:
    yield "| LibriSpeech, live | Windows | `low`, % | `high`, % | `uncertain`, % |"
    yield "|---|---|---|---|---|"
    for name, own in counts.items():
        shares = (f"{100 * own[label] / own.total():.1f}" for label in ("low", "high", None))
        yield f"| {name} | {own.total()} | {' | '.join(shares)} |"


def main(corpora_folder: Path, out: Path) -> None:
    """CORPORA_FOLDER holds exertion and librispeech. Exits with 1 if the model fails its test."""
    examples = extract(read_exertion(corpora_folder / "exertion", windows), OPTIONS)
    logits, model = held_out_logits(examples), fit(examples, OPTIONS).model
    readers = corpora.load([corpora_folder / "librispeech"], label=None).rows
    by_split = {
        f"`split={split}`": live_labels(model, (r for r in readers if r.value("split") == split))
        for split in ("train", "test")
    }
    at_rest = sum(by_split.values(), Counter())
    tables = [
        *_unseen_speakers(examples.dataset, logits),
        "",
        *_people_at_rest({"All readers": at_rest, **by_split}),
    ]
    print(scores := "\n".join(tables))
    if not passes(uar_samples(*by_clip(examples.dataset, logits))[0], at_rest):
        raise SystemExit("The model fails its test, so it was not written.")
    card = files(__package__).joinpath("physical_card.md").read_text("utf-8")
    folder.save(model, out, card.format(scores=scores))


if __name__ == "__main__":
    typer.run(main)
