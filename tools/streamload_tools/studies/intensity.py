"""Whether arousal tells RAVDESS's strong takes of an emotion from its normal ones.

python -m streamload_tools.studies.intensity RAVDESS
"""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np
import typer
from sklearn.metrics import roc_auc_score

import streamload

EMOTIONS = ("anger", "fear", "happiness")
STRONG = "02"  # in the fourth field of a file's name


def strong_against_normal(clips: Iterable[Mapping[str, Any]]) -> dict[str, float]:
    """The AUC within each emotion, and over all of them together. Silent clips are left out."""
    scored = [clip for clip in clips if clip["arousal"] is not None]
    is_strong = np.array([Path(clip["file"]).stem.split("-")[3] == STRONG for clip in scored])
    arousal, labels = (np.array([clip[x] for clip in scored]) for x in ("arousal", "true_label"))
    parts = {name: labels == name for name in EMOTIONS} | {"together": labels != ""}
    return {name: float(roc_auc_score(is_strong[own], arousal[own])) for name, own in parts.items()}


def main(ravdess: Path, model: str = "emotion") -> None:
    where = f"emotion={','.join(EMOTIONS)}"
    report = streamload.evaluate(ravdess, label="emotion", model=model, where=where, windows=False)
    for name, auc in strong_against_normal(report.predictions or ()).items():
        print(f"{name:<12}{auc:.3f}")


if __name__ == "__main__":
    typer.run(main)
