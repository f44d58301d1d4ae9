"""The dashboard's routes, and serving them on loopback."""

import asyncio
import os
from collections.abc import AsyncIterable, Callable
from contextlib import suppress
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from streamload.audio.folders import SUFFIXES
from streamload.dashboard import access, speakers
from streamload.dashboard.analyses import Analyses
from streamload.dashboard.broadcast import Broadcaster
from streamload.errors import InputError
from streamload.labels import LEVELS
from streamload.messages import Message
from streamload.signals import on_signal

PAGE = Path(__file__).parent / "page"


async def serve(
    messages: AsyncIterable[Message],
    analyses: Analyses,
    port: int,
    on_ready: Callable[[str], None],
) -> None:
    """Serve until a signal. `on_ready` is given the link."""
    token, broadcaster = access.stored_token(), Broadcaster()
    following = asyncio.create_task(broadcaster.follow(messages))

    def stop() -> None:
        following.get_loop().call_soon_threadsafe(following.cancel)

    on_signal(stop)
    app = application(token, broadcaster, analyses)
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


def application(token: str, broadcaster: Broadcaster, analyses: Analyses) -> web.Application:
    app = web.Application(middlewares=[access.guard(token), _explain_bad_input])
    app.on_response_prepare.append(access.add_headers)
    app.on_shutdown.append(broadcaster.close)
    app.add_routes(
        [
            web.get(f"/{token}", _add_slash),
            web.get(f"/{token}/", _index),
            web.get(f"/{token}/feed", broadcaster.serve),
            web.get(f"/{token}/constants", _constants),
            web.get(f"/{token}/analyses", analyses.summaries),
            web.post(f"/{token}/analyses", analyses.add),
            web.get(f"/{token}/analyses/{{id}}", analyses.timeline),
            web.delete(f"/{token}/analyses/{{id}}", analyses.remove),
            web.post(f"/{token}/export", analyses.export),
            web.get(f"/{token}/speakers", speakers.listing),
            web.post(f"/{token}/speakers", speakers.enrol),
            web.delete(f"/{token}/speakers", speakers.delete),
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


async def _add_slash(request: web.Request) -> web.StreamResponse:
    raise web.HTTPFound(f"{request.path}/")


async def _constants(_: web.Request) -> web.StreamResponse:
    """What the page must agree on with the command line."""
    return web.json_response({"suffixes": sorted(SUFFIXES), "levels": LEVELS})
