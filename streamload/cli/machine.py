"""`devices`, `doctor` and `service`: setting a machine up."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from streamload import atomic
from streamload.cli import daemon_options as flags
from streamload.errors import InputError, StreamloadError
from streamload.text import print_table, printable, tell


def devices(
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")] = False,
) -> None:
    """List the microphones. Any part of a name will do in --source mic:NAME.

    Example: streamload devices
    """
    import json

    from streamload.audio import microphone

    found = microphone.devices()
    if not found:
        tell("no microphone was found")
    elif as_json:
        print(*(json.dumps(device._asdict()) for device in found), sep="\n")
    else:
        rows = [
            (printable(d.name), d.system, str(d.channels), f"{d.rate_hz} Hz", "*" * d.default)
            for d in found
        ]
        print_table([("name", "system", "channels", "rate", "default"), *rows])


def doctor(
    source: flags.Sources = None, model: flags.Models = None, config: flags.Config = None
) -> None:
    """Check the settings, PortAudio, the microphone's level and the models, and say what to fix.

    Speak while it listens, for two seconds. Example: streamload doctor --source mic:USB
    """
    from streamload.daemon.doctor import examine

    problems = 0
    for subject, is_fine, text in examine(config, source=source, model=model):
        print(printable(f"{'ok' if is_fine else 'FIX':<4} {subject:<10} {text}"), flush=True)
        problems += not is_fine
    if problems:
        raise StreamloadError(f"{problems} to fix")


def service(
    config: flags.Config = None,
    launchd: Annotated[
        bool, typer.Option("--launchd/--systemd", help="The default suits this machine.")
    ] = sys.platform == "darwin",
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write it here, or with - print it.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Write over an edited file.")] = False,
) -> None:
    """Write a systemd user unit or a launchd agent that runs the daemon from login.

    The daemon then takes its settings from the settings file. Example: streamload service
    """
    from streamload.daemon import service, settings

    if sys.platform == "win32" and out is None:
        raise InputError("Windows has neither: have Task Scheduler run `streamload start` at login")
    settings.load(config)  # a mistake should show now, not at the next login
    made = (service.launchd if launchd else service.systemd)(config)
    if str(out) == "-":
        if replace:
            raise InputError("--replace has nothing to replace with --out -")
        print(made.text, end="")
        return
    path = out or made.path
    if path.is_file() and path.read_bytes() != made.text.encode() and not replace:
        raise InputError(f"{path} exists and differs: use --replace to write over it")
    path.parent.mkdir(parents=True, exist_ok=True)
    atomic.write(path, made.text.encode())
    print(path)
    if out is None:
        tell(f"to switch it on, run  {made.enable}")
