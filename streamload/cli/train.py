"""`streamload train`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from streamload.cli import training_options as shared
from streamload.errors import InputError
from streamload.extras import TRAINING_MODULES, need
from streamload.names import as_name


class Recipe(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"
    POSTER = "poster"


MoreData = list[Path] | None


def train(
    data: Annotated[list[Path], Argument(help="Manifests, folders or feature tables.")],
    label: Annotated[str, Option(help="The column to learn.")],
    out: Annotated[Path | None, Option(help="The model folder to write.")] = None,
    task: Annotated[str | None, Option(help="Its name in topics. Default: the column's.")] = None,
    where: Annotated[
        list[str] | None, Option(help="Pick rows: fold=2,3 or emotion!=boredom or crema-d:fold!=1.")
    ] = None,
    validation: Annotated[
        MoreData, Option(help="Tune and blend on this data, instead of out of fold.")
    ] = None,
    ordinary: Annotated[
        MoreData, Option(help="Unlabelled ordinary speech, taken to have the resting label.")
    ] = None,
    noise: Annotated[
        MoreData, Option(help="Sounds without speech, to mix in and to learn to reject.")
    ] = None,
    resting_label: Annotated[
        str | None,
        Option(help="The label of ordinary speech. Default: neutral, low, rest or control."),
    ] = None,
    speaking_task_column: Annotated[
        str, Option(help="Also train one model for each value of this column.")
    ] = "speaking_task",
    recipe: Annotated[
        Recipe, Option(help="Follow method B's paper, or method A's poster, and print its table.")
    ] = Recipe.DEFAULT,
    fine_tune: Annotated[
        bool, Option("--fine-tune", help="Tune an encoder from Whisper-tiny. Resumes if stopped.")
    ] = False,
    epochs: Annotated[int | None, Option(min=1, help="Epochs of fine-tuning.")] = None,
    encoder: shared.Encoder = "emotion",
    window_s: shared.Window = None,
    method_a: shared.MethodA = True,
    clusters: shared.Clusters = None,
    augment: shared.Augment = 1,
    features: shared.Features = "",
    seed: shared.Seed = 0,
    scheduler: shared.Scheduler = None,
) -> None:
    """Train a model that the daemon serves, and write its report.

    Example: streamload train manifest.csv --label emotion --out my-model
    """
    need("train", *TRAINING_MODULES)
    if scheduler:
        need("cluster", "distributed")
    if (out is None) != (recipe is Recipe.POSTER):
        raise InputError("--recipe poster keeps no model: drop --out" if out else "--out is needed")
    if recipe is Recipe.POSTER and (validation or ordinary or noise or fine_tune):
        raise InputError(
            "--recipe poster takes no --validation, --ordinary, --noise or --fine-tune"
        )
    if epochs and not fine_tune:
        raise InputError("--epochs counts passes of fine-tuning: add --fine-tune")

    from streamload_tools import corpora, parallel
    from streamload_tools.options import Options
    from streamload_tools.training import command, recipes

    options = Options(
        task=task or as_name(label.strip().lower()),
        encoder=encoder,
        window_s=window_s,
        method_a=method_a,
        clusters=clusters,
        augment=augment,
        resting_label=resting_label,
        speaking_task=speaking_task_column,
        seed=seed,
    )
    with parallel.cluster(scheduler):
        if out is None:
            dataset = corpora.load(data, label=label, where=where or ())
            print(recipes.poster_table(dataset, options))
            return
        model = command.train(
            data,
            label=label,
            out=out,
            options=options,
            where=where or (),
            features=[name for name in features.split(",") if name],
            ordinary=ordinary or (),
            noise=noise or (),
            validation=validation or (),
            as_paper=recipe is Recipe.PAPER,
            fine_tune=fine_tune,
            epochs=epochs,
        )
    is_single = recipe is Recipe.PAPER or validation
    print("Validation UAR (these rows also fitted the blend)" if is_single else "Out-of-fold UAR")
    for name, score in model.spec.scores.items():
        print(f"  {name:<14}{100 * score:5.1f}")
    print(f"Wrote {model.id} to {out}, with report.html")
