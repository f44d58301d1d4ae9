"""`streamload subscribe`."""

from typing import Annotated

from typer import Argument, Option

from streamload.cli.export_options import Out, Plot, Replace, paths
from streamload.cli.subscription import Endpoint, ServerKey, subscription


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

    files = paths(out, plot, replace)
    with (
        subscription(prefix, endpoint, server_key) as subscribed,
        exports.writing(files, replace=replace) as export,
    ):
        try:
            terminal.show(subscribed.messages(export), as_json=as_json)
        except (KeyboardInterrupt, BrokenPipeError):  # what waited for a slow reader is kept
            for message in subscribed.remaining():
                export(message)
            raise
