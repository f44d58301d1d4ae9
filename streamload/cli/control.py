"""Commands for a daemon that is running."""

import os
from datetime import timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from streamload.cli import daemon_options as flags
from streamload.errors import InputError
from streamload.names import check_name
from streamload.text import print_table, printable, tell

if TYPE_CHECKING:
    from streamload.daemon.protocol import Overview

AT_CHANCE = "IS NO BETTER THAN CHANCE: its labels mean nothing"


def stop() -> None:
    """Stop the daemon, once it has published what it holds.

    Example: streamload stop
    """
    from streamload.daemon import control

    try:
        control.stop()
    except control.NotRunning:
        tell("no daemon is running")


def status(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Show the daemon's endpoint and models, and each stream's health. Exits 1 without a daemon.

    Example: streamload status --json
    """
    import msgspec

    from streamload.daemon import control, protocol

    try:
        overview = control.ask(protocol.Inspect())
    except control.NotRunning:
        if as_json:
            print('{"running":false}')
        raise
    if as_json:
        print(msgspec.json.encode(overview).decode())
    else:
        _describe(overview)


def reload(model: flags.Models = None) -> None:
    """Read the models and baselines again, or swap in other models. A bad one changes nothing.

    Example: streamload reload --model emotion --model my-load-model
    """
    from streamload.daemon import control, protocol
    from streamload.daemon.settings import anchor_model

    models = [anchor_model(each, Path()) for each in model or []]
    overview = control.ask(protocol.Reload(models or None), control.SLOW_S)
    print(*overview.models, sep="\n")
    for name in overview.at_chance:
        tell(f"warning: {name} {AT_CHANCE}")


def use(
    name: Annotated[str | None, typer.Argument(help="An enrolled speaker.")] = None,
    stream: Annotated[
        str | None, typer.Option(metavar="NAME", help="For this stream. Default: for all.")
    ] = None,
    none: Annotated[bool, typer.Option("--none", help="Apply no baseline.")] = False,
) -> None:
    """Apply another speaker's baseline from now on, as when the next player sits down.

    Example: streamload use ada --stream mic
    """
    from streamload.daemon import control, protocol

    if none == (name is not None):
        raise InputError("give either an enrolled speaker's name or --none")
    speaker = None if name is None else check_name(name, "speaker")
    control.ask(
        protocol.Use(speaker, None if stream is None else check_name(stream, "stream")),
        control.SLOW_S,
    )


def add(
    source: Annotated[
        str, typer.Argument(metavar="[NAME=]SOURCE", help="mic, mic:DEVICE or a file.")
    ],
    channel: Annotated[
        str | None, typer.Option(metavar="N", help="Only this channel, from 1, or each.")
    ] = None,
    channels: Annotated[
        int | None, typer.Option(metavar="N", help="A microphone's channels, for each.")
    ] = None,
    track: Annotated[int | None, typer.Option(metavar="N", help="A file's audio track.")] = None,
    speaker: Annotated[str | None, typer.Option(metavar="NAME", help="Who is speaking.")] = None,
) -> None:
    """Give the running daemon another source, and print the names of its streams.

    Example: streamload add guest=mic:Jabra --speaker bo
    """
    from streamload.audio import parse_channel, sources
    from streamload.daemon import control, protocol, settings

    if sources.split(source)[1].kind == "stdin":
        raise InputError("standard input can be a source only from the start: add a file or mic")
    source = settings.anchor_source(source, Path())
    chosen = None if channel is None else [channel]
    settings.from_flags(source=[source], channel=chosen, channels=channels, track=track)
    speaker = None if speaker is None else check_name(speaker, "speaker")
    request = protocol.Add(os.fsencode(source), parse_channel(channel), channels, track, speaker)
    print(*control.add(request), sep="\n")


def remove(stream: Annotated[str, typer.Argument(help="Its name, as `status` shows it.")]) -> None:
    """End one stream of the running daemon. The daemon stays, even with none left.

    Example: streamload remove guest
    """
    from streamload.daemon import control, protocol

    control.ask(protocol.Remove(check_name(stream, "stream")), control.SLOW_S)


def pause() -> None:
    """Release the microphone, and hold every other source.

    Example: streamload pause
    """
    from streamload.daemon import control, protocol

    control.ask(protocol.Run(on=False), control.SLOW_S)


def resume() -> None:
    """Take the microphone again after `pause`.

    Example: streamload resume
    """
    from streamload.daemon import control, protocol

    control.ask(protocol.Run(on=True), control.SLOW_S)


def mark(text: Annotated[str, typer.Argument(help="Any text, of up to 1,000 characters.")]) -> None:
    """Put a marker on the topic marker/all/ and into the daemon's --log.

    Example: streamload mark "participant=p07 trial=3"
    """
    from streamload.daemon import control, protocol

    control.ask(protocol.Mark(text.encode(errors="replace").decode()))


def _describe(overview: "Overview") -> None:
    facts = {
        "daemon": f"{'paused' if overview.paused else 'running'}, process {overview.pid}, "
        f"up {timedelta(seconds=round(overview.uptime_s))}",
        "publish": overview.publish,
        "listen": " ".join(overview.listen),
        "models": " ".join(overview.models),
        "warning": "; ".join(f"{name} {AT_CHANCE}" for name in overview.at_chance),
        "messages": overview.message_log,
        "log": overview.log,
        "down": ", ".join(process.name for process in overview.processes if not process.pid),
        "late": overview.late_predictions and f"{overview.late_predictions} predictions withheld",
        "unlogged": overview.unlogged_messages and f"{overview.unlogged_messages} messages",
    }
    for name, fact in facts.items():
        if fact:
            print(printable(f"{name:<9} {fact}"))
    rows = [
        (
            "stream",
            "state",
            "level",
            "input",
            "rate",
            "delay",
            "dropped",
            "restarts",
            "baseline",
            "",
        )
    ]
    rows += [
        (
            stream.stream,
            stream.state,
            _or_dash("{:.0f} dB", stream.level_db),
            _or_dash("{} Hz", stream.rate_hz),
            _or_dash("{:.0f} frames/s", stream.frames_per_s),
            _or_dash("{:.3f} s", stream.delay_s),
            str(stream.dropped_frames),
            str(stream.restarts),
            stream.baseline or "-",
            printable(stream.hint or ""),
        )
        for stream in overview.streams
    ]
    print()
    print_table(rows)


def _or_dash(form: str, value: float | None) -> str:
    return "-" if value is None else form.format(value)
