"""`streamload predict`."""

import os
import warnings
from collections.abc import Iterable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from streamload.cli import options
from streamload.cli.training_options import Scheduler
from streamload.errors import InputError
from streamload.extras import need
from streamload.text import printable, tell

if TYPE_CHECKING:
    from streamload.api.batch import Predicted
    from streamload.messages import Message, Result


def predict(
    files: Annotated[
        list[str], Argument(help="Audio or video files, folders of them, or feature tables.")
    ],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object a line.")] = False,
    timeline: Annotated[
        bool, Option("--timeline", help="Give the live messages, not one result a file.")
    ] = False,
    prosody: Annotated[
        bool, Option("--prosody", help="Also measure pitch, loudness, pace and pauses.")
    ] = False,
    model: Annotated[
        list[str] | None, Option(help="A model's folder or name. Repeatable. Default: emotion.")
    ] = None,
    speaker: Annotated[str | None, Option(help="Compare with this enrolled baseline.")] = None,
    speaking_task: Annotated[
        str | None, Option(help="Use a model's part for this task, such as reading.")
    ] = None,
    channel: options.Channel = None,
    track: options.TrackNumber = None,
    out: options.Out = None,
    plot: options.Plot = None,
    replace: options.Replace = False,
    scheduler: Scheduler = None,
) -> None:
    """Classify recordings.

    TextGrids, Audacity labels and plots imply --timeline.
    With {name} in its name, an export is made for each recording.

    Example: streamload predict interview.wav --plot interview.png

    Example: streamload predict recordings/ --prosody --out results.csv

    Example: streamload predict recordings/ --out 'grids/{name}.TextGrid'
    """
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused threads spin as numpy starts
    warnings.filterwarnings("ignore", module="joblib")  # it scolds a batch that Ctrl+C cuts short
    from streamload.api import batch, tables
    from streamload.api.analysis import Analysis
    from streamload.outputs.exports import check_all, needs_timeline

    recordings, models = batch.recordings(files), model or ["emotion"]
    paths = options.export_paths(out, plot, replace)
    check_all(paths, {each.name: each.given for each in recordings}, replace=replace)
    timeline = timeline or any(map(needs_timeline, paths))
    with ExitStack() as stack:
        if tables.are_tables(recordings):
            for_audio = {
                "timeline": timeline,
                "--prosody": prosody,
                "--speaker": speaker,
                "--channel": channel,
                "--track": track,
                "--scheduler": scheduler,
            }
            if given := [name for name, value in for_audio.items() if value not in (None, False)]:
                raise InputError(f"{files[0]} is not audio, so it can have no {given[0]}")
            predicted = tables.run(recordings, models, speaking_task)
        else:
            analysis = Analysis.of(models, speaker, speaking_task)
            if scheduler is not None:
                need("cluster", "distributed")
                from streamload.parallel import cluster

                stack.enter_context(cluster(scheduler))
            predictor = batch.Predictor(analysis, channel, track, timeline, prosody, progress=True)
            predicted = predictor.run(recordings, on_cluster=scheduler is not None)
        _report(stack.enter_context(closing(predicted)), paths, replace, as_json)


def _report(
    predicted: Iterable["Predicted"], paths: list[Path], replace: bool, as_json: bool
) -> None:
    """Print and export each message as it comes, and go on past a bad file."""
    from streamload.api.audio import as_text
    from streamload.outputs.exports import own, shared, writing

    done = failed = 0
    with writing(shared(paths), replace=replace) as add_to_shared:
        for recording, messages in predicted:
            file = as_text(recording.given)
            try:
                with writing(own(paths, recording.name), replace=replace) as add_to_own:
                    for message in messages:
                        add_to_shared(message, file)
                        add_to_own(message, file)
                        print(_line(message, file, as_json), flush=True)
                done += 1
            except InputError as error:
                tell(error)
                failed += 1
        if failed and done + failed > 1:
            tell(f"{failed} of {done + failed} files failed")
        if failed:
            raise Exit(2)


def _line(message: "Message | Result", file: str, as_json: bool) -> str:
    from streamload.messages import Episode, Prosody, Result, Scored
    from streamload.outputs.exports import tables
    from streamload.outputs.terminal import gist, verdict

    if as_json:
        return tables.as_json(message, file).decode()
    match message:
        case Result():
            parts = [message.row, message.task, verdict(message)]
        case Scored() | Episode():
            parts = [message.task, message.type, gist(message)]
        case Prosody():
            parts = [message.type, f"{message.start_s:.1f}-{message.end_s:.1f} s", gist(message)]
    return printable("  ".join(filter(None, [file, *parts])))
