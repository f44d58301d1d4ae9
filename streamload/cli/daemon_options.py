"""The flags that `run`, `start` and `capture` share. None means that a flag was not given."""

from pathlib import Path
from typing import Annotated, Any

import typer


def _option(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, rich_help_panel=panel)


SOUND, PIPE, MODELS, OUT = "Sound", "Standard input", "Models", "Output and network"

Sources = Annotated[
    list[str] | None,
    _option(SOUND, "[NAME=]SOURCE", "mic (the default), mic:DEVICE, a file, or -. Repeatable."),
]
Channel = Annotated[int | None, _option(SOUND, "N", "Hear only this channel, counting from 1.")]
Track = Annotated[
    int | None,
    _option(SOUND, "N", "A file's audio track, from 1. Default: the one a player would choose."),
]
WaitForDevice = Annotated[
    bool | None,
    _option(SOUND, None, "Wait for a named device that is absent.", "--wait-for-device"),
]
Rate = Annotated[int | None, _option(PIPE, "HZ", "Its sample rate; 16000 by default.")]
Channels = Annotated[int | None, _option(PIPE, "N", "Its channels; 1 by default.")]
SampleType = Annotated[
    str | None, _option(PIPE, "TYPE", "int16 (the default), int32, float32 or uint8.")
]
Live = Annotated[bool | None, _option(PIPE, None, "Drop it when late, like a microphone.")]
Models = Annotated[
    list[str] | None,
    _option(MODELS, "MODEL", "A folder or a shipped name; emotion by default. Repeatable."),
]
Speakers = Annotated[
    list[str] | None,
    _option(MODELS, "[STREAM=]NAME", "An enrolled speaker, for one stream or all. Repeatable."),
]
SpeakingTask = Annotated[
    str | None, _option(MODELS, "NAME", "Use the model trained for this speaking task.")
]
Workers = Annotated[int | None, _option(MODELS, "N", "Inference processes; 1 by default.")]
Publish = Annotated[
    str | None, _option(OUT, "ENDPOINT", "Also publish here, such as tcp://127.0.0.1:5556.")
]
Log = Annotated[str | None, _option(OUT, "FILE", "Append every message, as JSON Lines.")]
Listen = Annotated[
    str | None,
    _option(OUT, "ENDPOINT", "Take streams from `streamload capture`, on one port a worker."),
]
Secure = Annotated[bool | None, _option(OUT, None, "Ask for keys on loopback too.")]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", help="A TOML file of settings. Flags win.")
]
