"""`streamload enrol` and `streamload speakers`."""

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from streamload.cli import options
from streamload.errors import InputError

if TYPE_CHECKING:
    from streamload.frontend.frames import Frames

PATIENCE_S = 60
INVITATION = """\
Speak in your ordinary voice for about 15 seconds, where and how you will be heard later.
Describe the room around you, or what you ate yesterday."""


def enrol(
    name: Annotated[str, Argument(help="The name to pass to --speaker.")],
    files: Annotated[
        list[Path] | None, Argument(help="Their ordinary speech. Default: the microphone.")
    ] = None,
    device: Annotated[str | None, Option(help="The microphone, by name.")] = None,
    channel: options.Channel = None,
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
    if not files and (channel or track):
        raise InputError("--channel and --track apply to files, and none was given")
    path = baselines.check_free(name, replace=replace)
    if files:
        kept_s = enrolment.enrol(name, *files, channel=channel, track=track, replace=replace)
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
            if speech_s >= baselines.ENOUGH_S or seconds(len(frames)) >= PATIENCE_S:
                return
            if sys.stderr.isatty():
                print(f"{speech_s:2.0f} of {baselines.ENOUGH_S} s", end="\r", file=sys.stderr)
