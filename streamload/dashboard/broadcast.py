"""The daemon's messages, passed on to every open page."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterable
from contextlib import suppress

import msgspec
from aiohttp import WSCloseCode, web

from streamload.messages import Message

HISTORY_S = 32  # a little more than the timeline shows, so a page opened late starts full
MOST_MESSAGES = 50_000  # in the history, and behind a slow page, which loses its oldest
BATCH_S = 0.05


class Broadcaster:
    def __init__(self) -> None:
        self._history: deque[tuple[float, bytes]] = deque(maxlen=MOST_MESSAGES)
        self._pages: dict[web.WebSocketResponse, tuple[deque[bytes], asyncio.Event]] = {}

    async def follow(self, messages: AsyncIterable[Message]) -> None:
        async for message in messages:
            body = msgspec.json.encode(message)
            self._history.append((time.monotonic(), body))
            self._forget_old()
            for backlog, arrived in self._pages.values():
                backlog.append(body)
                arrived.set()
            await asyncio.sleep(0)  # a burst must not starve the pages

    async def serve(self, request: web.Request) -> web.WebSocketResponse:
        """Send JSON arrays of messages: the history first, then whatever comes."""
        page = web.WebSocketResponse(heartbeat=20, compress=False, max_msg_size=1024, timeout=1)
        await page.prepare(request)
        self._forget_old()
        backlog = deque((body for _, body in self._history), MOST_MESSAGES)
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

    def _forget_old(self) -> None:
        while self._history and self._history[0][0] < time.monotonic() - HISTORY_S:
            self._history.popleft()


async def _send(page: web.WebSocketResponse, backlog: deque[bytes], arrived: asyncio.Event) -> None:
    with suppress(ConnectionError):
        while True:
            arrived.clear()
            batch = b"[" + b",".join(backlog) + b"]"
            backlog.clear()
            await page.send_str(batch.decode())
            await asyncio.sleep(BATCH_S)
            await arrived.wait()
