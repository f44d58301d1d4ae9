"""`streamload subscribe`, and the subscription that it shares with the bridges."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from streamload.cli.options import Endpoint, Out, Plot, Replace, ServerKey, export_paths
from streamload.messages import Message
from streamload.signals import on_signal
from streamload.waiting import WAKE_S

if TYPE_CHECKING:
    from streamload.transport.subscriber import Subscriber

PATIENCE_S = 3
BACKLOG = 100_000  # messages: a piped recording of some hours, while the output is blocked


class Subscription:
    """A daemon's messages, until a signal raises KeyboardInterrupt."""

    def __init__(self, subscriber: "Subscriber") -> None:
        self._subscriber = subscriber
        self._is_stopped = self._is_receiving = False
        on_signal(self._stop)

    def messages(self, keep: Callable[[Message], None] = lambda _: None) -> Iterator[Message]:
        """Each goes to `keep` first, and no signal comes between receiving and keeping it."""
        hint_at: float | None = time.monotonic() + PATIENCE_S
        while True:
            self._is_receiving = True
            if message := self._subscriber.receive(WAKE_S):
                keep(message)
            self._is_receiving = False
            if self._is_stopped:
                raise KeyboardInterrupt
            if message:
                hint_at = None
                yield message
            elif hint_at and time.monotonic() > hint_at:
                hint_at, hint = None, "`streamload status` shows whether the daemon runs"
                print(f"Nothing yet from {self._subscriber.endpoint}; {hint}", file=sys.stderr)

    def remaining(self) -> Iterator[Message]:
        """Stop receiving, and give what has arrived but was not yet read."""
        self._is_stopped = True
        self._subscriber.close()
        return iter(self._subscriber)

    def _stop(self) -> None:
        """A second signal is ignored: it would cut short the writing of an export."""
        was_stopped, self._is_stopped = self._is_stopped, True
        if not was_stopped and not self._is_receiving:
            raise KeyboardInterrupt


@contextmanager
def subscription(
    prefix: str, endpoint: str | None, server_key: str | None
) -> Iterator[Subscription]:
    """A signal is how these commands end, so it makes them tidy up and exit with 0."""
    from streamload.transport.subscriber import Subscriber

    with (
        suppress(KeyboardInterrupt),
        Subscriber(prefix, endpoint, server_key=server_key, backlog=BACKLOG) as subscriber,
    ):
        yield Subscription(subscriber)


def subscribe(
    prefix: Annotated[str, Argument(help="Only the topics that start with this.")] = "",
    as_json: Annotated[bool, Option("--json", help="Print one JSON object a line.")] = False,
    endpoint: Endpoint = None,
    server_key: ServerKey = None,
    out: Out = None,
    plot: Plot = None,
    prosody: Annotated[bool, Option("--prosody", help="Draw the prosody in --plot too.")] = False,
    replace: Replace = False,
) -> None:
    """Print a daemon's messages, and export them, until Ctrl+C.

    Example: streamload subscribe utterance/emotion/ --out session.csv
    """
    from streamload.outputs import exports, terminal

    files = export_paths(out, plot, replace)
    prosody = prosody or prefix.startswith("pro")  # then there is nothing else to draw
    with (
        subscription(prefix, endpoint, server_key) as subscribed,
        exports.writing(files, replace=replace, prosody=prosody) as export,
    ):
        try:
            terminal.show(subscribed.messages(export), as_json=as_json)
        except (KeyboardInterrupt, BrokenPipeError):  # what waited for a slow reader is kept
            for message in subscribed.remaining():
                export(message)
            raise
