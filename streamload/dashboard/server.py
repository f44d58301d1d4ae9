"""The dashboard's routes, and serving them on loopback."""

import asyncio
import os
from collections.abc import AsyncIterable, Callable, Sequence
from contextlib import suppress
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from streamload import baselines
from streamload.dashboard import access
from streamload.dashboard.broadcast import Broadcaster
from streamload.dashboard.uploads import Uploads
from streamload.errors import InputError
from streamload.messages import Message
from streamload.signals import on_signal

PAGE = Path(__file__).parent / "page"


async def serve(
    messages: AsyncIterable[Message],
    models: Sequence[str],
    port: int,
    on_ready: Callable[[str], None],
) -> None:
    """Serve until a signal. `models` analyse dropped files; `on_ready` is given the link."""
    token, broadcaster = access.stored_token(), Broadcaster()
    following = asyncio.create_task(broadcaster.follow(messages))

    def stop() -> None:
        following.get_loop().call_soon_threadsafe(following.cancel)

    on_signal(stop)
    app = _application(token, broadcaster, Uploads(models))
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.5)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, "127.0.0.1", port).start()
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise InputError(f"cannot listen on port {port}: {cause}; see --port") from error
        on_ready(f"http://127.0.0.1:{runner.addresses[0][1]}/{token}/")
        with suppress(asyncio.CancelledError):
            await following
    finally:
        await runner.cleanup()


def _application(token: str, broadcaster: Broadcaster, uploads: Uploads) -> web.Application:
    app = web.Application(middlewares=[access.guard(token), _explain_bad_input])
    app.on_response_prepare.append(access.add_headers)
    app.on_shutdown.append(broadcaster.close)
    app.add_routes(
        [
            web.get(f"/{token}/", _index),
            web.get(f"/{token}/feed", broadcaster.serve),
            web.post(f"/{token}/analyse", uploads.analyse),
            web.get(f"/{token}/speakers", _speakers),
            web.post(f"/{token}/speakers", uploads.enrol),
            web.delete(f"/{token}/speakers", _forget_speaker),
            web.static(f"/{token}/page", PAGE),
        ]
    )
    return app


@web.middleware
async def _explain_bad_input(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except InputError as error:
        raise web.HTTPBadRequest(text=str(error)) from error


async def _index(_: web.Request) -> web.StreamResponse:
    return web.FileResponse(PAGE / "index.html")


async def _speakers(_: web.Request) -> web.StreamResponse:
    return web.json_response(baselines.names())


async def _forget_speaker(request: web.Request) -> web.StreamResponse:
    baselines.delete(request.query.get("name", ""))
    return web.Response(status=204)
