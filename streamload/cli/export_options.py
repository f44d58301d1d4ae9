"""The options of the commands that can export what they print."""

from pathlib import Path
from typing import Annotated

import typer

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
