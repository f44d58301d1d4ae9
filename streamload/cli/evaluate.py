"""`streamload evaluate`."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streamload import paths
from streamload.cli import options as data_options
from streamload.cli import training_options as shared
from streamload.errors import InputError
from streamload.extras import need

OUTPUT_OPTIONS = ("out", "replace", "as_json")
REPORT_FILES = ("evaluation.html", "evaluation.json", "evaluation.csv")


def evaluate(
    data: Annotated[list[Path], Argument(help="Manifests, folders or feature tables.")],
    label: Annotated[
        list[str] | None, Option(help="The column of true labels. Without it, answers are counted.")
    ] = None,
    continuous: shared.Continuous = None,
    model: Annotated[
        str | None, Option(help="A model's folder or name. Without it, cross-validate.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(help="Pick rows: fold=1 or crema-d:sex!=male.")
    ] = None,
    columns: shared.Columns = None,
    audio: data_options.Audio = None,
    pattern: data_options.Pattern = None,
    map: data_options.Map = None,
    folds: Annotated[
        str | None, Option(metavar="COLUMN", help="The folds. Default: five, by speaker.")
    ] = None,
    validation: Annotated[
        list[Path] | None, Option(help="Train on DATA and test on this, instead of in folds.")
    ] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Score each of its values too. Default: sex and age."),
    ] = None,
    enrol: Annotated[
        int, Option(metavar="N", help="Enrol each speaker on N resting clips, and score the rest.")
    ] = 0,
    condition: Annotated[
        str | None, Option(help="Alter the test clips: noise, room, telephone or quiet.")
    ] = None,
    noise: Annotated[
        list[Path] | None, Option(help="Sounds for --condition noise. Default: white noise.")
    ] = None,
    rooms: Annotated[
        list[Path] | None, Option(help="Impulse responses for --condition room. Default: made up.")
    ] = None,
    prior: Annotated[
        str | None, Option(help="everyday (the default), or even for acted material.")
    ] = None,
    windows: Annotated[
        bool | None, Option(help="Also score live windows, which is slower. Default: yes.")
    ] = None,
    remove_speaker_means: Annotated[
        bool, Option("--remove-speaker-means", help="Centre a table by speaker. Offline only.")
    ] = False,
    out: Annotated[
        Path | None, Option(help="The report's folder. Default: a new, private one.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Replace a report in --out.")] = False,
    as_json: Annotated[bool, Option("--json", help="Print every figure as one object.")] = False,
    task: shared.Task = None,
    relative: shared.Relative = None,
    resting_label: shared.RestingLabel = None,
    speaking_task_column: shared.SpeakingTaskColumn = None,
    encoder: shared.Encoder = None,
    window_s: shared.Window = None,
    method_a: shared.MethodA = None,
    clusters: shared.Clusters = None,
    augment: shared.Augment = None,
    features: shared.Features = None,
    seed: shared.Seed = None,
    scheduler: shared.Scheduler = None,
) -> None:
    """Score a model on your data or, without one, cross-validate by speaker.

    Example: streamload evaluate manifest.csv --label emotion --model emotion
    """
    options = {name: value for name, value in locals().items() if name not in OUTPUT_OPTIONS}
    need("train", "scipy", "jinja2")
    _check_destination(out, replace=replace)

    from streamload.api import learning
    from streamload_tools import report

    result = learning.evaluate(**options)
    print(report.as_json(result).decode() if as_json else report.summary(result), flush=True)
    print(f"Report: {report.write(result, out or _new_folder())}", file=sys.stderr)


def _check_destination(out: Path | None, *, replace: bool) -> None:
    if out is None:
        if replace:
            raise InputError("--replace has no effect without --out: drop it")
        return
    paths.check_writable(out, "report")
    if not replace and any((out / name).exists() for name in REPORT_FILES):
        raise InputError(f"{out} already holds a report: add --replace, or choose another folder")


def _new_folder() -> Path:
    reports = paths.data_dir() / "reports"
    reports.mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=reports))
