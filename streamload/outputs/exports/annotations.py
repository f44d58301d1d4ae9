"""Praat TextGrids and Audacity labels."""

from collections.abc import Iterator
from itertools import groupby

from streamload.outputs.exports.tiers import Tier, TierInterval, Timeline

Labelled = tuple[float, float, str]


def textgrid(timeline: Timeline) -> bytes:
    """Praat's long text format: an interval tier for each task and type, and one of markers."""
    end_s = timeline.end_s or 1.0  # Praat refuses a grid of no length, or with no tier
    tiers = [
        _interval_tier(name, list(_runs(tier, timeline.tiers[tier])), end_s)
        for tier, name in timeline.names().items()
    ]
    if timeline.markers:
        tiers.append(_point_tier(timeline.markers, end_s))
    tiers = tiers or [_interval_tier("no speech", [], end_s)]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *_extent(0, end_s)]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, tier in enumerate(tiers, 1):
        lines += _indented([f"item [{number}]:", *_indented(tier)])
    return "\n".join([*lines, ""]).encode()


def audacity_labels(timeline: Timeline) -> bytes:
    """One label track: each utterance, or the predictions of a task that has none, and markers."""
    names = timeline.names()
    shown = [
        tier
        for tier in names
        if tier.type != "prediction" or tier._replace(type="utterance") not in names
    ]
    labels = [(time_s, time_s, text) for time_s, text in timeline.markers]
    for tier in shown:
        prefix = names[tier].removesuffix(f" {tier.type}") + ": " if len(shown) > 1 else ""
        runs = _runs(tier, timeline.tiers[tier])
        labels += [(start_s, end_s, prefix + text) for start_s, end_s, text in runs]
    lines = [
        f"{start_s:.6f}\t{end_s:.6f}\t{' '.join(text.split())}\n"
        for start_s, end_s, text in sorted(labels)
    ]
    return "".join(lines).encode()


def _runs(tier: Tier, intervals: list[TierInterval]) -> Iterator[Labelled]:
    """Predictions that touch and agree become one interval."""
    start_s, end_s, text, _ = intervals[0]
    for each in intervals[1:]:
        if (tier.type, each.start_s, each.text) != ("prediction", end_s, text):
            yield start_s, end_s, text
            start_s, text = each.start_s, each.text
        end_s = each.end_s
    yield start_s, end_s, text


def _interval_tier(name: str, labelled: list[Labelled], end_s: float) -> list[str]:
    """Praat's intervals leave no gaps, so blank ones fill them."""
    filled: list[Labelled] = []
    now_s = 0.0
    for start_s, stop_s, text in [*labelled, (end_s, end_s, "")]:
        filled += [(now_s, start_s, ""), (start_s, stop_s, text)]
        now_s = stop_s
    items = [[*_extent(a, b), f"text = {_quoted(text)}"] for a, b, text in filled if a < b]
    return _tier("IntervalTier", name, end_s, "intervals", items)


def _point_tier(markers: list[tuple[float, str]], end_s: float) -> list[str]:
    """Praat keeps one point at each time."""
    items = [
        [f"number = {time_s}", f"mark = {_quoted('; '.join(text for _, text in same))}"]
        for time_s, same in groupby(markers, lambda marker: marker[0])
    ]
    return _tier("TextTier", "markers", end_s, "points", items)


def _tier(kind: str, name: str, end_s: float, noun: str, items: list[list[str]]) -> list[str]:
    lines = [f'class = "{kind}"', f"name = {_quoted(name)}", *_extent(0, end_s)]
    lines.append(f"{noun}: size = {len(items)}")
    for number, item in enumerate(items, 1):
        lines += [f"{noun} [{number}]:", *_indented(item)]
    return lines


def _extent(start_s: float, end_s: float) -> list[str]:
    return [f"xmin = {start_s}", f"xmax = {end_s}"]


def _indented(lines: list[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
