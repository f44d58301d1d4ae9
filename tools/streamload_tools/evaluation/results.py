"""The figures of an evaluation, as its JSON holds them. Scores and shares are fractions of 1."""

from typing import Any, Literal

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamload.corpora import Skipped
from streamload_tools.metrics import Interval, interval

REPORT_VERSION = 1

Method = Literal["model", "cross_validation", "validation", "training"]


class Shares(msgspec.Struct):
    """How often each answer was given."""

    count: int
    labels: dict[str, float]
    uncertain: float
    no_speech: float
    too_short: float


class Bin(msgspec.Struct):
    clips: int
    confidence: float
    accuracy: float


class ValueScores(msgspec.Struct, kw_only=True):
    """One of a model's values. A figure is null where it needs ratings or live windows."""

    clips: int  # those with an answer
    ccc: float | None = None
    r: float | None = None
    rmse: float | None = None
    mae: float | None = None
    mean: float | None = None
    window_mean: float | None = None
    intervals: dict[str, Interval] = {}
    points: list[tuple[float, float]] = []  # the rating and the value, of a sample of the clips


class Scores(msgspec.Struct, kw_only=True):
    """A figure is null where it needs labels or live windows, and there are none."""

    clips: int
    uar: float | None = None
    accuracy: float | None = None
    top2: float | None = None
    coverage: float | None = None  # clips that were given a label
    covered_accuracy: float | None = None  # of those, the ones whose label was right
    false_emotions: float | None = None  # clips at rest, or unlabelled, given another label
    found_emotions: float | None = None  # clips not at rest that were given their own label
    emotion_precision: float | None = None  # of the labels other than rest, those that were right
    window_false_emotions: float | None = None
    ece: float | None = None
    window_uar: float | None = None
    label_changes: float | None = None  # hops within an utterance at which the live label changes
    ever_labelled: float | None = None  # clips with a label in their result or any live message
    hops_without_prediction: float | None = None
    intervals: dict[str, Interval] = {}  # for the figures above
    members: dict[str, float] = {}
    member_intervals: dict[str, Interval] = {}
    labels: list[str] = []  # those that the model and the data share
    confusion: list[list[int]] = []  # a row for each label; the last column is "no answer"
    other_labels: list[str] = []  # those that only the model has
    open_confusion: list[list[int]] = []  # as `confusion`, when those may be chosen too
    values: dict[str, ValueScores] = {}
    calibration: list[Bin] = []
    clip_shares: Shares | None = None
    window_shares: Shares | None = None


class Variant(Scores, kw_only=True):
    """The same clips, scored another way."""

    uar_difference: float | None = None  # this UAR less the main one; `intervals` has its range


class Slice(msgspec.Struct):
    clips: int
    speakers: int
    uar: float | None
    uar_interval: Interval | None
    accuracy: float | None
    coverage: float | None
    label_shares: dict[str, float]
    means: dict[str, float | None]  # of each value
    ccc: dict[str, float | None]


class Selected(msgspec.Struct):
    """What method A learned about the features."""

    features: list[str]  # in their pooled order, best first
    q_table: list[list[float]]  # (states, features)
    top_six: list[list[str]]  # of each state
    elbow: dict[int, float]  # the squared error of k-means at each k


class Report(Scores, kw_only=True):
    version: int = REPORT_VERSION
    streamload: str
    method: Method
    task: str
    model: str | None = None
    corpora: list[str]
    speakers: int
    speakers_unseen: bool | None  # by the model and by its encoder; null if that cannot be known
    seen_speakers: list[str] = []
    caveats: list[str] = []
    grouping: str  # what the folds keep apart and the intervals resample
    settings: dict[str, object] = {}
    feature_count: int | None = None  # of a table
    other_columns: list[str] = []  # of a table: not features
    unseen_only: Scores | None = None
    unenrolled: Variant | None = None
    without_method_a: Variant | None = None
    by_speaking_task: Variant | None = None
    folds: dict[str, Slice] = {}
    by: dict[str, dict[str, Slice]] = {}
    method_a: Selected | None = None
    duplicates: list[Skipped] = []  # the same recording on both sides of a split
    unanswered: list[Skipped] = []  # scored as wrong
    skipped: list[Skipped] = []  # not scored
    predictions: list[dict[str, Any]] | msgspec.UnsetType = (
        msgspec.UNSET
    )  # in the CSV, not the JSON


def record(scores: Scores | ValueScores, name: str, samples: NDArray) -> None:
    """Set a figure and its interval from a `Bootstrap`'s samples."""
    setattr(scores, name, None if np.isnan(samples[0]) else float(samples[0]))
    if spread := interval(samples):
        scores.intervals[name] = spread
