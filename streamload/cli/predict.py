"""`streamload predict`."""

import os
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, closing
from functools import cache, partial
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from streamload.audio import EACH, parse_channel
from streamload.cli import options
from streamload.cli.training_options import Columns, Scheduler
from streamload.errors import InputError
from streamload.extras import need
from streamload.text import printable, tell

if TYPE_CHECKING:
    from streamload.api.batch import Finding, Recording
    from streamload.api.prediction import Work

MEASURES = {"pitch_hz": "pitch {:.0f} Hz", "syllables_per_s": "{:.1f} syllables/s"}  # on a line
DATA: dict[str, Any] = {"rich_help_panel": "Data"}
EPISODE_OPTIONS = ("episode_arousal", "episode_hold", "episode_release")
OUTPUT_OPTIONS = ("files", "as_json", "out", "plot", "replace")  # the others go to `prepare`


def predict(
    files: Annotated[
        list[str], Argument(help="Recordings, folders, manifests, annotations or feature tables.")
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
    prior: options.Prior = None,
    channel: Annotated[
        str | None,
        Option(
            metavar="N|each",
            help="One channel, from 1, or each as a person of its own. Default: all, mixed.",
        ),
    ] = None,
    track: options.TrackNumber = None,
    voices: Annotated[
        str | None,
        Option(
            metavar="N|auto|NAMES",
            help="Tell people apart: a count, auto, enrolled names, or both as in 2:ada,bo.",
        ),
    ] = None,
    turns: Annotated[
        Path | None,
        Option(metavar="FILE", help="Who speaks when, from an RTTM, TextGrid or CSV file."),
    ] = None,
    where: Annotated[
        list[str] | None, Option(help="Pick a manifest's rows, as in tier=phrases.", **DATA)
    ] = None,
    baseline: Annotated[
        list[str] | None,
        Option(help="The rows that are each speaker's baseline, as in condition=rest.", **DATA),
    ] = None,
    columns: Columns = None,
    audio: options.Audio = None,
    pattern: options.Pattern = None,
    map: options.Map = None,
    embeddings: Annotated[
        Path | None, Option(metavar="FILE", help="Write embeddings as a .npy or .parquet file.")
    ] = None,
    episode_arousal: options.EpisodeArousal = None,
    episode_hold: options.EpisodeHold = None,
    episode_release: options.EpisodeRelease = None,
    out: options.Out = None,
    plot: options.Plot = None,
    replace: options.Replace = False,
    scheduler: Scheduler = None,
) -> None:
    """Classify recordings, or each row of a manifest.

    TextGrids, Audacity labels and plots imply --timeline.
    With {name} in its name, an export is made for each recording.

    Example: streamload predict interview.wav --plot interview.png

    Example: streamload predict manifest.csv --prosody --out results.csv

    Example: streamload predict recordings/ --out 'grids/{name}.TextGrid'
    """
    keywords = {name: value for name, value in locals().items() if name not in OUTPUT_OPTIONS}
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # unused threads spin as numpy starts
    warnings.filterwarnings("ignore", module="joblib")  # it scolds a batch that Ctrl+C cuts short
    from streamload.api.prediction import prepare
    from streamload.outputs import exports
    from streamload.outputs.exports.embeddings import check_embeddings, write_embeddings

    paths = options.export_paths(out, plot, replace and not embeddings)
    for path in exports.shared(paths):
        exports.check(path, replace=replace)
    if embeddings:
        check_embeddings(embeddings, replace=replace)
        if embeddings.resolve() in [path.resolve() for path in paths]:
            raise InputError(f"--embeddings and --out both name {embeddings}")
    keywords["timeline"] = timeline or any(exports.needs_timeline(path) for path in paths)
    keywords["embeddings"] = bool(embeddings)
    keywords["episodes"] = options.episode_rule(*(keywords.pop(name) for name in EPISODE_OPTIONS))
    keywords["channel"] = parse_channel(channel)
    given = [*(Path(file) for file in files), *filter(None, [turns])]
    exports.check_apart([*paths, *filter(None, [embeddings])], given)
    with ExitStack() as stack:
        work = prepare(files, progress=True, **keywords)
        names = [name for name, _ in groupby(each.name for each in work.recordings)]
        if len(set(names)) < len(names) and exports.shared(paths) != paths:
            raise InputError(f"{exports.EACH} needs each recording's rows together: sort by file")
        exports.check_all(
            paths, set(names), [*given, *(each.path for each in work.recordings)], replace=replace
        )
        if scheduler is not None:
            need("cluster", "distributed")
            from streamload.parallel import cluster

            stack.enter_context(cluster(scheduler))
        findings: list[Finding] = []
        opened = partial(exports.writing, replace=replace, prosody=prosody)
        try:
            _report(work, paths, opened, as_json, findings.append if embeddings else None)
        finally:
            if embeddings and findings:
                results = [each for each in findings if each.message.type == "result"]
                is_each = keywords["channel"] == EACH
                cells = [
                    x.about | ({"stream": x.message.stream} if is_each else {}) for x in results
                ]
                write_embeddings(cells, [x.embedding for x in results], embeddings, replace=replace)


def _report(
    work: "Work",
    paths: list[Path],
    opened: Callable[[list[Path]], AbstractContextManager[Callable[..., None]]],
    as_json: bool,
    keep: Callable[["Finding"], None] | None,
) -> None:
    """Print and export each finding as it comes, and go on past a bad file."""
    from streamload.outputs.exports import own, shared

    for fault in work.skipped:
        tell(fault)
    failed = len(work.skipped)
    with closing(work.run()) as predicted, opened(shared(paths)) as add_to_shared:
        for name, rows in groupby(predicted, lambda each: each[0].name):
            with ExitStack() as stack:
                # Opened late, so that a recording that cannot be read leaves no file.
                own_writer = cache(partial(stack.enter_context, opened(own(paths, name))))
                for recording, findings in rows:
                    try:
                        for each in findings:
                            add_to_shared(each.message, each.about)
                            own_writer()(each.message, each.about)
                            if keep:
                                keep(each)
                            print(_line(each, recording, as_json), flush=True)
                        own_writer()
                    except InputError as error:
                        tell(error)
                        failed += 1
        if failed and (total := len(work.recordings) + len(work.skipped)) > 1:
            noun = "files" if work.recordings[0].cells is None else "rows"
            tell(f"{failed} of {total} {noun} failed")
        if failed:
            raise Exit(2)


def _line(finding: "Finding", recording: "Recording", as_json: bool) -> str:
    from streamload.messages import Episode, Prosody, Result, Scored
    from streamload.outputs.exports import tables

    if as_json:
        return tables.as_json(finding.message, finding.about).decode()
    from streamload.outputs.terminal import gist, verdict

    match message := finding.message:
        case Result():
            parts = [message.row, message.speaker, message.task, verdict(message)]
            if message.turns is not None:
                turns = "1 turn" if message.turns == 1 else f"{message.turns} turns"
                parts.append(f"speaks {message.speaking_s:.1f} s in {turns}")
            parts += [
                form.format(finding.about[x])
                for x, form in MEASURES.items()
                if finding.about.get(x)
            ]
        case Scored() | Episode():
            parts = [message.task, message.type, gist(message)]
        case Prosody():
            parts = [message.type, f"{message.start_s:.1f}-{message.end_s:.1f} s", gist(message)]
    stream = message.stream if message.stream != recording.name else None
    return printable("  ".join(filter(None, [recording.given, stream, *parts])))
