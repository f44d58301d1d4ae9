"""`streamload enrol` and `streamload speakers`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from streamload.cli import options
from streamload.errors import InputError, StreamloadError, warn
from streamload.names import check_name

if TYPE_CHECKING:
    from streamload.frontend.frames import Frames

INVITATION = """\
Speak in your ordinary voice for about 15 seconds, where and how you will be heard later.
Describe the room around you, or what you ate yesterday."""


def enrol(
    name: Annotated[str, Argument(help="The name to pass to --speaker.")],
    files: Annotated[
        list[Path] | None, Argument(help="Their ordinary speech. Default: the microphone.")
    ] = None,
    device: Annotated[str | None, Option(help="The microphone, by name.")] = None,
    stream: Annotated[
        str | None, Option(metavar="NAME", help="A stream of the running daemon, to enrol from.")
    ] = None,
    start: Annotated[
        float | None, Option(metavar="SECONDS", help="Where their speech starts in the file.")
    ] = None,
    end: Annotated[float | None, Option(metavar="SECONDS", help="Where it ends.")] = None,
    channel: Annotated[
        int | None, Option(min=1, help="The files' channel, from 1. Default: all, mixed.")
    ] = None,
    track: options.TrackNumber = None,
    replace: Annotated[bool, Option("--replace", help="Replace an earlier baseline.")] = False,
) -> None:
    """Store a speaker's ordinary voice as a baseline. It is as private as a recording.

    Example: streamload enrol ada && streamload run --speaker ada
    """
    from streamload import baselines
    from streamload.api import enrolment

    if files and device is not None:
        raise InputError("--device names a microphone, but files were given: leave one out")
    if stream is not None and (files or device is not None):
        raise InputError("--stream enrols from the daemon, so leave out the files and --device")
    if not files and (channel or track):
        raise InputError("--channel and --track apply to files, and none was given")
    if not files and (start, end) != (None, None):
        raise InputError("--start and --end apply to a file, and none was given")
    path = baselines.check_free(name, replace=replace)
    if files:
        kept_s = enrolment.enrol(
            name, *files, channel=channel, track=track, start_s=start, end_s=end, replace=replace
        )
    elif stream is not None:
        kept_s = _from_daemon(name, stream, replace=replace)
    else:
        kept_s = enrolment.enrol_frames(name, [_from_microphone(device)], replace=replace)
    print(f"Enrolled {name} from {kept_s:.0f} s of speech, in {path}")
    print(
        "Speech can be rebuilt from a baseline, so guard it like a recording. "
        f"To delete it: streamload speakers --delete {name}",
        file=sys.stderr,
    )


def speakers(
    delete: Annotated[
        list[str] | None, Option(metavar="NAME", help="Delete this speaker's baseline.")
    ] = None,
) -> None:
    """List the enrolled speakers, or delete one.

    Example: streamload speakers --delete ada
    """
    from streamload import baselines

    for name in delete or []:
        baselines.delete(name)
    if not delete:
        for name in baselines.names():
            print(name)


def _from_daemon(name: str, stream: str, *, replace: bool) -> float:
    """Return the seconds of speech kept. Whoever has just spoken on a stream goes on using it."""
    from streamload.daemon import control, protocol

    for number, progress in enumerate(
        control.enrol(name, check_name(stream, "stream"), replace=replace)
    ):
        if not number:
            print(INVITATION, file=sys.stderr, flush=True)
        _show_progress(progress.speech_s)
    try:
        control.ask(protocol.Use(name, stream), control.SLOW_S)
    except StreamloadError as error:
        warn(f"the baseline is stored, but not applied to {stream}: {error}")
    return progress.speech_s


def _show_progress(speech_s: float) -> None:
    from streamload.baselines import ENOUGH_S

    if sys.stderr.isatty():
        print(f"{speech_s:2.0f} of {ENOUGH_S} s", end="\r", file=sys.stderr)


def _from_microphone(device: str | None) -> Iterator["Frames"]:
    """Until there is enough speech, or the speaker has had long enough."""
    import numpy as np

    from streamload import baselines
    from streamload.audio.microphone import open_microphone
    from streamload.frontend.analyser import analyse_chunks
    from streamload.frontend.frames import no_frames, seconds

    frames = no_frames()
    with open_microphone(device) as chunks:
        print(INVITATION, file=sys.stderr, flush=True)
        for more in analyse_chunks(chunks):
            yield more
            speech_s = baselines.speech_s(frames := np.concatenate((frames, more)))
            if speech_s >= baselines.ENOUGH_S or seconds(len(frames)) >= baselines.PATIENCE_S:
                return
            _show_progress(speech_s)
