"""The choices that `train` and cross-validation share."""

from dataclasses import dataclass

from streamload.errors import InputError
from streamload.frontend.frames import FRAMES_PER_S
from streamload.models.spec import LONGEST_WINDOW_S, SHORTEST_WINDOW_S
from streamload.names import check_name

LOAD_WINDOW_S = 12.0


@dataclass(frozen=True, kw_only=True)
class Options:
    task: str = "emotion"
    encoder: str = "emotion"  # a model, an ONNX file, "whisper-tiny", "whisper-base" or "none"
    window_s: float | None = None  # by default 3, or 12 for a task that ends in "_load"
    method_a: bool = True  # it needs audio and a 3 s window, and is left out otherwise
    clusters: int | None = None  # method A's states; by default, the elbow
    augment: int = 1  # altered copies of each clip
    resting_label: str | None = None  # by default "neutral" or "low", if there is one
    speaking_task: str = "speaking_task"  # the column that names it, if the data has one
    seed: int = 0

    def __post_init__(self) -> None:
        check_name(self.task, "task")
        if self.window_s is not None and not SHORTEST_WINDOW_S <= self.window_s <= LONGEST_WINDOW_S:
            raise InputError(
                f"a window of {self.window_s:g} s is outside "
                f"{SHORTEST_WINDOW_S:g} to {LONGEST_WINDOW_S:g} s"
            )
        if self.augment < 0 or not 0 <= self.seed < 2**32:
            raise InputError("--augment and --seed must be whole numbers from 0 up")
        if self.clusters is not None and self.clusters < 1:
            raise InputError("--clusters must be 1 or more")

    @property
    def window_frames(self) -> int:
        usual_s = LOAD_WINDOW_S if self.task.endswith("_load") else SHORTEST_WINDOW_S
        return round((self.window_s or usual_s) * FRAMES_PER_S)
