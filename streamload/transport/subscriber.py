"""Receiving what a daemon publishes, as typed messages."""

import math
import warnings
from collections.abc import AsyncIterator, Iterator
from time import monotonic
from typing import Self, get_args

import msgspec
import zmq

from streamload.errors import InputError, StreamloadWarning
from streamload.messages import Message
from streamload.transport import endpoints
from streamload.transport.endpoints import can

BACKLOG = 100_000  # messages that wait for a slow reader; later ones are lost
_DECODER = msgspec.json.Decoder(Message)


class _Subscription:
    def __init__(
        self,
        prefix: str = "",
        endpoint: str | None = None,
        *,
        latest_only: bool = False,
        timeout_s: float | None = None,
        server_key: str | None = None,
    ) -> None:
        _check_prefix(prefix)
        self.endpoint = endpoint or endpoints.local(endpoints.PUBLISH)
        self._latest_only, self._timeout_s = latest_only, timeout_s
        self._held: dict[bytes, bytes] = {}  # topic to body, oldest first
        self._socket = endpoints.new_socket(zmq.SUB, rcvhwm=BACKLOG)
        self._socket.subscribe(prefix)
        try:
            endpoints.connect(self._socket, self.endpoint, server_key)
        except Exception:
            self.close()
            raise

    def close(self) -> None:
        self._socket.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self) -> Message | None:
        """The next message that has already arrived."""
        while True:
            while (self._latest_only or not self._held) and can(self._socket, zmq.POLLIN):
                parts = self._socket.recv_multipart()
                self._held[parts[0]] = parts[-1]  # keeps its place, so no topic starves
            if not self._held:
                return None
            try:
                return _DECODER.decode(self._held.pop(next(iter(self._held))))
            except (msgspec.DecodeError, UnicodeDecodeError) as error:
                warnings.warn(f"skipped a message: {error}", StreamloadWarning, stacklevel=3)


def _check_prefix(prefix: str) -> None:
    """A misspelt one would only ever give silence."""
    roots = [f"{kind.__struct_config__.tag}/" for kind in get_args(Message)]
    if not any(root.startswith(prefix) or prefix.startswith(root) for root in roots):
        raise InputError(f"no topic starts with {prefix!r}: they start with {', '.join(roots)}")


def _waits_ms(timeout_s: float | None) -> Iterator[int | None]:
    """How long each poll may wait, until the time is up."""
    deadline = math.inf if timeout_s is None else monotonic() + timeout_s
    while (left_s := deadline - monotonic()) > 0:
        yield None if left_s == math.inf else math.ceil(1000 * left_s)


class Subscriber(_Subscription):
    """The messages whose topic starts with `prefix`, from this user's daemon or from `endpoint`.

    It may start before the daemon, and carries on when the daemon restarts. With `latest_only`, a
    reader that falls behind gets only the newest message of each topic. Iteration ends after
    `timeout_s` without a message. `server_key` is the public key of a daemon on another machine.

        with Subscriber("prediction/emotion/") as predictions:
            for prediction in predictions:
                print(prediction.label)
    """

    def receive(self, timeout_s: float | None = None) -> Message | None:
        """The next message, or None after `timeout_s` without one. 0 never waits."""
        for wait_ms in _waits_ms(timeout_s):
            if message := self._take():
                return message
            self._socket.poll(wait_ms)
        return self._take()

    def __iter__(self) -> Iterator[Message]:
        while message := self.receive(self._timeout_s):
            yield message


class AsyncSubscriber(_Subscription):
    """`Subscriber` for asyncio, with the same arguments.

    async with AsyncSubscriber("prediction/emotion/") as predictions:
        async for prediction in predictions:
            print(prediction.label)
    """

    async def receive(self, timeout_s: float | None = None) -> Message | None:
        """The next message, or None after `timeout_s` without one. Cancelling loses nothing."""
        from zmq.asyncio import Poller  # a synchronous program need not import asyncio

        poller = Poller()
        poller.register(self._socket, zmq.POLLIN)
        for wait_ms in _waits_ms(timeout_s):
            if message := self._take():
                return message
            await poller.poll(wait_ms)
        return self._take()

    async def __aiter__(self) -> AsyncIterator[Message]:
        while message := await self.receive(self._timeout_s):
            yield message

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
