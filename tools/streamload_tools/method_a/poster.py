"""The recipe of Lau, Heereguppe and Sumanth's poster, to the letter.

Its split is by clip, so speakers appear on both sides, and it uses `mfcc_0`, which follows the
microphone's gain. It is for comparison with the poster, and yields no model.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamload.errors import InputError
from streamload.features.pool import MFCCS
from streamload.features.window import Window
from streamload.frontend.frames import Floats
from streamload.models.method_a.member import probabilities
from streamload.models.method_a.states import Indices, nearest
from streamload_tools.method_a.classifiers import Classifiers, Effort
from streamload_tools.method_a.clustering import find_states
from streamload_tools.method_a.sample import Mask, Sample, fit_space

REWARD = 1000
DISCOUNT = 0.99
HELD_SHARE = 0.15  # for validation, and again for testing
EFFORT = Effort(sequences=1000, iterations=10)
COLUMNS = ("all 13", "top 3", "top 6", "ensemble")


def run(
    windows_by_clip: Sequence[Sequence[Window]],
    labels: NDArray,
    label_names: Sequence[str],
    seed: int = 0,
) -> str:
    """The poster's table, with its ranking and each class's precision and recall."""
    rng = np.random.default_rng(seed)
    train, validation, test = _samples(windows_by_clip, np.asarray(labels), label_names, rng)

    def evidence(subsets: Indices, *samples: Sample) -> list[Floats]:
        classifiers = Classifiers(subsets, train, EFFORT).learn(train, EFFORT)
        return [classifiers.evidence(sample) for sample in samples]

    centroids, _ = find_states(train.means, None)
    (singles,) = evidence(np.arange(len(MFCCS))[:, None], validation)
    states = nearest(centroids, validation.means)
    q_table = q_learning(states, in_top_two(singles, validation.labels), len(centroids), rng)
    ranking = np.argsort(-q_table.mean(axis=0), kind="stable")

    found = [evidence(ranking[None, :size], train, validation, test) for size in (None, 3, 6)]
    on_train, on_validation, on_test = map(np.concatenate, zip(*found, strict=True))
    scores = in_top_two(on_validation, validation.labels).mean(axis=1)
    on_train, on_test = _with_ensemble(on_train, scores), _with_ensemble(on_test, scores)
    lines = [
        f"{len(centroids)} states; MFCCs from best to worst: {', '.join(map(str, ranking))}",
        "",
        _line("Top-2 accuracy", COLUMNS),
        _line("train", in_top_two(on_train, train.labels).mean(axis=1).tolist()),
        _line("test", in_top_two(on_test, test.labels).mean(axis=1).tolist()),
        "",
        *_by_class(on_test[-1], test.labels, label_names),
    ]
    return "\n".join(lines)


def q_learning(states: Indices, right: Mask, count: int, rng: np.random.Generator) -> NDArray:
    """One pass over the clips in random order. `right` is (features, clips)."""
    q_table, visits = np.zeros((count, len(right))), np.zeros(count)
    for clip in rng.permutation(len(states)):
        state, action = states[clip], rng.integers(len(right))
        visits[state] += 1
        target = (REWARD if right[action, clip] else -REWARD) + DISCOUNT * q_table[state].max()
        q_table[state, action] += (target - q_table[state, action]) / visits[state]
    return q_table


def in_top_two(scores: NDArray, labels: Indices) -> Mask:
    """For `scores` (..., clips, classes)."""
    return (np.argsort(scores)[..., -2:] == labels[:, None]).any(axis=-1)


def split(
    by_class: Sequence[Indices], rng: np.random.Generator
) -> tuple[Indices, Indices, Indices]:
    """Training, validation and test clips, 70/15/15, with every class cut to the smallest."""
    size = min(map(len, by_class))
    held = max(1, round(HELD_SHARE * size))
    even = np.array([rng.permutation(clips)[:size] for clips in by_class])
    return even[:, 2 * held :].ravel(), even[:, :held].ravel(), even[:, held : 2 * held].ravel()


def _samples(
    windows_by_clip: Sequence[Sequence[Window]],
    labels: Indices,
    label_names: Sequence[str],
    rng: np.random.Generator,
) -> list[Sample]:
    by_class = [np.flatnonzero(labels == label) for label in range(len(label_names))]
    for name, clips in zip(label_names, by_class, strict=True):
        if len(clips) < 3:
            raise InputError(f"the poster's split needs 3 clips a class; {name!r} has {len(clips)}")
    parts = split(by_class, rng)
    space = fit_space(MFCCS, [window for clip in parts[0] for window in windows_by_clip[clip]])
    return [
        Sample.of_clips(space, [windows_by_clip[clip] for clip in part], labels[part], part)
        for part in parts
    ]


def _with_ensemble(evidence: Floats, scores: NDArray) -> NDArray:
    """Append the members' mean probabilities, weighted by their validation scores."""
    each = probabilities(evidence, np.ones(1), np.zeros(1))
    return np.concatenate((each, [np.tensordot(scores, each, axes=1)]))


def _by_class(scores: NDArray, labels: Indices, label_names: Sequence[str]) -> list[str]:
    """A clip counts as its true class if that is in the top two, else as the first choice."""
    predicted = np.where(in_top_two(scores, labels), labels, scores.argmax(axis=1))
    lines = [_line("Ensemble, test", ("precision", "recall"))]
    for label, name in enumerate(label_names):
        called, actual = predicted == label, labels == label
        hits = (called & actual).sum()
        lines.append(_line(name, (hits / max(1, called.sum()), hits / actual.sum())))
    return lines


def _line(title: str, cells: Sequence[str | float]) -> str:
    texts = (cell if isinstance(cell, str) else f"{cell:.3f}" for cell in cells)
    return f"{title:<16}" + "".join(f"{text:>11}" for text in texts)
