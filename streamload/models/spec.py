"""`model.json`: what a model is, and what it was made from."""

from typing import Annotated

import msgspec

from streamload.features.window import FEATURES_VERSION, HOP_FRAMES, WINDOW_FRAMES
from streamload.frontend import frames
from streamload.names import check_name

FORMAT_VERSION = 2  # format 1 lacks some keys and files, whose defaults give its behaviour
SHORTEST_WINDOW_S = frames.seconds(WINDOW_FRAMES)
LONGEST_WINDOW_S = 30.0
MAX_LABELS = 100
MAX_LABEL_LENGTH = 200

Label = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_LABEL_LENGTH)]


class FrontEnd(msgspec.Struct, frozen=True):
    """The frames that a model or a baseline was made from."""

    rate_hz: int = frames.RATE_HZ
    frame_samples: int = frames.FRAME_SAMPLES
    step_samples: int = frames.STEP_SAMPLES
    bands: int = frames.BANDS
    hop_frames: int = HOP_FRAMES


class ModelSpec(msgspec.Struct, kw_only=True):
    format: int = FORMAT_VERSION
    task: str
    labels: Annotated[list[Label], msgspec.Meta(max_length=MAX_LABELS)]
    values: Annotated[list[Label], msgspec.Meta(max_length=MAX_LABELS)] = []  # numbers it gives
    resting_label: str | None  # what ordinary speech, and so a baseline, is taken to be
    window_s: Annotated[float, msgspec.Meta(ge=SHORTEST_WINDOW_S, le=LONGEST_WINDOW_S)]
    front_end: FrontEnd = FrontEnd()
    features_version: int = 1  # of the measures that it was trained on
    baseline_share: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.0  # above 0, it is relative
    needs_baseline: bool = False  # without one it gives no label
    has_encoder: bool
    has_method_a: bool
    measures: list[str]  # the features after the embedding: prosody, or a table's columns
    members: list[str]  # of method B; the poster's model has none
    value_members: list[str] = []  # without any, the values are derived from the labels
    settings: dict[str, dict[str, float | str]] = {}  # what tuning chose for each member
    speaking_tasks: list[str] = []  # each has an ensemble beside the pooled one
    corpora: list[str] = []
    speakers: list[str] = []  # as corpus/speaker
    recordings: list[str] = []  # fingerprints of the training clips
    scores: dict[str, float] = {}  # out-of-fold UAR, or mean CCC, of each member and the blend
    beats_chance: bool = True  # if not, it never gives a label
    speaking_task_beats_chance: dict[str, bool] = {}  # one that is not listed goes by the above
    card_checksum: str | None = None  # SHA-256 of the card as it was written
    checksums: dict[str, str] = {}  # SHA-256 by file name

    def __post_init__(self) -> None:
        check_name(self.task, "task")
        if len(self.labels) == 1 or not (self.labels or self.values):
            raise ValueError("it needs two labels or more, or a value")
        if self.labels and not (self.members or self.has_method_a):
            raise ValueError("it has neither method")
        if self.features_version > FEATURES_VERSION:
            raise ValueError("it was trained on newer features: upgrade streamload")
        if len(set(self.labels)) < len(self.labels):
            raise ValueError("a label is listed twice")
        if self.resting_label not in (None, *self.labels):
            raise ValueError("the resting label is not one of the labels")

    @property
    def needs_audio(self) -> bool:
        """If not, it scores rows of its `measures` alone."""
        return self.has_encoder or self.has_method_a

    @property
    def at_chance(self) -> str:
        """What follows if it is no better than chance."""
        return "it gives no labels" if self.labels else "its values mean nothing"

    @property
    def window_frames(self) -> int:
        return round(self.window_s * frames.FRAMES_PER_S)
