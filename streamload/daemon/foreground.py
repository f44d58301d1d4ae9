"""The daemon in this process, with its messages on show."""

import os
import queue
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain

from streamload.daemon.settings import Settings
from streamload.daemon.supervisor import Supervisor
from streamload.errors import StreamloadError
from streamload.messages import Message
from streamload.signals import on_signal
from streamload.text import tell
from streamload.waiting import take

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
            if first := take(shown):  # a failure to start leaves one line, and no empty view
                show(chain([first], iter(lambda: take(shown), None)))
        finally:
            supervisor.stop()
        running.result()
    if missed:
        raise StreamloadError(
            f"{missed:,} messages were not printed, as their reader fell behind: --log keeps all"
        )
