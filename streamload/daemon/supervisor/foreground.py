"""Supervising in this process: the daemon with its messages on show, or capture alone."""

import os
import queue
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import chain

from streamload.daemon.settings import Settings
from streamload.daemon.supervisor.capture_pool import CapturePool
from streamload.daemon.supervisor.children import Children
from streamload.daemon.supervisor.diagnostics import open_log
from streamload.daemon.supervisor.main import Supervisor
from streamload.errors import InputError, StreamloadError
from streamload.messages import Message
from streamload.signals import on_signal
from streamload.text import tell
from streamload.transport import endpoints
from streamload.waiting import get

BACKLOG = 100_000  # messages that wait for a blocked terminal or pipe; it misses later ones


def run(settings: Settings, show: Callable[[Iterable[Message]], None] | None) -> None:
    """The supervisor has its own thread, so a slow display never holds up a subscriber."""
    shown: queue.SimpleQueue[Message | None] = queue.SimpleQueue()
    missed = 0

    def view(message: Message) -> None:
        nonlocal missed
        if shown.qsize() < BACKLOG:
            shown.put(message)
        else:
            missed += 1

    def announce(endpoint: str) -> None:
        with suppress(OSError):
            tell(f"publishing on {endpoint}")

    os.umask(0o077)
    supervisor = Supervisor(settings, view if show else None)
    on_signal(supervisor.stop)
    if show is None:
        supervisor.run(announce)
        return
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(supervisor.run, announce)
        running.add_done_callback(lambda _: shown.put(None))
        try:
            if first := get(shown):  # a failure to start leaves one line, and no empty view
                show(chain([first], iter(lambda: get(shown), None)))
        finally:
            supervisor.stop()
        running.result()
    if missed:
        raise StreamloadError(
            f"{missed:,} messages were not printed, as their reader fell behind: --log keeps all"
        )


def run_capture(settings: Settings, hosts: list[str], server_key: str | None) -> None:
    """For other machines' workers, until a signal or every source's end. It takes no lock."""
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
    with closing(Children(lambda child, notice: captures.on_notice(child, notice))) as children:
        captures: CapturePool = CapturePool(children, hosts, remote=True, server_key=server_key)
        on_signal(children.stop)
        added = captures.add(sources, settings)
        captures.name_streams(added)
        captures.start(added)
        children.until(lambda: captures.are_done or children.must_stop)
        captures.finish()
