"""A timeline as a picture: a panel for each stream and task, and in it a lane for each label."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from streamload.errors import warn
from streamload.outputs.exports.tiers import TierInterval, Timeline
from streamload.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_PANELS = 12
MAX_NAMED_MARKERS = 40
COLUMNS = 1200  # about one a pixel, however long the recording
WIDTH_INCHES = 10.0
LANE_INCHES = 0.42
LANE_FILL = 0.9
COLOURS = ("#D55E00", "#009E73", "#CC79A7", "#E69F00", "#666666", "#0072B2", "#56B4E9")
STYLE: dict[Any, Any] = {"text.parse_math": False, "svg.fonttype": "none", "font.size": 9}
KEY = "A lane's height is its probability, from 0 to 1. Solid: the label given. Blank: no speech."


def picture(timeline: Timeline, suffix: str) -> bytes:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels = _panels(timeline) or {"no speech": []}
    heights = [LANE_INCHES * max(2, len(_labels(intervals))) for intervals in panels.values()]
    unit, unit_s = _unit(timeline.end_s)
    edges_s = np.linspace(0, timeline.end_s or 1, COLUMNS + 1)
    with rc_context(STYLE):
        size = (WIDTH_INCHES, sum(heights) + 0.35 * len(panels) + 0.8)
        figure = Figure(size, dpi=150, layout="constrained")
        grid = figure.subplots(len(panels), sharex=True, squeeze=False, height_ratios=heights)
        for axes, (title, intervals) in zip(grid[:, 0], panels.items(), strict=True):
            axes.set_title(printable(title), loc="left", fontweight="bold")
            _draw_lanes(axes, intervals, edges_s, unit_s)
            _draw_markers(axes, timeline.markers, unit_s)
        axes.set(xlabel=f"time ({unit})", xlim=(0, edges_s[-1] / unit_s))
        figure.supxlabel(KEY, fontsize=8, color="#555555")
        figure.savefig(drawn := io.BytesIO(), format=suffix.removeprefix("."))
    return drawn.getvalue()


def _panels(timeline: Timeline) -> dict[str, list[TierInterval]]:
    """The finest tier of each stream and task."""
    panels: dict[str, list[TierInterval]] = {}
    for tier in sorted(timeline.tiers, key=lambda tier: tier.type != "prediction"):
        panels.setdefault(f"{tier.stream}: {tier.task}", timeline.tiers[tier])
    if len(panels) > MAX_PANELS:
        warn(f"the picture shows the first {MAX_PANELS} of {len(panels)} streams and tasks")
    return dict(list(panels.items())[:MAX_PANELS])


def _labels(intervals: list[TierInterval]) -> list[str]:
    return list(dict.fromkeys(label for each in intervals for label in each.probabilities))


def _unit(length_s: float) -> tuple[str, int]:
    return ("s", 1) if length_s <= 300 else ("min", 60) if length_s <= 3 * 3600 else ("h", 3600)


def _draw_lanes(axes: "Axes", intervals: list[TierInterval], edges_s: NDArray, unit_s: int) -> None:
    labels = _labels(intervals)
    bounds_s = np.array([each[:2] for each in intervals]).ravel()
    for number, label in enumerate(labels):
        floor, colour = len(labels) - 1 - number, COLOURS[number % len(COLOURS)]
        probability = np.array([each.probabilities.get(label, 0) for each in intervals])
        is_given = np.array([each.text == label for each in intervals])
        for values, alpha in ((probability, 0.35), (probability * is_given, 1)):
            heights = floor + LANE_FILL * _column_means(values, bounds_s, edges_s)
            axes.stairs(
                heights, edges_s / unit_s, baseline=floor, fill=True, color=colour, alpha=alpha
            )
        axes.axhline(floor, color="#cccccc", linewidth=0.6, zorder=0)
    names = [printable(label)[:30] for label in reversed(labels)]
    axes.set_yticks(np.arange(len(labels)) + LANE_FILL / 2, names)
    axes.set_ylim(0, max(1, len(labels)))
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "right", "left"]].set_visible(False)


def _column_means(values: NDArray, bounds_s: NDArray, edges_s: NDArray) -> NDArray:
    """Each column's mean over the speech in it. `bounds_s` is start, end, start, end and so on."""

    def integral(heights: NDArray) -> NDArray:
        areas = np.r_[0, np.cumsum(heights * np.diff(bounds_s)[::2])]
        return np.diff(np.interp(edges_s, bounds_s, areas.repeat(2)[1:-1]))

    return integral(values) / np.maximum(integral(np.ones(len(values))), 1e-6)


def _draw_markers(axes: "Axes", markers: list[tuple[float, str]], unit_s: int) -> None:
    across = axes.get_xaxis_transform()
    times = [time_s / unit_s for time_s, _ in markers]
    axes.vlines(times, 0, 1, transform=across, colors="black", linewidths=0.8, linestyles="dashed")
    if len(markers) <= MAX_NAMED_MARKERS:
        for time, (_, text) in zip(times, markers, strict=True):
            name = f" {printable(text)[:30]}"
            axes.text(time, 1, name, transform=across, va="top", fontsize=8, clip_on=True)
