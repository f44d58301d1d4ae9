"""`demo`, `run` and `start`."""

import os
import tempfile
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from streamload.cli import daemon_options as flags
from streamload.errors import InputError
from streamload.text import tell

if TYPE_CHECKING:
    from streamload.daemon.settings import Settings

DEMO_CLIP = Path(__file__).parents[1] / "assets" / "demo.opus"

AsJson = Annotated[bool, typer.Option("--json", help="Print each message as a line of JSON.")]


@flags.with_flags(flags.DAEMON)
def run(
    as_json: AsJson = False,
    quiet: Annotated[bool, typer.Option("--quiet", help="Only publish; print nothing.")] = False,
    **given: Any,
) -> None:
    """Run the daemon in the foreground, with a live view, until its sources end.

    Example: streamload run --source mic:USB --source guest=interview.wav
    """
    if as_json and quiet:
        raise InputError("--json would have no effect with --quiet: --log FILE keeps the messages")
    from streamload.daemon.settings import load

    _run(load(given.pop("config"), **given), as_json, quiet)


@flags.with_flags(flags.DAEMON)
def start(**given: Any) -> None:
    """Start the daemon in the background, and print its endpoint once it is ready.

    Example: streamload start --log study.jsonl --publish tcp://127.0.0.1:5556
    """
    from streamload.daemon.settings import load
    from streamload.daemon.supervisor import background

    print(background.start(load(given.pop("config"), **given)))


def demo(as_json: AsJson = False) -> None:
    """Play a bundled clip through the real processes. It needs no microphone or network.

    Example: streamload demo
    """
    from streamload.daemon.control import AlreadyRunning
    from streamload.daemon.settings import Settings

    tell("analysing a clip of synthetic speech, at real speed")
    settings = Settings(source=[f"demo={DEMO_CLIP}"])
    try:
        _run(settings, as_json)
    except AlreadyRunning:
        with tempfile.TemporaryDirectory() as home:  # beside the user's daemon, not through it
            os.environ["STREAMLOAD_HOME"] = home
            _run(settings, as_json)


def _run(settings: "Settings", as_json: bool, quiet: bool = False) -> None:
    from streamload.daemon.supervisor import foreground

    if quiet:
        foreground.run(settings, None)
    else:
        from streamload.outputs.terminal import show

        foreground.run(settings, partial(show, as_json=as_json))
