"""Praat TextGrids, Audacity labels and RTTM speaker turns."""

from collections.abc import Iterator
from itertools import groupby

from streamload.outputs.exports.tiers import EPISODE_TYPES, SCORED_TYPES, Intervals, Tier, Timeline

Labelled = tuple[float, float, str]


def textgrid(timeline: Timeline) -> bytes:
    """Praat's long text format. Scripts find tiers by number, so the labels always come first."""
    end_s = timeline.end_s or 1.0  # Praat refuses a grid of no length, or with no tier
    tiers = [_interval_tier(*each, end_s) for each in _labels(timeline, *SCORED_TYPES)]
    if timeline.markers:
        tiers.append(_point_tier(timeline.markers, end_s))
    further = [*_values(timeline), *_labels(timeline, *EPISODE_TYPES)]
    tiers += [_interval_tier(*each, end_s) for each in further]
    tiers = tiers or [_interval_tier("no speech", [], end_s)]
    lines = ['File type = "ooTextFile"', 'Object class = "TextGrid"', "", *_extent(0, end_s)]
    lines += ["tiers? <exists>", f"size = {len(tiers)}", "item []:"]
    for number, tier in enumerate(tiers, 1):
        lines += _indented([f"item [{number}]:", *_indented(tier)])
    return "\n".join([*lines, ""]).encode()


def audacity_labels(timeline: Timeline) -> bytes:
    """One label track: the markers, and the utterances or else whatever else there is."""
    shown = timeline.first_of("utterance", "result", "prediction") or timeline.of(*EPISODE_TYPES)
    names_task = len({(tier.person.stream, tier.task) for tier in shown}) > 1
    labels = [(time_s, time_s, text) for time_s, text in timeline.markers]
    for tier, intervals in shown.items():
        name = _name(timeline.people[tier.person], tier.task if names_task else "")
        prefix = f"{name}: " if name else ""
        labels += [(a, b, prefix + text) for a, b, text in _runs(tier, intervals)]
    lines = [
        f"{start_s:.6f}\t{end_s:.6f}\t{' '.join(text.split())}\n"
        for start_s, end_s, text in sorted(labels)
    ]
    return "".join(lines).encode()


def rttm(timeline: Timeline) -> bytes:
    """A line for each turn. Spaces divide the fields, so a name has underscores for its own."""
    lines = []
    for person, turns in timeline.turns().items():
        recording = "_".join((timeline.recording or person.stream).split())
        name = "_".join((timeline.people[person] or person.speaker or person.stream).split())
        for start_s, end_s in turns:
            span = f"{start_s:.3f} {end_s - start_s:.3f}"
            lines.append((start_s, f"SPEAKER {recording} 1 {span} <NA> <NA> {name} <NA> <NA>\n"))
    return "".join(line for _, line in sorted(lines)).encode()


def _name(*parts: str) -> str:
    return " ".join(filter(None, parts))


def _labels(timeline: Timeline, *types: str) -> Iterator[tuple[str, list[Labelled]]]:
    for tier, intervals in timeline.of(*types).items():
        name = _name(timeline.people[tier.person], tier.task, tier.type)
        yield name, list(_runs(tier, intervals))


def _values(timeline: Timeline) -> Iterator[tuple[str, list[Labelled]]]:
    """A tier for each value, with a bare number for each utterance, which a script can read."""
    for tier, intervals in timeline.first_of("utterance", "result", "prediction").items():
        for value in dict.fromkeys(name for each in intervals for name in each.values):
            known = [each for each in intervals if value in each.values]
            numbers = [(each.start_s, each.end_s, f"{each.values[value]:zg}") for each in known]
            yield _name(timeline.people[tier.person], tier.task, value), numbers


def _runs(tier: Tier, intervals: Intervals) -> Iterator[Labelled]:
    """Predictions that touch and agree become one interval."""
    start_s, end_s, text = intervals[0][:3]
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
