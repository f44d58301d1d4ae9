"""A subscriber's unread messages: how many may wait, and how many were lost."""

import math
import warnings
from collections import deque
from contextlib import suppress
from time import monotonic

import msgspec

from streamload.errors import StreamloadWarning
from streamload.messages import Message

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

    def take(self) -> Message | None:
        if self.lost > self._reported and monotonic() - self._reported_at >= WARN_EVERY_S:
            self.report_losses()
        while self:
            try:
                return self._pop()
            except _UNREADABLE as error:
                warnings.warn(f"skipped a message: {error}", StreamloadWarning, stacklevel=4)
        return None

    def report_losses(self) -> None:
        if self.lost > self._reported:
            self._reported, self._reported_at = self.lost, monotonic()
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
