"""Method A's trainer and scorer against stock hmmlearn: the same models, windows and thread."""

import time
from collections.abc import Callable, Iterable
from copy import deepcopy
from itertools import chain
from pathlib import Path
from typing import Annotated, TypeVar

import numpy as np
import typer
from hmmlearn.hmm import GMMHMM
from threadpoolctl import threadpool_limits

from streamload.features.window import Window
from streamload.frontend.frames import Floats
from streamload.models.method_a import MethodA
from streamload.models.method_a.hmm import GAUSSIANS, HIDDEN
from streamload.models.method_a.states import Indices
from streamload.pipeline.live_windows import live_windows
from streamload_tools.method_a import select, train
from streamload_tools.method_a.baum_welch import VARIANCE_FLOOR
from streamload_tools.method_a.with_hmmlearn import PRIORS, as_hmmlearn
from streamload_tools.studies.method_a_clips import ClipWindows

LIVE_CLIPS = 200  # joined end to end, as one stream of unbroken speech

Outcome = TypeVar("Outcome")
Models = dict[tuple[int, ...], list[GMMHMM]]  # by subset, then by class


def main(
    manifest: Path,
    label: str = "emotion",
    where: Annotated[list[str] | None, typer.Option(help="COLUMN=VALUE: rows to use.")] = None,
) -> None:
    """Train on all of the manifest's folds but the first, and score that one."""
    clips = ClipWindows.load(manifest, label, where or ())
    is_held = clips.folds == min(clips.folds)
    windows, labels, speakers = clips[~is_held].by_window()
    held, held_labels, _ = clips[is_held].by_window()
    selection, select_s = _timed(lambda: select(windows, labels, speakers))
    model, train_s = _timed(lambda: train(selection, windows, labels, speakers))
    ours = converted(model)

    features = [model.space.features(window.context) for window in windows]
    stock, stock_s = _timed(lambda: _fit_stock(ours, features, labels))
    print(f"{len(ours)} subsets, {selection.classes} classes, {len(windows)} windows")
    print(f"select: {select_s:.2f} s")
    print(f"train: {train_s:.2f} s, hmmlearn {stock_s:.1f} s ({stock_s / train_s:.0f} times)")

    features = [model.space.features(window.context) for window in held]
    print("held-out log-likelihood a frame: ours, hmmlearn's, hmmlearn's with our variance floor")
    compared = ours, stock, _floored(stock)
    for subset in ours:
        found = (_fit_to(models, subset, features, held_labels) for models in compared)
        print(f"  {len(subset)} features:", *(f"{nats:.2f}" for nats in found))

    one_of_each = {len(subset): subset for subset in stock}.values()
    _, stock_s = _timed(
        lambda: [h.score(x[list(s)].T) for x in features for s in one_of_each for h in stock[s]]
    )
    stock_ms = 1000 * stock_s / len(held)
    print(f"score a file's window: {_score_ms(model, held):.2f} ms, hmmlearn {stock_ms:.1f} ms")
    stream = np.concatenate([window.frames for window in windows[:LIVE_CLIPS]])
    stream["speech"] = 1
    print(f"score a live window: {_score_ms(model, live_windows(stream)):.2f} ms")


def converted(model: MethodA) -> Models:
    """The model's own parameters, in hmmlearn's classes."""
    return {
        tuple(subset): [as_hmmlearn(member.hmms, (at, label)) for label in range(len(offsets))]
        for member in model.members
        for at, (subset, offsets) in enumerate(zip(member.subsets, member.offsets, strict=True))
    }


def _fit_stock(
    subsets: Iterable[tuple[int, ...]], features: list[Floats], labels: Indices
) -> Models:
    def fit(subset: tuple[int, ...], label: int) -> GMMHMM:
        own = [features[at][list(subset)].T for at in np.flatnonzero(labels == label)]
        hmm = GMMHMM(HIDDEN, GAUSSIANS, random_state=0, **PRIORS)
        return hmm.fit(np.concatenate(own, dtype=float), list(map(len, own)))

    return {subset: [fit(subset, label) for label in np.unique(labels)] for subset in subsets}


def _floored(models: Models) -> Models:
    """Some features repeat one value in unvoiced frames, and a spike there inflates a fit."""
    floored = deepcopy(models)
    for hmm in chain(*floored.values()):
        hmm.covars_ = np.maximum(hmm.covars_, VARIANCE_FLOOR)
    return floored


def _fit_to(
    models: Models, subset: tuple[int, ...], features: list[Floats], labels: Indices
) -> float:
    """Log-likelihood a frame under each window's true class."""
    pairs = zip(features, labels, strict=True)
    total = sum(models[subset][label].score(own[list(subset)].T) for own, label in pairs)
    return total / sum(own.shape[1] for own in features)


def _score_ms(model: MethodA, windows: list[Window]) -> float:
    scorer = model.scorer()
    return 1000 * _timed(lambda: list(map(scorer.score, windows)))[1] / len(windows)


def _timed(work: Callable[[], Outcome]) -> tuple[Outcome, float]:
    with threadpool_limits(1):
        start_s = time.process_time()
        return work(), time.process_time() - start_s


if __name__ == "__main__":
    typer.run(main)
