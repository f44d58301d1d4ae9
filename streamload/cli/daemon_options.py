"""The flags that `run`, `start` and `capture` share. None means that a flag was not given."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from streamload.pipeline.episode_rule import DEFAULT_RULE


def _option(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


def _flag(kind: Any, *option: Any) -> Any:
    return Annotated[kind | None, _option(*option)]


Command = Callable[..., None]
SOUND, PIPE, MODELS, OUT = "Sound", "Standard input", "Models", "Output and network"
EPISODES = "Episodes"

Sources = Annotated[
    list[str] | None,
    _option(SOUND, "[NAME=]SOURCE", "mic (the default), mic:DEVICE, a file, or -. Repeatable."),
]
Models = Annotated[
    list[str] | None,
    _option(MODELS, "MODEL", "A folder or a shipped name; emotion by default. Repeatable."),
]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A TOML file of settings. Flags win.")
]

CAPTURE = {
    "source": Sources,
    "channel": _flag(
        list[str],
        SOUND,
        "[SOURCE=]N",
        "Only this channel, from 1, or each: a stream for each. For one source or all.",
    ),
    "track": _flag(
        int, SOUND, "N", "A file's audio track, from 1. Default: the one a player would choose."
    ),
    "wait_for_device": _flag(
        bool, SOUND, None, "Wait for a named device that is absent.", "--wait-for-device"
    ),
    "rate": _flag(int, PIPE, "HZ", "The pipe's sample rate; 16000 by default."),
    "channels": _flag(int, PIPE, "N", "The pipe's channels; 1 by default. Or a microphone's."),
    "sample_type": _flag(str, PIPE, "TYPE", "int16 (the default), int32, float32 or uint8."),
    "live": _flag(bool, PIPE, None, "Drop piped sound when late, like a microphone."),
}
DAEMON = CAPTURE | {
    "model": Models,
    "speaker": _flag(
        list[str],
        MODELS,
        "[STREAM=]NAME",
        "An enrolled speaker, for one stream or all. Repeatable.",
    ),
    "voices": _flag(
        list[str],
        MODELS,
        "[STREAM=]WHO",
        "Tell people apart: a count, auto, enrolled names, or both as in 2:ada,bo.",
    ),
    "speaking_task": _flag(str, MODELS, "NAME", "Use the model trained for this speaking task."),
    "prior": _flag(str, MODELS, "ODDS", "everyday (the default), or even for acted speech."),
    "workers": _flag(int, MODELS, "N", "Inference processes; 1 by default."),
    "episode_arousal": _flag(
        float, EPISODES, "LEVEL", f"Arousal is high from here; {DEFAULT_RULE.arousal:g} by default."
    ),
    "episode_hold": _flag(
        float,
        EPISODES,
        "SECONDS",
        f"The speech that starts one; {DEFAULT_RULE.hold_s:g} by default.",
    ),
    "episode_release": _flag(
        float,
        EPISODES,
        "SECONDS",
        f"The time without that ends one; {DEFAULT_RULE.release_s:g} by default.",
    ),
    "publish": _flag(str, OUT, "ENDPOINT", "Also publish here, such as tcp://127.0.0.1:5556."),
    "log": _flag(str, OUT, "FILE", "Append every message, as JSON Lines."),
    "listen": _flag(
        str, OUT, "ENDPOINT", "Accept streams from `streamload capture`, on one port a worker."
    ),
    "secure": _flag(bool, OUT, None, "Ask for keys on loopback too."),
    "config": Config,
}


def with_flags(flags: dict[str, Any]) -> Callable[[Command], Command]:
    """Typer reads a signature, so put `flags` in place of the command's `**given`."""

    def decorate(command: Command) -> Command:
        *own, _ = signature(command).parameters.values()
        shared = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=flag)
            for name, flag in flags.items()
        ]
        command.__signature__ = Signature([*own, *shared])  # type: ignore[attr-defined]
        return command

    return decorate
