"""`streamload train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streamload.cli import options as data_options
from streamload.cli import training_options as shared


class Recipe(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"
    POSTER = "poster"


MoreData = list[Path] | None


def train(
    data: Annotated[list[Path], Argument(help="Manifests, folders or feature tables.")],
    label: Annotated[list[str], Option(help="The column to learn.")],
    continuous: shared.Continuous = None,
    out: Annotated[Path | None, Option(help="The model folder to write.")] = None,
    where: Annotated[
        list[str] | None, Option(help="Pick rows: fold=2,3 or emotion!=boredom or crema-d:fold!=1.")
    ] = None,
    columns: shared.Columns = None,
    audio: data_options.Audio = None,
    pattern: data_options.Pattern = None,
    map: data_options.Map = None,
    validation: Annotated[
        MoreData, Option(help="Tune and blend on this data, instead of out of fold.")
    ] = None,
    ordinary: Annotated[
        MoreData, Option(help="Unlabelled ordinary speech, on which everyday odds are set.")
    ] = None,
    noise: Annotated[
        MoreData, Option(help="Sounds without speech, to mix in and to learn to reject.")
    ] = None,
    rooms: Annotated[
        MoreData, Option(help="Impulse responses of real rooms, in place of made-up ones.")
    ] = None,
    card: Annotated[
        Path | None, Option(help="A Markdown file of your own words for the card.")
    ] = None,
    coordinates: Annotated[
        Path | None,
        Option(help="A table that places each label on values, such as arousal, to give too."),
    ] = None,
    recipe: Annotated[
        Recipe, Option(help="Follow method B's paper, or method A's poster, and print its table.")
    ] = Recipe.DEFAULT,
    fine_tune: Annotated[
        bool, Option("--fine-tune", help="Tune an encoder from Whisper-tiny. Resumes if stopped.")
    ] = False,
    epochs: Annotated[int | None, Option(min=1, help="Epochs of fine-tuning.")] = None,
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
    """Train a model that the daemon serves, and write its report.

    Example: streamload train manifest.csv --label emotion --out my-model
    """
    options = dict(locals())
    from streamload.api import learning

    model = learning.train(**options)
    if model is None:
        return
    if recipe is Recipe.POSTER:  # its table stands for the scores and the report
        print(f"Wrote {model.id} to {out}")
        return
    is_single = recipe is Recipe.PAPER or validation
    figure = "UAR" if model.labels else "CCC"
    print(
        f"Validation {figure} (these rows also fitted the blend)"
        if is_single
        else f"Out-of-fold {figure}"
    )
    for name, score in model.spec.scores.items():
        print(f"  {name:<14}" + (f"{100 * score:5.1f}" if model.labels else f"{score:5.2f}"))
    print(f"Wrote {model.id} to {out}, with report.html")
    if model.spec.needs_baseline:
        print("It judges speakers against their own baseline: see enrol, or predict --baseline.")
