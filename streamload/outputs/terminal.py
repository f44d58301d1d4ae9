"""Messages on standard output: a live view on a terminal, and plain lines when piped."""

import sys
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import datetime

import msgspec
from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from streamload.messages import (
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
            return f"{message.start_s:.1f}-{message.end_s:.1f} s  {verdict(message)}"
        case Episode(end_s=None):
            return f"{message.start_s:.1f} s  {message.name} starts"
        case Episode():
            return f"{message.start_s:.1f}-{message.end_s:.1f} s  {message.name} ends"
        case Prosody():
            return _measures(message)
        case Status():
            level = "" if message.level_db is None else f"{message.level_db:.0f} dB"
            return "  ".join(filter(None, [message.state, level, *_troubles(message)]))
        case Marker():
            return message.text


def verdict(scored: Scored) -> str:
    if not scored.probabilities:
        return scored.state
    top, probability = max(scored.probabilities.items(), key=lambda item: item[1])
    if scored.label is None:
        return f"{scored.state} ({top} {probability:.0%})"
    return f"{scored.label} {scored.probabilities[scored.label]:.0%}"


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
    predictions: dict[str, Prediction] = field(default_factory=dict)

    @property
    def has_ended(self) -> bool:
        return self.status is not None and self.status.state == "ended"


class LiveView:
    """The newest state of each stream: in full if all fit the terminal, else a line each."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._streams: dict[str, _Newest] = {}

    def add(self, message: Prediction | Prosody | Status) -> None:
        if message.stream not in self._streams:  # those that have ended make room
            self._streams = {name: old for name, old in self._streams.items() if not old.has_ended}
        newest = self._streams.setdefault(message.stream, _Newest())
        match message:
            case Prediction():
                newest.predictions[message.task] = message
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
            else:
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
    verdicts = "".join(f"  {verdict(each)}" for each in list(newest.predictions.values()))
    return _heading(name, newest.status, BAR_CELLS // 3).append(printable(verdicts))


def _in_full(name: str, newest: _Newest) -> Iterator[Text]:
    yield Text()
    yield _heading(name, newest.status, BAR_CELLS)
    if newest.status:
        yield from (Text(f"  {printable(each)}", "yellow") for each in _troubles(newest.status))
    is_current = newest.status is None or newest.status.state == "speech"
    for prediction in list(newest.predictions.values()):
        for row in _bars(prediction):
            row.stylize("none" if is_current else "dim")
            yield row
    if newest.prosody:
        yield Text(f"  {_measures(newest.prosody)}", "dim")


def _bars(prediction: Prediction) -> Iterator[Text]:
    title = Text(printable(f"  {prediction.task + ':':<12} {verdict(prediction)}"))
    if prediction.cluster is not None:
        features = ", ".join(prediction.selected_features or [])
        title.append(printable(f"  state {prediction.cluster}: {features}"), "dim")
    yield title
    for label, probability in (prediction.probabilities or {}).items():
        mark, style = (">", "bold cyan") if label == prediction.label else (" ", "none")
        name = Text(f"  {mark} {printable(label)}", style)
        name.truncate(14, overflow="ellipsis", pad=True)
        yield Text.assemble(name, " ", _bar(probability, style, BAR_CELLS), f" {probability:4.0%}")


def _bar(share: float, style: str, cells: int) -> Text:
    full = round(min(share, 1) * cells)
    return Text.assemble(("━" * full, style), ("·" * (cells - full), "dim"))
