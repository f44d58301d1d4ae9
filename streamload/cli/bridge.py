"""`streamload bridge`, with a subcommand for each module listed in `BRIDGES`."""

from collections.abc import Callable
from importlib import import_module
from inspect import signature
from typing import Annotated

from typer import Option, Typer

from streamload.cli.options import Endpoint, ServerKey
from streamload.cli.subscribe import subscription
from streamload.extras import need
from streamload.outputs.bridges import BRIDGES

bridge = Typer(
    help="Pass a daemon's messages on in another protocol.\n\n"
    "Example: streamload bridge osc --port 7400",
    no_args_is_help=True,
)


def _command(name: str) -> Callable[..., None]:
    connect = import_module(f"streamload.outputs.bridges.{name}").connect

    def command(
        prefix: Annotated[str, Option(help="Only the topics that start with this.")] = "",
        endpoint: Endpoint = None,
        server_key: ServerKey = None,
        **own: object,
    ) -> None:
        need(name, BRIDGES[name])
        with subscription(prefix, endpoint, server_key) as subscribed, connect(**own) as send:
            for message in subscribed.messages():
                send(message)

    # Typer reads the options from the signature: the bridge's own, then those that all share.
    *shared, _ = signature(command).parameters.values()
    options = [*signature(connect).parameters.values(), *shared]
    vars(command)["__signature__"] = signature(command).replace(parameters=options)
    command.__doc__ = connect.__doc__
    return command


for _name in BRIDGES:
    bridge.command(_name)(_command(_name))
