"""A corpus as method A sees it, for the study and the benchmark."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from streamload import corpora
from streamload.features.window import Window
from streamload.models.method_a import MethodA
from streamload.models.method_a.states import Indices
from streamload.pipeline.file_windows import file_windows
from streamload.progress import track
from streamload_tools.extraction.clips import frames_of
from streamload_tools.method_a.sample import Mask


@dataclass(frozen=True)
class ClipWindows:
    windows: list[list[Window]]
    labels: Indices
    speakers: NDArray[np.str_]
    folds: NDArray[np.str_]

    @classmethod
    def load(cls, manifest: Path, label: str, where: Sequence[str] = ()) -> "ClipWindows":
        """The clips that hold speech. The manifest needs a `fold` column."""
        dataset = corpora.load([manifest], label=label, where=where)
        folds = dataset.column("fold")
        windows = [
            file_windows(frames_of(row))
            for row in track(dataset.rows, "Analysing clips", len(dataset))
        ]
        labels = np.array([dataset.labels.index(str(row.label)) for row in dataset.rows])
        return cls(windows, labels, dataset.groups, folds)[np.array(list(map(bool, windows)))]

    def __getitem__(self, chosen: Mask) -> "ClipWindows":
        windows = [self.windows[clip] for clip in np.flatnonzero(chosen)]
        return ClipWindows(windows, self.labels[chosen], self.speakers[chosen], self.folds[chosen])

    def by_window(self) -> tuple[list[Window], Indices, NDArray[np.str_]]:
        """Windows, labels and speakers, as `select` and `train` take them."""
        counts = list(map(len, self.windows))
        windows = [window for clip in self.windows for window in clip]
        return windows, self.labels.repeat(counts), self.speakers.repeat(counts)

    def scored_by(self, model: MethodA) -> NDArray:
        """(members, clips, classes): each clip's windows, weighted by their length."""
        scorer = model.scorer()
        pooled = [
            np.average([scorer.score(w).probabilities for w in clip], 0, [w.size for w in clip])
            for clip in self.windows
        ]
        return np.stack(pooled, axis=1)
