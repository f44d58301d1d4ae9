"""The options that `train` and `evaluate` share. They fill `streamload_tools.options.Options`."""

from typing import Annotated

from typer import Option

_PANEL = "Training"

Encoder = Annotated[
    str,
    Option(
        help="A model whose encoder to use, an ONNX file, whisper-tiny, whisper-base or none.",
        rich_help_panel=_PANEL,
    ),
]
Window = Annotated[
    float | None,
    Option(
        "--window",
        help="Seconds that a prediction covers: 3 to 30. Default: 3, or 12 for a *_load task.",
        rich_help_panel=_PANEL,
    ),
]
MethodA = Annotated[
    bool, Option(help="Include the RL-selected GMM-HMMs (3 s windows).", rich_help_panel=_PANEL)
]
Clusters = Annotated[
    int | None,
    Option(
        min=1, max=32, help="Method A's k-means states. Default: the elbow.", rich_help_panel=_PANEL
    ),
]
Augment = Annotated[
    int,
    Option(help="Copies of each clip with other rooms and microphones.", rich_help_panel=_PANEL),
]
Seed = Annotated[int, Option(help="The same seed gives the same model.", rich_help_panel=_PANEL)]
Features = Annotated[
    str,
    Option(
        help="A table's feature columns, such as 'mfcc*,pitch_hz' or '!age'. Default: its numbers.",
        rich_help_panel=_PANEL,
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Do the work on this Dask scheduler.")
]
