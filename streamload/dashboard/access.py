"""Who may use the dashboard: a browser on this machine that was given the link."""

import secrets
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from streamload import atomic, paths

HOSTS = ("127.0.0.1", "localhost")
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; media-src blob:; frame-ancestors 'none'",
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",  # the address holds the token
    "X-Content-Type-Options": "nosniff",
}


def stored_token() -> str:
    """It outlives the server, so that an open page can reconnect to the next one."""
    file = paths.runtime_dir() / "dashboard.token"
    if not file.exists() or not file.stat().st_size:
        atomic.write(file, secrets.token_urlsafe(24).encode(), private=True)
    return file.read_text().strip()


def launcher(url: str) -> Path:
    """A private page that leads to `url`: other users can read a browser's command line."""
    file = paths.runtime_dir() / "dashboard.html"
    page = f'<!doctype html><meta http-equiv="refresh" content="0; url={url}">'
    atomic.write(file, page.encode(), private=True)
    return file


def guard(token: str) -> Middleware:
    """The token is the first part of every path, since a cookie would go to every local port."""

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host", "")
        if host.partition(":")[0] not in HOSTS:  # a site's own name, pointed at loopback
            raise web.HTTPForbidden(text=f"The dashboard answers only as {' or '.join(HOSTS)}.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="The dashboard answers only its own page.")
        given = request.rel_url.raw_path.removeprefix("/").partition("/")[0]
        if not (given.isascii() and secrets.compare_digest(given, token)):
            raise web.HTTPForbidden(text="Open the link that 'streamload dashboard' printed.")
        return await handler(request)

    return check


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
