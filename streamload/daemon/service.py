"""The file that makes the daemon start at login: a systemd user unit, or a launchd agent."""

import os
import plistlib
import sys
from pathlib import Path
from typing import NamedTuple

import platformdirs

LABEL = "streamload"
RETRY_S = 5


class Service(NamedTuple):
    path: Path
    text: str
    enable: str  # the command that switches it on


def systemd(config: Path | None) -> Service:
    command = " ".join(_quoted(word.replace("$", "$$")) for word in _command(config)[1:])
    python = _quoted(sys.executable)  # systemd expands no variable in the program's own path
    environment = "".join(f"Environment={_quoted(f'{k}={v}')}\n" for k, v in _environment().items())
    text = f"""\
[Unit]
Description=streamload: live vocal emotion and load
After=pipewire-pulse.service pulseaudio.service

[Service]
{environment}ExecStart={python} {command}
ExecReload={python} -P -m streamload reload
Restart=on-failure
RestartSec={RETRY_S}
# Only the supervisor gets SIGTERM, so that it can flush its children in order.
KillMode=mixed
NoNewPrivileges=yes

[Install]
WantedBy=default.target
"""
    path = platformdirs.user_config_path("systemd") / "user" / f"{LABEL}.service"
    enable = f"systemctl --user daemon-reload && systemctl --user enable --now {LABEL}"
    return Service(path, text, enable)


def launchd(config: Path | None) -> Service:
    agent = {
        "Label": LABEL,
        "ProgramArguments": _command(config),
        "EnvironmentVariables": _environment(),
        "RunAtLoad": True,
        "KeepAlive": {"SuccessfulExit": False},
        "ThrottleInterval": RETRY_S,
        "ProcessType": "Interactive",  # or macOS throttles its timers
    }
    path = Path.home() / "Library" / "LaunchAgents" / f"{LABEL}.plist"
    enable = f"launchctl bootstrap gui/$(id -u) ~/Library/LaunchAgents/{path.name}"
    return Service(path, plistlib.dumps(agent).decode(), enable)


def _command(config: Path | None) -> list[str]:
    """`--quiet` keeps predictions out of the system's log."""
    run = [sys.executable, "-P", "-m", "streamload", "run", "--quiet", "--wait-for-device"]
    return run if config is None else [*run, "--config", str(config.absolute())]


def _environment() -> dict[str, str]:
    home = os.environ.get("STREAMLOAD_HOME")
    return {"STREAMLOAD_HOME": str(Path(home).expanduser().absolute())} if home else {}


def _quoted(word: str) -> str:
    """One word of a unit file, as systemd.syntax(7) reads it."""
    escapes = {"\\": "\\\\", '"': '\\"', "\n": "\\n", "\r": "\\r", "%": "%%"}
    return f'"{word.translate(str.maketrans(escapes))}"'
