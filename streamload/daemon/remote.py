"""Capture alone, supervised, feeding the workers of other machines."""

import os
from contextlib import closing

from streamload.daemon.captures import Captures
from streamload.daemon.crew import Crew
from streamload.daemon.logs import open_log
from streamload.daemon.settings import Settings
from streamload.errors import InputError
from streamload.signals import on_signal
from streamload.transport import endpoints


def feed(settings: Settings, hosts: list[str], server_key: str | None) -> None:
    """Until a signal, or until every source has ended. It takes no lock and publishes nothing."""
    for host in hosts:
        endpoints.check_server(endpoints.next_port(host, 0), server_key)
    sources = settings.sources()
    if len(hosts) > len(sources):
        raise InputError(
            f"--connect {hosts[len(sources)]} would get nothing: each source goes to one host, "
            "so give at least as many sources as hosts"
        )
    os.umask(0o077)
    open_log("capture")
    with closing(Crew(lambda child, report: captures.hear(child, report))) as crew:
        captures: Captures = Captures(
            crew, sources, settings, hosts, remote=True, server_key=server_key
        )
        on_signal(crew.stop)
        captures.start()
        crew.until(lambda: captures.are_done or crew.must_stop)
        captures.finish()
