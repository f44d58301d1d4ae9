"""`streamload dashboard`."""

import sys
from typing import Annotated

from typer import Option

from streamload.cli import options


def dashboard(
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8764,
    open_browser: Annotated[bool, Option("--open", help="Open the page in a browser.")] = False,
    model: Annotated[
        list[str] | None,
        Option(help="A model for dropped files. Repeatable.", show_default="emotion"),
    ] = None,
    prior: options.Prior = None,
    endpoint: options.Endpoint = None,
    server_key: options.ServerKey = None,
) -> None:
    """Serve a private page that shows the streams, analyses files and enrols speakers.

    Example: streamload start && streamload dashboard --open
    """
    import asyncio
    import webbrowser
    from threading import Thread

    from streamload.dashboard.access import launcher
    from streamload.dashboard.analyses import Analyses
    from streamload.dashboard.server import serve
    from streamload.transport.subscriber import AsyncSubscriber

    def announce(link: str) -> None:
        print(link, flush=True)
        print("Open this link, and keep it to yourself. Ctrl+C stops.", file=sys.stderr)
        if open_browser:  # some browsers do not return until they are closed
            Thread(target=webbrowser.open, args=[launcher(link).as_uri()], daemon=True).start()

    analyses = Analyses(model=model or "emotion", prior=prior or "everyday")
    with AsyncSubscriber("", endpoint, server_key=server_key) as messages:
        asyncio.run(serve(messages, analyses, port, announce))
