"""The choices that `train` and cross-validation share, and how keywords become choices."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, TypeVar

from streamload.corpora.spelling import heading_key, listing
from streamload.errors import InputError
from streamload.features.window import WINDOW_FRAMES
from streamload.frontend.frames import FRAMES_PER_S
from streamload.models.spec import LONGEST_WINDOW_S, SHORTEST_WINDOW_S
from streamload.names import as_name, check_name

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

LOAD_WINDOW_S = 12.0
MOST_CLUSTERS = 32
REPEATABLE = ("by", "columns", "features", "noise", "ordinary", "rooms", "validation", "where")
COMMA_SEPARATED = ("by", "features")

AnyPlan = TypeVar("AnyPlan", bound="DataclassInstance")


@dataclass(frozen=True, kw_only=True)
class Options:
    task: str = "emotion"
    encoder: str = "emotion"  # a model, an ONNX file, "whisper-tiny", "whisper-base" or "none"
    window_s: float | None = None  # by default 3, or 12 for a task that ends in "_load"
    method_a: bool = True  # it needs audio and a 3 s window, and is left out otherwise
    clusters: int | None = None  # method A's states; by default, the elbow
    augment: int = 1  # altered copies of each clip
    continuous: Sequence[str] = ()  # the label columns, if they are learned as numbers
    relative: bool | None = None  # learn the change from a baseline; by default, only of load
    resting_label: str | None = None  # by default "neutral" or "low", if there is one
    speaking_task_column: str = "speaking_task"  # only this default may be absent from the data
    features: Sequence[str] = ()  # a table's feature columns; "!name" keeps one out
    seed: int = 0
    given: frozenset[str] = field(default=frozenset(), compare=False)  # those that the user set

    def __post_init__(self) -> None:
        check_name(self.task, "task")
        if self.window_s is not None and not SHORTEST_WINDOW_S <= self.window_s <= LONGEST_WINDOW_S:
            raise InputError(
                f"a window of {self.window_s:g} s is outside "
                f"{SHORTEST_WINDOW_S:g} to {LONGEST_WINDOW_S:g} s"
            )
        if self.augment < 0 or not 0 <= self.seed < 2**32:
            raise InputError("--augment and --seed must be whole numbers from 0 up")
        if self.clusters is not None and not 1 <= self.clusters <= MOST_CLUSTERS:
            raise InputError(f"--clusters must be from 1 to {MOST_CLUSTERS}")
        if self.continuous:
            self.refuse("with --continuous", "clusters", "resting_label", method_a=False)
        if not self.method_a:
            self.refuse("without method A", "clusters")
        if self.window_frames != WINDOW_FRAMES:
            self.refuse("unless the window is 3 s", "clusters", method_a=False)

    @property
    def is_load(self) -> bool:
        return self.task.endswith("_load")

    @property
    def window_frames(self) -> int:
        usual_s = LOAD_WINDOW_S if self.is_load else SHORTEST_WINDOW_S
        return round((self.window_s or usual_s) * FRAMES_PER_S)

    def refuse(self, where: str, *unused: str, **fixed: object) -> None:
        """Stop if the user set an option that is `unused` here, or against its `fixed` value."""
        overruled = [name for name, value in fixed.items() if getattr(self, name) != value]
        for name in (*unused, *overruled):
            if name in self.given:
                negation = "no-" if getattr(self, name) is False else ""
                flag = name.removesuffix("_s").replace("_", "-")
                raise InputError(f"--{negation}{flag} has no effect {where}: drop it")

    def check_suits(self, *, is_table: bool) -> None:
        if is_table:
            self.refuse("on a feature table", "clusters", encoder="none", method_a=False, augment=0)
        elif any(not name.startswith("!") for name in self.features):
            self.refuse("on recordings", "features")


def from_keywords(plan: type[AnyPlan], keywords: Mapping[str, Any]) -> tuple[AnyPlan, Options]:
    """Share a command's keywords between its own plan and the `Options`. None means not given."""
    own = {each.name for each in fields(plan)}
    shared = {each.name for each in fields(Options)} - {"given"}
    if unknown := sorted(set(keywords) - own - shared):
        known = ", ".join(sorted(own | shared))
        raise InputError(f"there is no option {listing(unknown)}; the options are: {known}")
    given = {name: _parsed(name, value) for name, value in keywords.items() if value is not None}
    labels = list({heading_key(x): x.strip() for x in listed(given.pop("label", ()))}.values())
    if given.pop("continuous", False):
        if not labels:
            raise InputError("--continuous needs --label, to name the column of ratings")
        given["continuous"] = labels
    elif len(labels) > 1:
        raise InputError("--label repeats only for ratings: add --continuous, or give one column")
    given |= {"label": labels[0]} if labels else {}
    chosen = {name: given[name] for name in shared & set(given)}
    task = as_name("_".join(labels).lower() if labels else Options.task)
    return (
        plan(**{name: given[name] for name in own & set(given)}),
        Options(**{"task": task, **chosen}, given=frozenset(chosen)),
    )


def listed(values: str | os.PathLike[str] | Iterable[str | os.PathLike[str]]) -> list[str]:
    """One value stands for a list of one, and never for a list of its letters."""
    several = [values] if isinstance(values, str | os.PathLike) else values
    return [os.fspath(each) for each in several]


def _parsed(name: str, value: Any) -> Any:
    if name == "columns" and isinstance(value, Mapping):
        return [f"{role}={heading}" for role, heading in value.items()]
    if name in COMMA_SEPARATED:
        return [part.strip() for each in listed(value) for part in each.split(",") if part.strip()]
    return listed(value) if name in REPEATABLE else value
