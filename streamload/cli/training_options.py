"""The options that `train` and `evaluate` share.

Each is None unless it is given, so that one which would have no effect can be refused.
"""

from typing import Annotated

from typer import Option
from typer.models import OptionInfo


def _option(about: str, *names: str) -> OptionInfo:
    return Option(*names, help=about, rich_help_panel="Training")


Task = Annotated[str | None, _option("The model's name in topics. Default: the label column's.")]
Continuous = Annotated[
    bool | None,
    Option("--continuous", help="The labels are ratings, such as arousal. --label may repeat."),
]
Relative = Annotated[
    bool | None,
    _option(
        "Learn from each speaker's change from their own baseline. "
        "Default: only for a *_load task whose speakers were all recorded at rest."
    ),
]
RestingLabel = Annotated[
    str | None, _option("The label of ordinary speech. Default: neutral, low, rest or control.")
]
SpeakingTaskColumn = Annotated[
    str | None, _option("Each of its values gets a model too. Default: speaking_task.")
]
Encoder = Annotated[
    str | None,
    _option(
        "A model whose encoder to use, an ONNX file, whisper-tiny, whisper-base or none. "
        "Default: the emotion model's."
    ),
]
Window = Annotated[
    float | None,
    _option(
        "Seconds that a prediction covers: 3 to 30. Default: 3, or 12 for a *_load task.",
        "--window",
    ),
]
MethodA = Annotated[
    bool | None, _option("Include the RL-selected GMM-HMMs. Default: yes, with 3 s windows.")
]
Clusters = Annotated[int | None, _option("Method A's k-means states: 1 to 32. Default: the elbow.")]
Augment = Annotated[
    int | None, _option("Copies of each clip with other rooms and microphones. Default: 1.")
]
Seed = Annotated[int | None, _option("The same seed gives the same model. Default: 0.")]
Features = Annotated[
    list[str] | None,
    _option("A table's feature columns, such as 'mfcc*,pitch_hz' or '!age'. Default: its numbers."),
]
Columns = Annotated[
    list[str] | None,
    Option(
        "--column",
        metavar="ROLE=HEADING",
        help="Say which column is the file, speaker, start, end, duration, session or block, "
        "as in start=Onset.",
    ),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Do the work on this Dask scheduler.")
]
