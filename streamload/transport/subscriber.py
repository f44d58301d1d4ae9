"""Receiving what a daemon publishes, as typed messages."""

import math
import time
import weakref
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from functools import cached_property
from threading import RLock, Thread
from typing import TYPE_CHECKING, Self, get_args

import zmq

from streamload.errors import InputError
from streamload.messages import Message
from streamload.transport import endpoints
from streamload.transport.endpoints import can
from streamload.transport.inbox import Inbox, LatestInbox
from streamload.waiting import WAKE_S, short_waits

if TYPE_CHECKING:
    from concurrent.futures import Executor

BACKLOG = 5_000
MAX_BACKLOG = 10_000_000
AWAY_S = 2 * WAKE_S  # a reader that is waiting looks more often than this


class _Subscription:
    def __init__(
        self,
        prefix: str = "",
        endpoint: str | None = None,
        *,
        latest_only: bool = False,
        timeout_s: float | None = None,
        server_key: str | None = None,
        backlog: int = BACKLOG,
    ) -> None:
        _check_prefix(prefix)
        if server_key is not None and not endpoint:
            raise InputError("--server-key needs --endpoint: your own daemon's socket takes no key")
        if not 1 <= backlog <= MAX_BACKLOG:
            raise InputError(f"a backlog holds 1 to {MAX_BACKLOG:,} messages, not {backlog}")
        self.endpoint = endpoint or endpoints.local(endpoints.PUBLISH)
        self._timeout_s = timeout_s
        self._inbox = LatestInbox() if latest_only else Inbox(backlog)
        self._lock = RLock()  # for the inbox and the socket
        self._read_at = -math.inf
        self._socket = endpoints.new_socket(zmq.SUB, rcvhwm=max(backlog, BACKLOG))
        self._socket.subscribe(prefix)
        try:
            endpoints.connect(self._socket, self.endpoint, server_key)
        except Exception:
            self.close()
            raise
        Thread(target=_collect_while_away, args=[weakref.ref(self)], daemon=True).start()

    @property
    def lost(self) -> int:
        """How many messages this reader is known to have missed."""
        return self._inbox.lost

    def close(self) -> None:
        """Stop receiving. What has already arrived can still be read."""
        with self._lock:
            self._collect()
            self._socket.close()
            self._inbox.report_losses()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _take(self) -> Message | None:
        """The next message that has already arrived."""
        with self._lock:
            self._read_at = time.monotonic()
            self._collect()
            return self._inbox.take()

    def _collect(self) -> None:
        while not self._socket.closed and can(self._socket, zmq.POLLIN):
            parts = self._socket.recv_multipart()
            self._inbox.put(parts[0], parts[-1])


def _collect_while_away(subscribed: weakref.ref[_Subscription]) -> None:
    """Left to ZeroMQ, a backlog would spill into the daemon, and vanish uncounted when it exits."""
    while (subscription := subscribed()) and not subscription._socket.closed:
        if time.monotonic() - subscription._read_at > AWAY_S:
            with subscription._lock:
                subscription._collect()
        del subscription  # one that its reader has dropped may go
        time.sleep(WAKE_S)


def _check_prefix(prefix: str) -> None:
    """A misspelt one would only ever give silence."""
    roots = [f"{kind.__struct_config__.tag}/" for kind in get_args(Message)]
    if not any(root.startswith(prefix) or prefix.startswith(root) for root in roots):
        raise InputError(f"no topic starts with {prefix!r}: they start with {', '.join(roots)}")


class Subscriber(_Subscription):
    """The messages whose topic starts with `prefix`, from this user's daemon or from `endpoint`.

    It may start before the daemon, and carries on when the daemon restarts. A reader that falls
    more than `backlog` messages behind loses the oldest, with a warning, and `lost` counts them.
    With `latest_only`, it gets only the newest message of each topic. Iteration ends after
    `timeout_s` without a message. `server_key` is the public key of a daemon on another machine.

        with Subscriber("prediction/emotion/") as predictions:
            for prediction in predictions:
                print(prediction.label)
    """

    def receive(self, timeout_s: float | None = None) -> Message | None:
        """The next message, or None after `timeout_s` without one. 0 never waits."""
        for wait_s in short_waits(timeout_s):
            with self._lock:
                if (message := self._take()) or self._socket.closed:
                    return message
                self._socket.poll(math.ceil(1000 * wait_s))
        return self._take()

    def __iter__(self) -> Iterator[Message]:
        while message := self.receive(self._timeout_s):
            yield message


class AsyncSubscriber(_Subscription):
    """`Subscriber` for any asyncio event loop, with the same arguments.

    async with AsyncSubscriber("prediction/emotion/") as predictions:
        async for prediction in predictions:
            print(prediction.label)
    """

    async def receive(self, timeout_s: float | None = None) -> Message | None:
        """The next message, or None after `timeout_s` without one. Cancelling loses nothing."""
        for wait_s in short_waits(timeout_s):
            if (message := self._take()) or self._socket.closed:
                return message
            await self._wait(wait_s)
        return self._take()

    async def _wait(self, wait_s: float) -> None:
        """A thread watches the socket's descriptor, which Windows's default loop cannot do.

        It never touches the socket itself, so it is harmless once it has been abandoned.
        """
        import asyncio  # a synchronous program need not import it

        with self._lock:
            watched = [self._socket.fileno()]
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s):  # the thread may still be in an abandoned wait
                loop = asyncio.get_running_loop()
                await loop.run_in_executor(self._watcher, zmq.select, watched, [], [], WAKE_S)

    @cached_property
    def _watcher(self) -> "Executor":
        """Its own, so that waiting takes no thread from the program's other work."""
        from concurrent.futures import ThreadPoolExecutor

        return ThreadPoolExecutor(1)

    async def __aiter__(self) -> AsyncIterator[Message]:
        while message := await self.receive(self._timeout_s):
            yield message

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.close()
