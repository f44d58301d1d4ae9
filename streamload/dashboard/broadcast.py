"""The daemon's messages, passed on to every open page."""

import asyncio
import math
import time
from collections import deque
from collections.abc import AsyncIterable
from contextlib import suppress

import msgspec
from aiohttp import WSCloseCode, web

from streamload.messages import Episode, Marker, Message

HISTORY_S = 32  # a little more than the timeline shows, so a page opened late starts full
MOST_MESSAGES = 50_000  # in the history, and behind a slow page, which loses its oldest
MOST_LASTING = 2_000
BATCH_S = 0.05

Received = tuple[float, msgspec.Raw]
"""When a message came, by this machine's monotonic clock, and its JSON."""


class Broadcaster:
    def __init__(self) -> None:
        self._history: deque[Received] = deque(maxlen=MOST_MESSAGES)
        self._lasting: dict[object, Received] = {}
        self._pages: dict[web.WebSocketResponse, tuple[deque[Received], asyncio.Event]] = {}

    async def follow(self, messages: AsyncIterable[Message]) -> None:
        async for message in messages:
            received = time.monotonic(), msgspec.Raw(msgspec.json.encode(message))
            self._history.append(received)
            self._keep_if_lasting(message, received)
            self._forget_old()
            for backlog, arrived in self._pages.values():
                backlog.append(received)
                arrived.set()
            await asyncio.sleep(0)  # a burst must not starve the pages

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        """Send batches of messages with their times: the history first, then whatever comes."""
        page = web.WebSocketResponse(heartbeat=20, compress=False, max_msg_size=1024, timeout=1)
        await page.prepare(request)
        self._forget_old()
        since = self._history[0][0] if self._history else math.inf
        earlier = (each for each in self._lasting.values() if each[0] < since)
        backlog = deque([*earlier, *self._history], MOST_MESSAGES)
        self._pages[page] = backlog, asyncio.Event()
        sending = asyncio.create_task(_send(page, *self._pages[page]))
        try:
            async for _ in page:  # reading is what notices that the page has gone
                pass
        finally:
            sending.cancel()
            del self._pages[page]
        return page

    async def close(self, _: web.Application) -> None:
        goodbyes = [page.close(code=WSCloseCode.GOING_AWAY, drain=False) for page in self._pages]
        await asyncio.gather(*goodbyes)

    def _keep_if_lasting(self, message: Message, received: Received) -> None:
        """Markers, and the starts of episodes under way, matter however old they are."""
        if isinstance(message, Marker):
            self._lasting[message.run, message.seq] = received
        elif isinstance(message, Episode):
            self._lasting.pop(key := (message.topic, message.speaker, message.name), None)
            if message.phase == "start":
                self._lasting[key] = received
        if len(self._lasting) > MOST_LASTING:
            del self._lasting[next(iter(self._lasting))]

    def _forget_old(self) -> None:
        while self._history and self._history[0][0] < time.monotonic() - HISTORY_S:
            self._history.popleft()


async def _send(
    page: web.WebSocketResponse, backlog: deque[Received], arrived: asyncio.Event
) -> None:
    with suppress(ConnectionError):
        while True:
            arrived.clear()
            batch = msgspec.json.encode({"now": time.monotonic(), "messages": list(backlog)})
            backlog.clear()
            await page.send_str(batch.decode())
            await asyncio.sleep(BATCH_S)
            await arrived.wait()
