"""The options of the commands that can export what they print."""

from pathlib import Path
from typing import Annotated

import typer

from streamload.errors import InputError

Out = Annotated[
    list[Path] | None,
    typer.Option(
        "--out",
        "-o",
        metavar="FILE",
        help="Also write a .csv, .jsonl, .TextGrid or .txt (Audacity labels) file. Repeatable.",
    ),
]
Plot = Annotated[
    Path | None,
    typer.Option("--plot", metavar="FILE", help="Draw the timeline as a .png, .svg or .pdf."),
]
Replace = Annotated[bool, typer.Option("--replace", help="Write over exports that exist.")]


def paths(out: list[Path] | None, plot: Path | None, replace: bool = False) -> list[Path]:
    """Every export that the options ask for."""
    from streamload.outputs.exports import PICTURES

    if replace and not (out or plot):
        raise InputError("--replace has nothing to replace without --out or --plot")
    if plot and plot.suffix.lower() not in PICTURES:
        raise InputError(f"--plot draws a {', '.join(PICTURES)} file, not {plot}")
    return [*(out or []), *([plot] if plot else [])]
