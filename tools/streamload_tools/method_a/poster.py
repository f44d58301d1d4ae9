"""The recipe of Lau, Heereguppe and Sumanth's poster, to the letter, trained with hmmlearn.

Its split is by clip, so speakers appear on both sides, and it uses `mfcc_0`, which follows the
microphone's gain. The poster gives one ranking; the model that is kept has one for each state.
"""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamload.errors import InputError
from streamload.features.frame_features import MFCCS
from streamload.features.window import Window
from streamload.models.method_a import MethodA
from streamload.models.method_a.hmm import HmmMember, Hmms, probabilities
from streamload.models.method_a.states import Indices, nearest
from streamload_tools.method_a.calibration import LEAST_SCORE
from streamload_tools.method_a.classifiers import evidence
from streamload_tools.method_a.clustering import find_states
from streamload_tools.method_a.sample import Mask, Sample, evenly, fit_space
from streamload_tools.method_a.selection import SIZES

REWARD = 1000
DISCOUNT = 0.99
HELD_SHARE = 0.15  # for validation, and again for testing
MOST_WINDOWS = 100  # of each class, since hmmlearn is slow; the poster had 84 clips
COLUMNS = {"all 13": 2, "top 3": 0, "top 6": 1, "ensemble": 3}  # and each one's place in MEMBERS

Clips = Sequence[Sequence[Window]]


class Split(NamedTuple):
    train: Indices
    validation: Indices
    test: Indices


class Poster(NamedTuple):
    table: str  # with the ranking, and each class's precision and recall
    model: MethodA
    split: Split


def check_installed() -> None:
    if find_spec("hmmlearn") is None:
        raise InputError(
            "--recipe poster needs hmmlearn, which has no wheel for Python 3.14 or later: "
            "run  pip install hmmlearn  where there is a C++ compiler, or use Python 3.13"
        )


def run(
    clips: Clips,
    labels: Indices,
    label_names: Sequence[str],
    seed: int = 0,
    clusters: int | None = None,
) -> Poster:
    from streamload_tools.method_a import with_hmmlearn

    rng = np.random.default_rng(seed)
    parts = split(_clips_by_class(labels, label_names), rng)
    windows = [
        [window for clip in parts.train[labels[parts.train] == label] for window in clips[clip]]
        for label in range(len(label_names))
    ]
    space = fit_space(MFCCS, [window for own in windows for window in own])
    sequences = [
        [space.features(own[at].context) for at in evenly(np.arange(len(own)), MOST_WINDOWS)]
        for own in windows
    ]
    train, validation, test = (
        Sample.of_clips(space, [clips[clip] for clip in part], labels[part], part) for part in parts
    )

    def right_on_validation(subsets: Indices) -> tuple[Hmms, Mask]:
        hmms = with_hmmlearn.train(subsets, sequences)
        return hmms, in_top_two(evidence(hmms, subsets, validation), validation.labels)

    def member(chosen: Indices) -> HmmMember:
        """Its weight in the ensemble is its score. Nothing calibrates its probabilities."""
        subsets, subset_of_row = np.unique(np.sort(chosen), axis=0, return_inverse=True)
        hmms, right = right_on_validation(subsets)
        score = right.mean(axis=1, dtype=np.float32).clip(LEAST_SCORE)
        offsets = np.zeros((len(subsets), len(label_names)), np.float32)
        return HmmMember(subsets, subset_of_row.ravel(), np.ones_like(score), offsets, score, hmms)

    centroids, _ = find_states(train.means, clusters)
    _, right = right_on_validation(np.arange(len(MFCCS))[:, None])
    q_table = q_learning(nearest(centroids, validation.means), right, len(centroids), rng)
    rankings = rank(q_table)
    members = [member(rankings[:, :size]) for size in (*SIZES, None)]

    on_train, on_test = (_probabilities(members, sample, -1) for sample in (train, test))
    by_state = _probabilities(members, test, nearest(centroids, test.means))
    lines = [
        f"{len(centroids)} states; MFCCs from best to worst: {', '.join(map(str, rankings[-1]))}",
        "",
        _line("Top-2 accuracy", list(COLUMNS)),
        _accuracies("train", on_train, train.labels),
        _accuracies("test", on_test, test.labels),
        _accuracies("test, by state", by_state, test.labels),
        "",
        *_by_class(on_test[-1], test.labels, label_names),
    ]
    kept = tuple(each._replace(subset_of_state=each.subset_of_state[:-1]) for each in members)
    return Poster("\n".join(lines), MethodA(space, centroids, rankings[:-1, :3], kept), parts)


def rank(q_table: NDArray) -> Indices:
    """Each state's features, best first, then one row for all states. That row also breaks ties."""
    pooled = np.argsort(-q_table.mean(axis=0), kind="stable")
    return np.vstack((pooled[np.argsort(-q_table[:, pooled], kind="stable")], pooled))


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


def split(by_class: Sequence[Indices], rng: np.random.Generator) -> Split:
    """70/15/15, with every class cut to the smallest."""
    size = min(map(len, by_class))
    held = max(1, round(HELD_SHARE * size))
    even = np.array([rng.permutation(clips)[:size] for clips in by_class])
    validation, test, train = np.split(even, [held, 2 * held], axis=1)
    return Split(train.ravel(), validation.ravel(), test.ravel())


def _clips_by_class(labels: Indices, label_names: Sequence[str]) -> list[Indices]:
    by_class = [np.flatnonzero(labels == label) for label in range(len(label_names))]
    for name, clips in zip(label_names, by_class, strict=True):
        if len(clips) < 3:
            raise InputError(f"the poster's split needs 3 clips a class; {name!r} has {len(clips)}")
    return by_class


def _probabilities(members: Sequence[HmmMember], sample: Sample, rows: Indices | int) -> NDArray:
    """(MEMBERS, clips, classes), each clip by the subsets of its row of the rankings."""
    clips, each, scores = np.arange(len(sample.labels)), [], []
    for member in members:
        at = np.broadcast_to(member.subset_of_state[rows], clips.shape)
        found = evidence(member.hmms, member.subsets, sample)[at, clips]
        each.append(probabilities(found, member.scale[at], member.offsets[at]))
        scores.append(np.broadcast_to(member.score[at, None], found.shape))
    return np.array([*each, np.average(each, axis=0, weights=scores)])


def _accuracies(title: str, scores: NDArray, labels: Indices) -> str:
    return _line(title, in_top_two(scores[list(COLUMNS.values())], labels).mean(axis=1).tolist())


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
