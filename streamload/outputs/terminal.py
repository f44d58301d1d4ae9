"""Messages on standard output: a live view on a terminal, and plain lines when piped."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from streamload.labels import in_order
from streamload.messages import (
    AFFECT,
    Episode,
    Marker,
    Message,
    Prediction,
    Prosody,
    Result,
    Scored,
    Status,
    Utterance,
)
from streamload.text import printable

BAR_CELLS = 30
QUIETEST_DB = -70
ADVICE = {"no_baseline": ", see `streamload enrol`"}
STATE_STYLES = {"speech": "bold green", "no_speech": "dim", "paused": "yellow", "ended": "dim"}


def show(messages: Iterable[Message], *, as_json: bool = False) -> None:
    """Print `messages` as they come, until they end."""
    if not as_json and sys.stdout.isatty() and (console := Console()).is_interactive:
        _show_live(messages, console)
        return
    for message in messages:
        print(msgspec.json.encode(message).decode() if as_json else line(message), flush=True)


def line(message: Message) -> str:
    """One message as one line: the local time, the topic and the gist."""
    clock = datetime.fromtimestamp(message.time).strftime("%H:%M:%S.%f")[:-5]
    return printable(f"{clock}  {message.topic}  {gist(message)}")


def gist(message: Message | Result) -> str:
    """What a message says, in a few words. It may hold users' text: see `printable`."""
    match message:
        case Scored():
            return f"{message.start_s:.1f}-{message.end_s:.1f} s  {_who(message)}{verdict(message)}"
        case Episode(phase="start"):
            return f"{message.start_s:.1f} s  {_who(message)}{message.name} starts"
        case Episode():
            ending = f"{message.name} ends (peak {message.peak:.2f})"
            return f"{message.start_s:.1f}-{message.end_s:.1f} s  {_who(message)}{ending}"
        case Prosody():
            return _who(message) + _measures(message)
        case Status():
            level = "" if message.level_db is None else f"{message.level_db:.0f} dB"
            return _joined(message.state, level, _baseline(message), *_troubles(message))
        case Marker():
            return message.text


def verdict(scored: Scored) -> str:
    """The label or why there is none, and then the values."""
    values = (f"{name} {value:z.2f}" for name, value in (scored.values or {}).items())
    return _joined(_label(scored), *values)


def _label(scored: Scored) -> str:
    probabilities, details = scored.probabilities or {}, []
    if scored.state == "ok":
        return f"{scored.label} {probabilities[scored.label]:.0%}" if scored.label else ""
    if probabilities:
        top, probability = max(probabilities.items(), key=lambda item: item[1])
        details.append(f"{top} {probability:.0%}")
    if scored.reason:
        details.append(scored.reason + ADVICE.get(scored.reason, ""))
    return f"{scored.state} ({'; '.join(details)})" if details else scored.state


def _who(message: Scored | Episode | Prosody) -> str:
    return f"{message.speaker}: " if message.speaker else ""


def _baseline(status: Status) -> str:
    return f"baseline {status.baseline}" if status.baseline else ""


def _joined(*parts: str) -> str:
    return "  ".join(filter(None, parts))


def _measures(prosody: Prosody) -> str:
    measures = [
        ("pitch {:.0f} Hz", prosody.pitch_hz),
        ("loudness {:.0f} dB", prosody.loudness_db),
        ("{:.1f} syllables/s", prosody.syllables_per_s),
        ("pauses {:.0%}", prosody.pause_ratio),
    ]
    return "  ".join(form.format(value) for form, value in measures if value is not None)


def _troubles(status: Status) -> Iterator[str]:
    if status.clipping:
        yield "clipping"
    if status.dropped_frames:
        yield f"{status.dropped_frames} frames dropped"
    if status.hint:
        yield status.hint


@dataclass
class _Newest:
    """What the live view knows of one stream."""

    status: Status | None = None
    prosody: Prosody | None = None
    predictions: dict[str, Prediction] = field(default_factory=dict)  # by task
    episodes: dict[tuple[str, str], None] = field(default_factory=dict)  # open: task, whose what

    @property
    def has_ended(self) -> bool:
        return self.status is not None and self.status.state == "ended"


class LiveView:
    """The newest state of each stream: in full if all fit the terminal, else a line each."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._streams: dict[str, _Newest] = {}

    def add(self, message: Prediction | Episode | Prosody | Status) -> None:
        if message.stream not in self._streams:  # those that have ended make room
            self._streams = {name: old for name, old in self._streams.items() if not old.has_ended}
        newest = self._streams.setdefault(message.stream, _Newest())
        match message:
            case Prediction():
                newest.predictions[message.task] = message
            case Episode(phase="start"):
                newest.episodes[message.task, _who(message) + message.name] = None
            case Episode():
                newest.episodes.pop((message.task, _who(message) + message.name), None)
            case Prosody():
                newest.prosody = message
            case Status():
                newest.status = message

    def __rich__(self) -> Group:
        # Rich draws from its own thread, hence the copies of whatever `add` may grow.
        streams = list(self._streams.items())[: self._console.height]
        rows = [row for name, newest in streams for row in _in_full(name, newest)]
        if len(rows) >= self._console.height:
            rows = [_in_brief(name, newest) for name, newest in streams]
        for row in rows:
            row.no_wrap, row.overflow = True, "ellipsis"
        return Group(*rows or [Text("Waiting for messages. Ctrl+C stops.", "dim")])


def _show_live(messages: Iterable[Message], console: Console) -> None:
    view = LiveView(console)
    with Live(view, console=console, refresh_per_second=4):
        for message in messages:
            if isinstance(message, Utterance | Episode | Marker):
                console.print(Text(line(message)))  # these stay, above the view
            if not isinstance(message, Utterance | Marker):
                view.add(message)


def _heading(name: str, status: Status | None, cells: int) -> Text:
    heading = Text.assemble((f"{printable(name):<14} ", "bold"))
    if status:
        level_db = QUIETEST_DB if status.level_db is None else max(status.level_db, QUIETEST_DB)
        heading += _bar(1 - level_db / QUIETEST_DB, "green", cells)
        heading.append(" " * 8 if status.level_db is None else f" {status.level_db:4.0f} dB")
        heading.append(f"  {status.state:<9}", STATE_STYLES.get(status.state, "bold red"))
    return heading


def _in_brief(name: str, newest: _Newest) -> Text:
    verdicts = (f"  {_who(each)}{verdict(each)}" for each in list(newest.predictions.values()))
    return _heading(name, newest.status, BAR_CELLS // 3).append(printable("".join(verdicts)))


def _in_full(name: str, newest: _Newest) -> Iterator[Text]:
    yield Text()
    yield _heading(name, newest.status, BAR_CELLS)
    if newest.status:
        if newest.status.baseline:
            yield Text(f"  {printable(_baseline(newest.status))}", "dim")
        yield from (Text(f"  {printable(each)}", "yellow") for each in _troubles(newest.status))
    is_current = newest.status is None or newest.status.state == "speech"
    for prediction in list(newest.predictions.values()):
        for row in _bars(prediction):
            row.stylize("none" if is_current else "dim")
            yield row
    if episodes := ", ".join(episode for _, episode in list(newest.episodes)):
        yield Text(printable(f"  {'episode:':<12} {episodes}"), "bold magenta")
    if newest.prosody:
        yield Text(f"  {_measures(newest.prosody)}", "dim")


def _bars(prediction: Prediction) -> Iterator[Text]:
    title = Text(printable(f"  {prediction.task + ':':<12} {_who(prediction)}{_label(prediction)}"))
    if prediction.cluster is not None:
        features = ", ".join(prediction.selected_features or [])
        title.append(printable(f"  state {prediction.cluster}: {features}"), "dim")
    yield title
    probabilities = prediction.probabilities or {}
    for label in in_order(probabilities):
        mark, style = (">", "bold cyan") if label == prediction.label else (" ", "none")
        share = probabilities[label]
        yield _row_name(label, mark, style) + _bar(share, style, BAR_CELLS) + f" {share:4.0%}"
    for name, value in (prediction.values or {}).items():
        bar = _signed_bar(value) if probabilities and name in AFFECT else Text()
        yield _row_name(name, " ", "none") + bar + f" {value:z5.2f}"


def _row_name(name: str, mark: str, style: str) -> Text:
    text = Text(f"  {mark} {printable(name)}", style)
    text.truncate(14, overflow="ellipsis", pad=True)
    return Text.assemble(text, " ")


def _bar(share: float, style: str, cells: int) -> Text:
    full = round(min(share, 1) * cells)
    return Text.assemble(("━" * full, style), ("·" * (cells - full), "dim"))


def _signed_bar(value: float) -> Text:
    """From the middle, which is 0, to the left or the right."""
    half = BAR_CELLS // 2
    left = round(min(max(-value, 0), 1) * half)
    before = Text.assemble(("·" * (half - left), "dim"), ("━" * left, "yellow"))
    return before + _bar(max(value, 0), "yellow", half)
