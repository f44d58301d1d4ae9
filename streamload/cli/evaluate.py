"""`streamload evaluate`."""

import sys
import tempfile
import time
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streamload import paths
from streamload.cli import training_options as shared
from streamload.extras import TRAINING_MODULES, need
from streamload.names import as_name

AS_FOR_TRAIN = Option(help="As for train.", rich_help_panel="Training")


def evaluate(
    data: Annotated[list[Path], Argument(help="Manifests, folders or feature tables.")],
    label: Annotated[
        str | None, Option(help="The column of true labels. Without it, answers are counted.")
    ] = None,
    model: Annotated[
        str | None, Option(help="A model's folder or name. Without it, cross-validate.")
    ] = None,
    where: Annotated[
        list[str] | None, Option(help="Pick rows: fold=1 or crema-d:sex!=male.")
    ] = None,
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
    windows: Annotated[bool, Option(help="Also score live windows, which is slower.")] = True,
    remove_speaker_means: Annotated[
        bool, Option("--remove-speaker-means", help="Centre a table by speaker. Offline only.")
    ] = False,
    out: Annotated[
        Path | None, Option(help="The report's folder. Default: a new, private one.")
    ] = None,
    as_json: Annotated[bool, Option("--json", help="Print every figure as one object.")] = False,
    task: Annotated[str | None, AS_FOR_TRAIN] = None,
    resting_label: Annotated[str | None, AS_FOR_TRAIN] = None,
    speaking_task_column: Annotated[str, AS_FOR_TRAIN] = "speaking_task",
    encoder: shared.Encoder = "emotion",
    window_s: shared.Window = None,
    method_a: shared.MethodA = True,
    clusters: shared.Clusters = None,
    augment: shared.Augment = 1,
    features: shared.Features = "",
    seed: shared.Seed = 0,
    scheduler: shared.Scheduler = None,
) -> None:
    """Score a model on your data or, without one, cross-validate by speaker.

    Example: streamload evaluate manifest.csv --label emotion --model emotion
    """
    need("train", "scipy", "jinja2", *(() if model else TRAINING_MODULES))
    if scheduler:
        need("cluster", "distributed")

    import msgspec

    from streamload_tools import parallel, report
    from streamload_tools.evaluation import command
    from streamload_tools.evaluation.plan import Plan
    from streamload_tools.options import Options

    plan = Plan(
        label=label,
        model=model,
        where=where or (),
        features=[name for name in features.split(",") if name],
        folds=folds,
        validation=validation or (),
        by=[column for columns in by or () for column in columns.split(",")],
        enrol=enrol,
        condition=condition,
        noise=noise or (),
        windows=windows,
        remove_speaker_means=remove_speaker_means,
    )
    options = Options(
        task=task or as_name((label or "").strip().lower()),
        encoder=encoder,
        window_s=window_s,
        method_a=method_a,
        clusters=clusters,
        augment=augment,
        resting_label=resting_label,
        speaking_task=speaking_task_column,
        seed=seed,
    )
    if out:
        paths.check_writable(out, "report")
    with parallel.cluster(scheduler):
        result = command.evaluate(data, plan, options)
    print(msgspec.json.encode(result).decode() if as_json else report.summary(result), flush=True)
    print(f"Report: {report.write(result, out or _new_folder())}", file=sys.stderr)


def _new_folder() -> Path:
    reports = paths.data_dir() / "reports"
    reports.mkdir(exist_ok=True)
    return Path(tempfile.mkdtemp(prefix=time.strftime("%Y-%m-%d-%H%M%S-"), dir=reports))
