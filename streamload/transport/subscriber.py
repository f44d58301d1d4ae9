"""Receiving what a daemon publishes, as typed messages, and counting what was lost."""

import math
import time
import warnings
import weakref
from collections import deque
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from functools import cached_property
from threading import RLock, Thread
from typing import TYPE_CHECKING, Self, get_args

import msgspec
import zmq

from streamload.errors import InputError, StreamloadWarning
from streamload.messages import Message
from streamload.transport import endpoints
from streamload.transport.endpoints import can
from streamload.waiting import WAKE_S, short_waits

if TYPE_CHECKING:
    from concurrent.futures import Executor

BACKLOG = 5_000
MAX_BACKLOG = 10_000_000
AWAY_S = 2 * WAKE_S  # a reader that is waiting looks more often than this
WARN_EVERY_S = 10
_DECODER = msgspec.json.Decoder(Message)
_UNREADABLE = (msgspec.DecodeError, UnicodeDecodeError)


class Inbox:
    """The newest `size` messages. It counts those pushed out, and the gaps in `seq`."""

    def __init__(self, size: int) -> None:
        self.lost = 0
        self._size = size
        self._bodies: deque[tuple[bytes, bytes]] = deque()
        self._newest: dict[bytes, Message] = {}  # of each topic
        self._reported, self._reported_at = 0, -math.inf

    def __len__(self) -> int:
        return len(self._bodies)

    def put(self, topic: bytes, body: bytes) -> None:
        self._bodies.append((topic, body))
        if len(self._bodies) > self._size:
            with suppress(*_UNREADABLE):
                self._pop()
                self.lost += 1

    def get(self) -> Message | None:
        if self.lost > self._reported and time.monotonic() - self._reported_at >= WARN_EVERY_S:
            self.report_losses()
        while self:
            try:
                return self._pop()
            except _UNREADABLE as error:
                warnings.warn(f"skipped a message: {error}", StreamloadWarning, stacklevel=4)
        return None

    def report_losses(self) -> None:
        if self.lost > self._reported:
            self._reported, self._reported_at = self.lost, time.monotonic()
            text = f"messages lost so far: {self.lost:,}; this reader or the daemon fell behind"
            warnings.warn(text, StreamloadWarning, stacklevel=1)

    def _pop(self) -> Message:
        topic, body = self._bodies.popleft()
        message = _DECODER.decode(body)
        if before := self._newest.get(topic):  # what came before the first is not a loss
            expected = before.seq + 1 if before.run == message.run else 0
            self.lost += max(0, message.seq - expected)
        self._newest[topic] = message
        return message


class LatestInbox(Inbox):
    """The newest message of each topic. The rest are not wanted, so none counts as lost."""

    def __init__(self) -> None:
        super().__init__(0)
        self._latest: dict[bytes, bytes] = {}

    def __len__(self) -> int:
        return len(self._latest)

    def put(self, topic: bytes, body: bytes) -> None:
        self._latest[topic] = body  # keeps its place, so no topic starves

    def _pop(self) -> Message:
        return _DECODER.decode(self._latest.pop(next(iter(self._latest))))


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

    def _get(self) -> Message | None:
        """The next message that has already arrived."""
        with self._lock:
            self._read_at = time.monotonic()
            self._collect()
            return self._inbox.get()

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
                if (message := self._get()) or self._socket.closed:
                    return message
                try:
                    self._socket.poll(math.ceil(1000 * wait_s))
                except zmq.ZMQError:
                    if not self._socket.closed:  # by a signal's handler, which shares the lock
                        raise
        return self._get()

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
            if (message := self._get()) or self._socket.closed:
                return message
            await self._wait(wait_s)
        return self._get()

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
