"""`capture` and `keys`: streams from one machine, inference on another."""

from typing import Annotated, Any

import typer

from streamload.cli import daemon_options as flags
from streamload.errors import InputError
from streamload.text import print_table, tell


@flags.with_flags(flags.CAPTURE)
def capture(
    connect: Annotated[
        list[str],
        typer.Option(metavar="ENDPOINT", help="A host's --listen port. Repeat to spread sources."),
    ],
    server_key: Annotated[
        str | None, typer.Option(metavar="KEY", help="What `streamload keys` prints on the host.")
    ] = None,
    **given: Any,
) -> None:
    """Capture here, and send the frames to a daemon on another machine.

    Example: streamload capture --source booth1=mic --connect tcp://lab:7000 --server-key KEY
    """
    from streamload.daemon import settings
    from streamload.daemon.supervisor import foreground

    foreground.run_capture(settings.from_flags(**given), connect, server_key)


def keys(
    allow: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=KEY", help="Let the machine with this public key connect."),
    ] = None,
    revoke: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Refuse its new connections.")
    ] = None,
    listing: Annotated[bool, typer.Option("--list", help="Show the allow-list.")] = False,
) -> None:
    """Print this machine's public key, making the pair if needed, or edit the allow-list.

    Example: streamload keys --allow laptop=KEY
    """
    from streamload.transport import keys

    for text in allow or []:
        name, _, key = text.rpartition("=")
        if not name:
            raise InputError(
                "--allow takes NAME=KEY: a name of your choice, then that machine's key"
            )
        keys.allow(name, key)
        tell(f"{name} may connect")
    for name in revoke or []:
        keys.revoke(name)
        tell(f"{name} is refused; a restart cuts its open connections")
    if listing:
        print_table(list(keys.allowed().items()))
    elif not allow and not revoke:
        print(keys.public_key())
