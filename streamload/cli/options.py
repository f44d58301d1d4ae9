"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from streamload.errors import InputError
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule

EPISODES: dict[str, Any] = {"rich_help_panel": "Episodes"}

Channel = Annotated[
    int | None, Option(min=1, help="The files' channel to use, from 1. Default: all, mixed.")
]
TrackNumber = Annotated[
    int | None, Option(min=1, help="The files' audio track, from 1. Default: as a player chooses.")
]
Prior = Annotated[
    str | None,
    Option(
        metavar="everyday|even",
        help="How common the classes are taken to be. even suits acted or balanced material.",
        show_default="everyday",
    ),
]
Audio = Annotated[
    Path | None,
    Option(
        metavar="FOLDER",
        help="Where a table's recordings are, or the one recording that its segments mark.",
        rich_help_panel="Data",
    ),
]
Pattern = Annotated[
    str | None,
    Option(
        help="Take columns from file names, as in '{speaker}_{emotion}_{take}.wav'.",
        rich_help_panel="Data",
    ),
]
Map = Annotated[
    list[str] | None,
    Option(
        metavar="[COLUMN:]OLD=NEW,...",
        help="Rename codes, as in 'emotion:A=anger,S=sadness'. Repeatable.",
        rich_help_panel="Data",
    ),
]
EpisodeArousal = Annotated[
    float | None,
    Option(
        help="From here up, arousal is high.", show_default=str(DEFAULT_RULE.arousal), **EPISODES
    ),
]
EpisodeHold = Annotated[
    float | None,
    Option(
        help="Seconds of speech that start an episode.",
        show_default=str(DEFAULT_RULE.hold_s),
        **EPISODES,
    ),
]
EpisodeRelease = Annotated[
    float | None,
    Option(
        help="Seconds without it that end one.",
        show_default=str(DEFAULT_RULE.release_s),
        **EPISODES,
    ),
]
Endpoint = Annotated[
    str | None, Option(help="Where the daemon publishes.", show_default="this user's daemon")
]
ServerKey = Annotated[str | None, Option(help="The public key of a daemon on another machine.")]
Out = Annotated[
    list[Path] | None,
    Option(
        "--out",
        "-o",
        metavar="FILE",
        help="Also write a .csv, .jsonl, .parquet, .TextGrid, .rttm or Audacity .txt. Repeatable.",
    ),
]
Plot = Annotated[
    Path | None, Option(metavar="FILE", help="Draw the timeline as a .png, .svg or .pdf.")
]
Replace = Annotated[bool, Option("--replace", help="Write over exports that exist.")]


def episode_rule(
    arousal: float | None, hold_s: float | None, release_s: float | None
) -> EpisodeRule | None:
    """None if no option changes the usual rule."""
    given = {"arousal": arousal, "hold_s": hold_s, "release_s": release_s}
    changes = {name: value for name, value in given.items() if value is not None}
    return EpisodeRule(**changes) if changes else None


def export_paths(out: list[Path] | None, plot: Path | None, replace: bool = False) -> list[Path]:
    """Every export that the options ask for."""
    from streamload.outputs.exports import PICTURES

    if replace and not (out or plot):
        raise InputError("--replace has nothing to replace without --out or --plot")
    if plot and plot.suffix.lower() not in PICTURES:
        raise InputError(f"--plot draws a {', '.join(PICTURES)} file, not {plot}")
    return [*(out or []), *([plot] if plot else [])]
