"""`streamload subscribe`."""

from collections.abc import Callable, Iterator
from typing import Annotated

from typer import Argument, Option

from streamload.cli.export_options import Out, Plot, Replace, paths
from streamload.cli.subscription import Endpoint, ServerKey, subscription
from streamload.messages import Message


def subscribe(
    prefix: Annotated[str, Argument(help="Only the topics that start with this.")] = "",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object a line.")] = False,
    endpoint: Endpoint = None,
    server_key: ServerKey = None,
    out: Out = None,
    plot: Plot = None,
    replace: Replace = False,
) -> None:
    """Print a daemon's messages, and export them, until Ctrl+C.

    Example: streamload subscribe utterance/emotion/ --out session.csv
    """
    from streamload.outputs import exports, terminal

    files = paths(out, plot)
    with (
        subscription(prefix, endpoint, server_key) as messages,
        exports.writing(files, replace=replace) as export,
    ):
        terminal.show(_exported(messages, export), as_json=as_json)


def _exported(messages: Iterator[Message], export: Callable[[Message], None]) -> Iterator[Message]:
    for message in messages:
        export(message)
        yield message
