"""A WebSocket server that sends each message as one JSON text frame."""

import re
import socket
import sys
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from ipaddress import ip_address
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated
from urllib.parse import unquote, urlsplit

import msgspec
from typer import Option

from streamload.errors import InputError, warn
from streamload.messages import Message
from streamload.outputs.bridges import Send, host_port, resolve

if TYPE_CHECKING:
    from websockets import Request, Response
    from websockets.sync.server import ServerConnection

BACKLOG = 4096  # messages kept for a slow client; beyond that it loses its oldest


@contextmanager
def connect(
    host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 takes any free port.")] = 8765,
    origin: Annotated[
        list[str] | None, Option(help="A web page's origin that may connect. Repeatable.")
    ] = None,
) -> Iterator[Send]:
    """Serve the messages as JSON over WebSocket. A client's path is its topic prefix.

    Example: streamload bridge websocket --origin http://localhost:5173
    """
    from websockets.sync.server import serve

    clients = _Clients({_origin(each) for each in origin or []})
    family, address = resolve(host, port)
    try:
        listener = socket.create_server(address, family=family)
    except OSError as error:
        raise InputError(f"cannot listen on {host_port(host, port)}: {error.strerror}") from error
    server = serve(
        clients.serve, sock=listener, process_request=clients.admit, compression=None, max_size=1024
    )
    host, port = listener.getsockname()[:2]
    if not ip_address(host).is_loopback:
        warn(f"anyone who can reach {host_port(host, port)} can read the messages, unencrypted")
    print(f"Serving ws://{host_port(host, port)}/", file=sys.stderr)
    Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield clients.send
    finally:
        server.shutdown()


def _origin(text: str) -> str:
    """As a browser sends it. Any other form would admit no page."""
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"null|[a-z][a-z0-9+.-]*://[^/?#*\s]*", origin):
        raise InputError(f"--origin takes the form http://localhost:5173, not {text!r}")
    return re.sub(r"^(http://.*):80$|^(https://.*):443$", r"\1\2", origin)


class _Outbox:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.backlog: deque[bytes] = deque(maxlen=BACKLOG)
        self.arrived = Event()


class _Clients:
    """Each client has a thread and an outbox, so that a slow one delays nobody else."""

    def __init__(self, origins: set[str]) -> None:
        self._origins = origins
        self._outboxes: dict[ServerConnection, _Outbox] = {}

    def admit(self, client: "ServerConnection", request: "Request") -> "Response | None":
        """Browsers let any page reach loopback, but always say whose page it is."""
        for origin in set(request.headers.get_all("Origin")) - self._origins:
            print(f"Refused a page at {origin[:200]!r}: --origin admits one", file=sys.stderr)
            return client.respond(HTTPStatus.FORBIDDEN, "This origin is not allowed.\n")
        # Before the handshake ends, so that the client misses nothing once it is connected.
        self._outboxes[client] = _Outbox(unquote(urlsplit(request.path).path).removeprefix("/"))
        return None

    def serve(self, client: "ServerConnection") -> None:
        from websockets import ConnectionClosed

        with suppress(ConnectionClosed):
            while client.close_code is None and (outbox := self._outboxes.get(client)):
                outbox.arrived.wait(timeout=0.5)
                outbox.arrived.clear()
                while outbox.backlog:
                    client.send(outbox.backlog.popleft(), text=True)

    def send(self, message: Message) -> None:
        topic, body = message.topic, msgspec.json.encode(message)
        for client, outbox in self._outboxes.copy().items():
            if client.close_code is not None:
                del self._outboxes[client]
            elif topic.startswith(outbox.prefix):
                outbox.backlog.append(body)
                outbox.arrived.set()
