"""`streamload record`."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option


def record(
    folder: Annotated[Path, Argument(help="Where the audio and manifest.csv go.")],
    speaker: Annotated[str, Option(help="A name or code for the person who speaks.")],
    task: Annotated[
        Literal["cognitive_load", "physical_load"],
        Option("--task", metavar="TASK", help="The protocol: cognitive_load or physical_load."),
    ] = "cognitive_load",
    device: Annotated[
        str | None, Option(help="The microphone, as 'streamload devices' names it.")
    ] = None,
    rounds: Annotated[
        int | None,
        Option(min=1, max=20, help="Times through every level. Default: 3 cognitive, 5 physical."),
    ] = None,
    take_s: Annotated[
        float | None, Option("--take", help="Seconds that a block lasts: 7 to 120. Default: 30.")
    ] = None,
    new_session: Annotated[
        bool, Option("--new-session", help="Leave an unfinished session as it is.")
    ] = False,
) -> None:
    """Record speech under load, to train your own model. Run it again to resume or add a session.

    Example: streamload record recordings --speaker ada --task cognitive_load
    """
    from functools import partial

    from streamload.audio.microphone import choose, devices, open_microphone
    from streamload.record.conduct import conduct
    from streamload.record.guide import Guide

    choose(device, devices())  # fail now if there is no such microphone
    guide = Guide(partial(open_microphone, device))
    print(conduct(guide, folder, speaker, task, rounds=rounds, take_s=take_s, new=new_session))
