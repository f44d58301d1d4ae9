"""Conditions side by side: a line for each participant, and an interval over participants."""

import io
import math
from collections import defaultdict
from collections.abc import Sequence
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from streamload.corpora.headings import SPEAKER
from streamload.corpora.spelling import heading_key
from streamload.errors import InputError
from streamload.features.prosody import MEASURES
from streamload.outputs.exports.plot import COLOURS, PEOPLE_COLOURS, STYLE
from streamload.outputs.exports.tables import OF_TURNS, Row
from streamload.study.summary import Summary
from streamload.text import printable

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MOST_CONDITIONS = 40
MOST_NAMED = len(PEOPLE_COLOURS)  # participants, each in a colour of their own
CONFIDENCE = 0.95
SHARES = "shares"  # the panel of every label's share
USUAL_PROSODY = ("pitch_hz", "loudness_db", "syllables_per_s")
TITLES = {
    "pitch_hz": "Pitch (Hz)",
    "pitch_range_st": "Pitch range (semitones)",
    "loudness_db": "Loudness (dB FS)",
    "syllables_per_s": "Speech rate (syllables/s)",
    "speech_s": "Speech (s)",
    "vs_baseline_pitch_st": "Pitch change (semitones)",
    "vs_baseline_loudness_db": "Loudness change (dB)",
    "vs_baseline_syllables_per_s": "Rate change (syllables/s)",
}
SLANTED: dict[str, Any] = {"rotation": 35, "ha": "right", "rotation_mode": "anchor"}
PRINT_STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "pdf.fonttype": 42,
}
INK, GREY, UNCERTAIN = "#111111", "#8a8a8a", "#e2e2e2"


def draw(summary: Summary, measures: Sequence[str], suffix: str) -> bytes:
    """A panel for each of `measures`, which are columns of the table, or for the usual ones."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    rows = summary.rows(by_participant=True)
    by = [name for name in summary.by if heading_key(name) not in SPEAKER] or ["participant"]
    by_condition = defaultdict(list)
    for row in rows:
        if all(row[name] for name in by):  # speech before the first marker is no condition
            by_condition[" / ".join(row[name] for name in by)].append(row)
    if not 0 < len(by_condition) <= MOST_CONDITIONS:
        raise InputError(
            f"--plot shows 1 to {MOST_CONDITIONS} conditions, not {len(by_condition)}: change --by"
        )
    people = sorted({row["participant"] for own in by_condition.values() for row in own})
    panels = _panels(rows, summary.by, measures)

    def table(task: str, name: str) -> NDArray[np.float64]:
        """(participants, conditions), with NaN where someone has no value."""
        values = np.full((len(people), len(by_condition)), np.nan)
        for place, own in enumerate(by_condition.values()):
            for row in own:
                if row["task"] == task and row[name] is not None:
                    values[people.index(row["participant"]), place] = row[name]
        return values

    names = [_cut(name, 28) for name in by_condition]
    level_inches = 0.6 + 0.07 * max(map(len, names)) * len(names)  # for names that are not slanted
    is_crowded = level_inches > 3.4
    panel_inches = max(2.6, 0.9 + 0.34 * len(names) if is_crowded else level_inches)
    across = min(len(panels), 2 if len(panels) == 4 else max(1, min(3, int(12 // panel_inches))))
    down = math.ceil(len(panels) / across)
    with rc_context(STYLE | PRINT_STYLE):
        size = (max(4.5, across * panel_inches + 1), 2.5 * down + 0.6)
        figure = Figure(size, dpi=300)
        figure.set_layout_engine("constrained", h_pad=0.08, w_pad=0.08)
        has_tasks = len({task for task, _ in panels}) > 1
        for number, (task, name) in enumerate(panels, 1):
            axes = figure.add_subplot(down, across, number)
            if name == SHARES:
                shares = {n: table(task, n) for n in _known(rows, task) if n.startswith("share_")}
                _draw_shares(axes, shares)
            else:
                _draw_people(axes, table(task, name), people, is_paired=by != ["participant"])
            title = f"Share of speech{f': {task}' * has_tasks}" if name == SHARES else _title(name)
            if 1 < len(panels) <= len(ascii_lowercase):
                title = f"({ascii_lowercase[number - 1]}) {title}"
            axes.set_title(printable(title), loc="left", fontweight="bold", fontsize=9)
            axes.set_xticks(range(len(names)), names, **(SLANTED if is_crowded else {}))
            axes.set_xlim(-0.55, len(names) - 0.45)
        _add_key(figure, people, size[0])
        figure.savefig(drawn := io.BytesIO(), format=suffix.removeprefix("."))
    return drawn.getvalue()


def interval(values: NDArray[np.float64]) -> float:
    """Half the width of Student's interval for the mean of independent values."""
    freedom = len(values) - 1
    if freedom < 1:
        return math.nan
    # As the angle whose tangent it is, t has a density on a finite range: cos ** (freedom - 1).
    edges = np.linspace(0, math.pi / 2, 20_001)
    areas = np.r_[0, np.cumsum(np.cos((edges[:-1] + edges[1:]) / 2) ** (freedom - 1))]
    t = math.sqrt(freedom) * math.tan(np.interp(CONFIDENCE * areas[-1], areas, edges))
    return t * float(values.std(ddof=1)) / math.sqrt(len(values))


def _known(rows: Sequence[Row], task: str) -> list[str]:
    own = [row for row in rows if row["task"] == task]
    return [name for name in rows[0] if any(type(row[name]) in (int, float) for row in own)]


def _panels(rows: Sequence[Row], by: Sequence[str], asked: Sequence[str]) -> list[tuple[str, str]]:
    """Each panel's task and column. The tasks share their prosody, so it is drawn once."""
    known = {task: _known(rows, task) for task in dict.fromkeys(row["task"] for row in rows)}
    task_of = {name: task for task in reversed(known) for name in known[task]}
    shares = [(task, SHARES) for task in known if "share_uncertain" in known[task]]
    if unknown := [name for name in asked if name not in task_of and name != SHARES]:
        raise InputError(f"--measure {unknown[0]}: there are {', '.join([SHARES, *task_of])}")
    if not asked:
        others = ("share_", "p_", "episodes", "vs_baseline_", "speech_s", *OF_TURNS, *MEASURES)
        values = [name for name in rows[0] if name in task_of and not name.startswith(others)]
        changes = [name for name in TITLES if name.startswith("vs_baseline_") and name in task_of]
        asked = [*values, *(changes or filter(task_of.__contains__, USUAL_PROSODY)), SHARES]
    panels = [
        each for name in asked for each in (shares if name == SHARES else [(task_of[name], name)])
    ]
    return panels or [(rows[0]["task"], "speech_s")]


def _title(name: str) -> str:
    return TITLES.get(name, name.replace("_", " ").capitalize())


def _draw_people(axes: "Axes", values: NDArray, people: Sequence[str], *, is_paired: bool) -> None:
    places, is_few = np.arange(values.shape[1]), len(people) <= MOST_NAMED
    nudges = np.linspace(-0.2, 0.02, len(people) + 2)[1:-1] if len(people) > 1 else [0]
    for number, (own, nudge) in enumerate(zip(values, nudges, strict=True)):
        colour = PEOPLE_COLOURS[number] if is_few else GREY
        alpha = 0.85 if is_few else max(0.1, 1.5 / math.sqrt(len(people)))
        axes.plot(places + nudge, own, color=colour, linewidth=0.6 * is_paired, alpha=alpha)
        axes.plot(places + nudge, own, "o", color=colour, ms=3, mew=0, alpha=min(1, 2 * alpha))
    for place, column in enumerate(values.T):
        if len(known := column[np.isfinite(column)]) > 1:
            style: dict[str, Any] = {"color": INK, "ms": 4.5, "capsize": 2.5, "linewidth": 1.2}
            axes.errorbar(place + 0.17, known.mean(), interval(known), fmt="D", **style)
        elif not len(known):
            _say_silent(axes, place)
    if axes.get_ylim()[0] < 0 < axes.get_ylim()[1]:
        axes.axhline(0, color="#cccccc", linewidth=0.6, zorder=0)


def _draw_shares(axes: "Axes", shares: dict[str, NDArray]) -> None:
    """Each participant counts alike, as in the other panels."""
    floor = 0
    for number, (name, values) in enumerate(shares.items()):
        mean = np.nansum(values, axis=0) / np.maximum(1, np.isfinite(values).sum(axis=0))
        label = _cut(name.removeprefix("share_"), 20)
        colour = UNCERTAIN if label == "uncertain" else COLOURS[number % len(COLOURS)]
        axes.bar(range(len(mean)), mean, 0.7, floor, color=colour, label=label, ec="white", lw=0.4)
        floor += mean
    for place in np.flatnonzero(floor == 0):
        _say_silent(axes, int(place))
    axes.set_ylim(0, 1)
    axes.yaxis.set_major_formatter("{x:.0%}")
    style: dict[str, Any] = {"fontsize": 7.5, "frameon": False, "handlelength": 1, "reverse": True}
    axes.legend(loc="center left", bbox_to_anchor=(0.98, 0.5), handletextpad=0.4, **style)


def _say_silent(axes: "Axes", place: int) -> None:
    style: dict[str, Any] = {"rotation": 90, "ha": "center", "va": "center", "color": GREY}
    axes.text(place, 0.5, "no data", transform=axes.get_xaxis_transform(), fontsize=8, **style)


def _cut(text: str, most: int) -> str:
    return printable(text if len(text) <= most else f"{text[: most - 3]}...")


def _add_key(figure: Any, people: Sequence[str], width_inches: float) -> None:
    from matplotlib.lines import Line2D

    named = zip(people, PEOPLE_COLOURS, strict=False) if len(people) <= MOST_NAMED else None
    entries = named or [(f"each participant (n = {len(people)})", GREY)]
    handles = [
        Line2D([], [], color=colour, marker="o", ms=3, lw=0.6, label=" " + _cut(name, 30))
        for name, colour in entries
    ]
    if len(people) > 1:
        label = f"mean and {100 * CONFIDENCE:.0f} % interval over participants"
        handles.append(Line2D([], [], color=INK, marker="D", ms=4.5, lw=0, label=label))
    across = min(len(handles), int(width_inches // 1.2))
    figure.legend(
        handles=handles, loc="outside lower center", ncols=across, frameon=False, fontsize=8
    )
