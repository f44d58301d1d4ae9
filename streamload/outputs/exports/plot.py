"""A timeline as a picture: who speaks, each person's labels and values, and the prosody."""

import io
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamload.errors import warn
from streamload.labels import in_order
from streamload.messages import AFFECT
from streamload.outputs.exports.tiers import (
    EPISODE_TYPES,
    SCORED_TYPES,
    Intervals,
    Person,
    Tier,
    Timeline,
)
from streamload.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PANELS = 12
MAX_VALUES = 8
MAX_NAMED_MARKERS = 40
COLUMNS = 1200  # about one a pixel, however long the recording
WIDTH_INCHES = 10.0
LANE_INCHES = 0.34
TURN_INCHES = 0.2
CURVE_INCHES = 0.8
LANE_FILL = 0.78  # the rest is room for an episode's bar
COLOURS = ("#D55E00", "#009E73", "#CC79A7", "#E69F00", "#666666", "#0072B2", "#56B4E9")
PEOPLE_COLOURS = ("#332288", "#44AA99", "#882255", "#999933", "#88CCEE", "#CC6677")
RULE: dict[str, Any] = {"color": "#cccccc", "linewidth": 0.6, "zorder": 0}
STYLE: dict[Any, Any] = {"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}
PROSODY = {
    "pitch_hz": "pitch\n(Hz)",
    "loudness_db": "loudness\n(dB)",
    "syllables_per_s": "syllables\na second",
    "pause_ratio": "share of\npauses",
}
LANES_KEY = "A lane's height is its probability, from 0 to 1. Solid: the label given."
EPISODES_KEY = "Black bar: an episode."


@dataclass(frozen=True)
class _TimeAxis:
    """The picture's columns, in the unit that the axis shows."""

    edges_s: NDArray
    unit_s: int

    @property
    def edges(self) -> NDArray:
        return self.edges_s / self.unit_s

    def means(self, spans: Sequence[tuple], values: NDArray) -> NDArray:
        """Each column's mean over the speech in it, or NaN if it has none."""
        bounds_s = np.array([each[:2] for each in spans]).ravel()  # start, end, start, end...

        def integral(heights: NDArray) -> NDArray:
            areas = np.r_[0, np.cumsum(heights * np.diff(bounds_s)[::2])]
            return np.diff(np.interp(self.edges_s, bounds_s, areas.repeat(2)[1:-1]))

        speech_s = integral(np.ones(len(values)))
        return integral(values) / np.where(speech_s > 1e-6, speech_s, np.nan)


class _Row(NamedTuple):
    inches: float
    draw: Callable[["Axes", _TimeAxis], None]


Panel = tuple[str, list[_Row]]  # a title, and the rows under it


def picture(timeline: Timeline, suffix: str) -> bytes:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels = list(_panels(timeline)) or [("no speech", [_lanes_row([], [])])]
    titled = [(title * (n == 0), row) for title, rows in panels for n, row in enumerate(rows)]
    heights = [row.inches for _, row in titled]
    unit, unit_s = _unit(timeline.end_s)
    time_axis = _TimeAxis(np.linspace(0, timeline.end_s or 1, COLUMNS + 1), unit_s)
    with rc_context(STYLE):
        size = (WIDTH_INCHES, sum(heights) + 0.15 * len(heights) + 0.2 * len(panels) + 0.7)
        figure = Figure(size, dpi=150, layout="constrained")
        figure.get_layout_engine().set(hspace=0, h_pad=0.05)  # type: ignore[union-attr,call-arg]
        grid = figure.subplots(len(titled), sharex=True, squeeze=False, height_ratios=heights)
        for axes, (title, row) in zip(grid[:, 0], titled, strict=True):
            axes.set_title(printable(title), loc="left", fontweight="bold", fontsize=10)
            axes.spines[["top", "right"]].set_visible(False)
            row.draw(axes, time_axis)
            _draw_markers(axes, time_axis, timeline.markers)
        figure.align_ylabels([axes for axes in grid[:, 0] if axes.get_ylabel()])
        axes.set(xlabel=f"time ({unit})", xlim=(0, time_axis.edges[-1]))
        figure.supxlabel(_key(timeline), fontsize=8, color="#555555")
        figure.savefig(drawn := io.BytesIO(), format=suffix.removeprefix("."))
    return drawn.getvalue()


def _panels(timeline: Timeline) -> Iterator[Panel]:
    every = timeline.of(*SCORED_TYPES, *EPISODE_TYPES)
    tasks = list(dict.fromkeys((tier.person, tier.task) for tier in every))
    if len(tasks) > MAX_PANELS:
        warn(f"the picture shows the first {MAX_PANELS} of {len(tasks)} people and tasks")
    people = [person for person, _ in tasks[:MAX_PANELS]] or list(timeline.people)[:MAX_PANELS]
    colours = {
        person: PEOPLE_COLOURS[number % len(PEOPLE_COLOURS)]
        for number, person in enumerate(dict.fromkeys(people))
    }
    if 0 < len(timeline.markers) <= MAX_NAMED_MARKERS:
        yield "", [_Row(TURN_INCHES, partial(_name_markers, markers=timeline.markers))]
    turns = timeline.turns()
    if len(colours) > 1 and turns:
        draw = partial(_draw_turns, timeline=timeline, colours=colours)
        yield "turns", [_Row(TURN_INCHES * len(colours), draw)]
    for person, task in tasks[:MAX_PANELS]:
        yield _task_panel(timeline, person, task, colours[person])
    if talks := {tier.person: talk for tier, talk in timeline.of("prosody").items()}:
        curves = {
            person: _Curve(timeline.people[person], colour, talks[person], turns.get(person, ()))
            for person, colour in colours.items()
            if person in talks
        }
        draws = [partial(_draw_prosody, name=name, curves=[*curves.values()]) for name in PROSODY]
        yield "prosody", [_Row(CURVE_INCHES, draw) for draw in draws]


class _Curve(NamedTuple):
    who: str
    colour: str
    intervals: Intervals
    turns: Sequence[tuple[float, float]] = ()  # if given, it is drawn only in these


def _task_panel(timeline: Timeline, person: Person, task: str, colour: str) -> Panel:
    """From the finest tier that there is."""
    own = {kind: timeline.tiers.get(Tier(person, task, kind), []) for kind in SCORED_TYPES}
    intervals = next(filter(None, own.values()), [])
    episodes, aroused = (timeline.tiers.get(Tier(person, task, x), []) for x in EPISODE_TYPES)
    names = list(dict.fromkeys(name for each in intervals for name in each.values))
    if len(names) > MAX_VALUES:
        warn(f"the picture shows the first {MAX_VALUES} of the {len(names)} values of {task}")
    rows = []
    if "arousal" not in names:
        episodes = episodes + aroused
    if not names or episodes or any(each.probabilities for each in intervals):
        rows.append(_lanes_row(intervals, episodes))
    for name in names[:MAX_VALUES]:
        curve, bars = _Curve("", colour, intervals), aroused if name == "arousal" else []
        rows.append(_Row(CURVE_INCHES, partial(_draw_value, name=name, curve=curve, episodes=bars)))
    title = f"{timeline.people[person] or person.speaker or person.stream}: {task}"
    reasons = {each.reason for each in intervals}
    if len(reasons) == 1 and (reason := reasons.pop()):
        title += f" (uncertain throughout: {reason})"
    return title, rows


def _key(timeline: Timeline) -> str:
    has_lanes = any(own[0].probabilities for own in timeline.tiers.values())
    keys = [LANES_KEY] * has_lanes + [EPISODES_KEY] * bool(timeline.of(*EPISODE_TYPES))
    return " ".join([*keys, "Blank: no speech."])


def _unit(length_s: float) -> tuple[str, int]:
    return ("s", 1) if length_s <= 300 else ("min", 60) if length_s <= 3 * 3600 else ("h", 3600)


def _lanes_row(intervals: Intervals, episodes: Intervals) -> _Row:
    named = [*(x for each in intervals for x in each.probabilities), *(x.text for x in episodes)]
    labels = in_order(named)
    draw = partial(_draw_lanes, labels=labels, intervals=intervals, episodes=episodes)
    return _Row(LANE_INCHES * max(2, len(labels)), draw)


def _draw_lanes(
    axes: "Axes", time_axis: _TimeAxis, labels: list[str], intervals: Intervals, episodes: Intervals
) -> None:
    for number, label in enumerate(labels):
        floor, colour = len(labels) - 1 - number, COLOURS[number % len(COLOURS)]
        probability = np.array([each.probabilities.get(label, 0) for each in intervals])
        is_given = np.array([each.text == label for each in intervals])
        for values, alpha in (
            ((probability, 0.35), (probability * is_given, 1)) if intervals else ()
        ):
            heights = floor + LANE_FILL * time_axis.means(intervals, values)
            axes.stairs(
                heights, time_axis.edges, baseline=floor, fill=True, color=colour, alpha=alpha
            )
        own = [each for each in episodes if each.text == label]
        _draw_episodes(axes, time_axis, own, floor + (LANE_FILL + 1) / 2)
        axes.axhline(floor, **RULE)
    _name_lanes(axes, labels, LANE_FILL / 2)


def _draw_turns(
    axes: "Axes", time_axis: _TimeAxis, timeline: Timeline, colours: Mapping[Person, str]
) -> None:
    turns = timeline.turns()
    for floor, (person, colour) in enumerate(reversed(list(colours.items()))):
        spans = np.array([(a, b - a) for a, b in turns.get(person, [])]).reshape(-1, 2)
        axes.broken_barh(spans / time_axis.unit_s, (floor + 0.2, 0.6), color=colour, linewidth=0)
    _name_lanes(axes, [timeline.people[person] for person in colours], 0.5)


def _name_lanes(axes: "Axes", names: list[str], middle: float) -> None:
    """The first is at the top."""
    axes.set_yticks(np.arange(len(names)) + middle, [printable(x)[:30] for x in reversed(names)])
    axes.set_ylim(0, max(1, len(names)))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)


def _draw_value(
    axes: "Axes", time_axis: _TimeAxis, name: str, curve: _Curve, episodes: Intervals
) -> None:
    _draw_curve(axes, time_axis, name, curve)
    _name_curves(axes, printable(name)[:30])
    if name in AFFECT and curve.intervals[0].probabilities:
        axes.set(ylim=(-1.05, 1.25), yticks=(-1, 0, 1))
        axes.spines["left"].set_bounds(-1, 1)
        axes.axhline(0, **RULE)
        _draw_episodes(axes, time_axis, episodes, 1.12)


def _draw_prosody(axes: "Axes", time_axis: _TimeAxis, name: str, curves: list[_Curve]) -> None:
    for curve in curves:
        _draw_curve(axes, time_axis, name, curve)
    _name_curves(axes, PROSODY[name])
    if len(curves) > 1 and name == "pitch_hz" and axes.lines:
        place: dict[str, Any] = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderpad": 0}
        names = [printable(str(line.get_label()))[:30] for line in axes.lines]
        axes.legend(list(axes.lines), names, ncols=6, frameon=False, borderaxespad=0.3, **place)


def _draw_curve(axes: "Axes", time_axis: _TimeAxis, name: str, curve: _Curve) -> None:
    if known := [each for each in curve.intervals if each.values.get(name) is not None]:
        means = time_axis.means(known, np.array([each.values[name] for each in known]))
        if curve.turns:  # a window of prosody also spans pauses, and other people's turns
            means *= time_axis.means(curve.turns, np.ones(len(curve.turns)))
        # Each column is a step, so that one alone between two silences still shows.
        steps = time_axis.edges.repeat(2)[1:-1], means.round(6).repeat(2)
        axes.plot(*steps, color=curve.colour, linewidth=1.1, label=curve.who)


def _name_curves(axes: "Axes", name: str) -> None:
    axes.set_ylabel(name, rotation=0, ha="right", va="center")
    axes.locator_params(axis="y", nbins=3)
    axes.tick_params(axis="y", labelsize=8)
    axes.margins(y=0.12)


def _draw_episodes(axes: "Axes", time_axis: _TimeAxis, episodes: Intervals, height: float) -> None:
    spans = np.array([each[:2] for each in episodes]).reshape(-1, 2) / time_axis.unit_s
    axes.hlines([height] * len(spans), *spans.T, color="black", linewidth=2, capstyle="projecting")


def _draw_markers(axes: "Axes", time_axis: _TimeAxis, markers: list[tuple[float, str]]) -> None:
    times = [time_s / time_axis.unit_s for time_s, _ in markers]
    across = axes.get_xaxis_transform()
    axes.vlines(times, 0, 1, transform=across, colors="black", linewidths=0.8, linestyles="dashed")


def _name_markers(axes: "Axes", time_axis: _TimeAxis, markers: list[tuple[float, str]]) -> None:
    axes.set_axis_off()
    axes.set_ylim(0, 1)
    for time_s, text in markers:
        is_late = time_s > 0.9 * time_axis.edges_s[-1]  # so it has no room on its right
        place = time_s / time_axis.unit_s, 0.5, f" {printable(text)[:30]} "
        axes.text(*place, ha="right" if is_late else "left", va="center", fontsize=8, clip_on=True)
