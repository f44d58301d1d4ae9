"""Bridges carry messages into another protocol.

A bridge is a module here with a context manager `connect`, which yields a `Send`. Its parameters
become the options of `streamload bridge NAME`, and its docstring the help. It imports its library
inside `connect`, so that help works without the extra.
"""

import socket
from collections.abc import Callable
from typing import Any

from streamload.errors import InputError
from streamload.messages import Message

# A bridge's name, which is also its module's and its extra's, to the library that it imports.
BRIDGES = {"websocket": "websockets", "osc": "pythonosc", "lsl": "pylsl", "mqtt": "paho"}

Send = Callable[[Message], None]


def resolve(host: str, port: int) -> tuple[socket.AddressFamily, Any]:
    """A socket's family and address. A name with both kinds gets IPv4, where most programs are."""
    try:
        found = socket.getaddrinfo(host.strip("[]"), port)
    except (OSError, UnicodeError) as error:
        raise InputError(f"cannot find the host {host!r}: {error}") from error
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    return family, address


def host_port(host: str, port: int) -> str:
    """As a URL has them: `127.0.0.1:8765` or `[::1]:8765`."""
    return f"[{host.strip('[]')}]:{port}" if ":" in host else f"{host}:{port}"


def path(message: Message, root: str = "streamload") -> str:
    """The topic as the other protocols spell one: `streamload/prediction/emotion/mic`."""
    return f"{root}/{message.topic.removesuffix('/')}"
