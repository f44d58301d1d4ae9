"""How much of method A's score comes from its pool, and how much from its selection."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from numpy.typing import NDArray

from streamload.features.frame_features import MFCCS
from streamload.progress import track
from streamload_tools.method_a import Selection, select, train
from streamload_tools.method_a.poster import in_top_two
from streamload_tools.method_a.sample import fit_space
from streamload_tools.metrics import Bootstrap, interval
from streamload_tools.studies.method_a_clips import ClipWindows

MARGINS = {
    "method A over 13 MFCCs": ("selected ensemble", "13 MFCCs"),
    "from the pool": ("whole pool", "13 MFCCs"),
    "from the ensemble of selected subsets": ("selected ensemble", "whole pool"),
    "selected over random: 3": ("selected 3", "random 3"),
    "selected over random: 6": ("selected 6", "random 6"),
    "selected over random: ensemble": ("selected ensemble", "random ensemble"),
}


def main(
    manifests: list[Path],
    label: str = "emotion",
    draws: Annotated[int, typer.Option(min=1, help="Random rankings to try in each fold.")] = 5,
) -> None:
    """Cross-validate on each manifest's `fold` column. Prints percentages and 95 % intervals."""
    for manifest in manifests:
        clips = ClipWindows.load(manifest, label)
        found, selections = cross_validate(clips, draws)
        print(f"{manifest}: {len(clips.labels)} clips", *_scores(clips, found), sep="\n")
        print(*_agreement(selections), "", sep="\n", flush=True)


def cross_validate(clips: ClipWindows, draws: int) -> tuple[dict[str, NDArray], list[Selection]]:
    """Each variant's probabilities (draws, clips, classes), and each fold's selection."""
    found: dict[str, NDArray] = {}
    folds, selections, rng = np.unique(clips.folds), [], np.random.default_rng(0)
    for fold in track(folds, "Folds", len(folds)):
        held = clips.folds == fold
        selections.append(select(*clips[~held].by_window()))
        for name, runs in _variants(selections[-1], clips[~held], clips[held], draws, rng).items():
            shape = (len(runs), len(held), selections[-1].classes)
            found.setdefault(name, np.zeros(shape))[:, held] = runs
    return found, selections


def _variants(
    selection: Selection,
    training: ClipWindows,
    held: ClipWindows,
    draws: int,
    rng: np.random.Generator,
) -> dict[str, list[NDArray]]:
    """Every variant has the same trainer, calibration and tally; only its features differ."""
    windows, labels, speakers = training.by_window()

    def scored(choice: Selection) -> NDArray:
        return held.scored_by(train(choice, windows, labels, speakers))

    def in_order(names: list[str]) -> Selection:
        """One state, which ranks `names` as they come."""
        return replace(
            selection,
            space=fit_space(names, windows),
            centroids=np.zeros((1, len(names)), np.float32),
            rankings=np.arange(len(names))[None],
        )

    found = defaultdict(list)
    found["13 MFCCs"].append(scored(in_order(list(MFCCS)))[2])
    shuffled = [in_order(rng.permutation(selection.feature_names).tolist()) for _ in range(draws)]
    for kind, choices in (("selected", [selection]), ("random", shuffled)):
        for three, six, whole, ensemble in map(scored, choices):
            found[f"{kind} 3"].append(three)
            found[f"{kind} 6"].append(six)
            found[f"{kind} ensemble"].append(ensemble)
            if kind == "selected":
                found["whole pool"].append(whole)
    return found


def _scores(clips: ClipWindows, found: dict[str, NDArray]) -> Iterator[str]:
    bootstrap, truth = Bootstrap(clips.speakers), clips.labels
    samples = {
        name: (
            100 * bootstrap.uar((runs.argmax(axis=-1) == truth).mean(axis=0), truth),
            100 * bootstrap.mean(in_top_two(runs, truth).mean(axis=0)),
        )
        for name, runs in found.items()
    }
    yield f"{'':40}{'UAR':24}top-2"
    for name, pair in samples.items():
        yield f"{name:40}" + "".join(_cell(each, ".1f") for each in pair)
    for name, (ours, theirs) in MARGINS.items():
        margins = np.subtract(samples[ours], samples[theirs])
        yield f"{name:40}" + "".join(_cell(each, "+.1f") for each in margins)


def _cell(samples: NDArray, form: str) -> str:
    low, high = interval(samples) or (np.nan, np.nan)
    return f"{samples[0]:{form}} ({low:{form}} to {high:{form}})".ljust(24)


def _agreement(selections: list[Selection]) -> Iterator[str]:
    """States differ from fold to fold, so this compares the pooled rankings."""
    tops = [[each.feature_names[at] for at in each.pooled[:6]] for each in selections]
    shared = [len(set(one) & set(other)) for one, other in combinations(tops, 2)]
    counts = Counter(name for top in tops for name in top).most_common()
    yield f"states in each fold: {[len(each.centroids) for each in selections]}"
    yield f"two folds' top six share {np.mean(shared):.1f} on average, {min(shared)} at least"
    yield "folds that chose each: " + ", ".join(f"{name} {count}" for name, count in counts)


if __name__ == "__main__":
    typer.run(main)
