"""What the commands that listen to a daemon share."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Option

from streamload.messages import Message
from streamload.signals import on_signal
from streamload.waiting import WAKE_S

if TYPE_CHECKING:
    from streamload.transport.subscriber import Subscriber

PATIENCE_S = 3
BACKLOG = 100_000  # messages: a piped recording of some hours, while the output is blocked

Endpoint = Annotated[
    str | None, Option(help="Where the daemon publishes.", show_default="this user's daemon")
]
ServerKey = Annotated[str | None, Option(help="The public key of a daemon on another machine.")]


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
