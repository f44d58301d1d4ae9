"""What the commands that listen to a daemon share."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

from typer import Option

from streamload.daemon.signals import on_signal
from streamload.messages import Message

if TYPE_CHECKING:
    from streamload.transport.subscriber import Subscriber

PATIENCE_S = 3

Endpoint = Annotated[
    str | None, Option(help="Where the daemon publishes.", show_default="this user's daemon")
]
ServerKey = Annotated[str | None, Option(help="The public key of a daemon on another machine.")]


@contextmanager
def _until_stopped() -> Iterator[None]:
    """A signal is how these commands end, so it makes them tidy up and exit with 0."""

    def interrupt() -> None:
        on_signal(lambda: None)  # a second one would cut short the writing of an export
        raise KeyboardInterrupt

    on_signal(interrupt)
    with suppress(KeyboardInterrupt):
        yield


@contextmanager
def subscription(
    prefix: str, endpoint: str | None, server_key: str | None
) -> Iterator[Iterator[Message]]:
    """The messages under `prefix`, until the user stops the command."""
    from streamload.transport.subscriber import Subscriber

    with _until_stopped(), Subscriber(prefix, endpoint, server_key=server_key) as subscriber:
        yield _messages(subscriber)


def _messages(subscriber: "Subscriber") -> Iterator[Message]:
    if first := subscriber.receive(PATIENCE_S):
        yield first
    else:
        hint = "`streamload status` shows whether the daemon runs"
        print(f"Nothing yet from {subscriber.endpoint}; {hint}", file=sys.stderr)
    yield from subscriber
