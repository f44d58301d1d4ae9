"""Where sockets live, and the one way to bind and to connect them."""

import ipaddress
import os
import re
import socket
import zlib
from pathlib import Path

import zmq

from streamload.errors import InputError
from streamload.paths import runtime_dir
from streamload.transport import keys

Socket = zmq.Socket[bytes]
Context = zmq.Context[Socket]

PUBLISH = "publish"
MAX_MESSAGE_BYTES = 1 << 20  # ZeroMQ hangs up on a peer that announces more
MAX_PORT = 65_535
MAX_IPC_BYTES = 103  # macOS; Linux allows 107
_TCP = re.compile(r"tcp://(?P<host>\[[0-9a-fA-F:]+\]|[\w.*-]+):(?P<port>\d{1,5}|\*)")


def local(name: str) -> str:
    """This user's endpoint called `name`. It is the same before, during and after a run."""
    path = runtime_dir() / name
    if not zmq.has("ipc"):
        return f"tcp://127.0.0.1:{20_000 + zlib.crc32(bytes(path)) % 20_000}"
    if len(bytes(path)) > MAX_IPC_BYTES:
        path = _short_folder(path.parent) / name
    return f"ipc://{path}"


def _short_folder(long: Path) -> Path:
    folder = Path(f"/tmp/streamload-{os.getuid()}-{zlib.crc32(bytes(long)):08x}")
    folder.mkdir(mode=0o700, exist_ok=True)
    found = folder.lstat()
    if found.st_uid != os.getuid() or found.st_mode & 0o077:
        raise InputError(f"{folder} is not private to you: set STREAMLOAD_HOME to a shorter path")
    return folder


def is_private(endpoint: str) -> bool:
    """Whether `endpoint` stays on this machine. Refuses one that is not well formed."""
    if tcp := _TCP.fullmatch(endpoint):
        if tcp["port"] != "*" and int(tcp["port"]) > MAX_PORT:  # ZeroMQ would wrap it round
            raise InputError(f"{endpoint!r} is not an endpoint: ports end at {MAX_PORT}")
        try:
            return ipaddress.ip_address(tcp["host"].strip("[]")).is_loopback
        except ValueError:
            return tcp["host"] == "localhost"
    if re.fullmatch(r"ipc://[^@*].*", endpoint):  # an abstract socket has no permissions
        return True
    raise InputError(f"{endpoint!r} is not an endpoint: use tcp://HOST:PORT or ipc://PATH")


def next_port(endpoint: str, steps: int) -> str:
    """The TCP endpoint `steps` ports above this one."""
    tcp = _TCP.fullmatch(endpoint)
    if not tcp or tcp["port"] == "*" or not 0 < int(tcp["port"]) + steps <= MAX_PORT:
        raise InputError(f"{endpoint!r} is not of the form tcp://HOST:PORT")
    return f"tcp://{tcp['host']}:{int(tcp['port']) + steps}"


def new_socket(kind: int, context: Context | None = None, /, **options: int) -> Socket:
    """A socket that never holds up an exit. `options` are ZeroMQ's, in lower case."""
    made: Socket = (context or zmq.Context.instance()).socket(kind)
    # TCP's keepalive finds a vanished peer. ZeroMQ's own heartbeats would cut off a full queue.
    alive = {"tcp_keepalive": 1, "tcp_keepalive_idle": 5, "tcp_keepalive_intvl": 2}
    for option, value in {"linger": 0, "maxmsgsize": MAX_MESSAGE_BYTES, **alive, **options}.items():
        setattr(made, option, value)
    return made


def can(asked: Socket, event: int) -> bool:
    """What a poll without waiting would say, at a fraction of its cost."""
    return bool(int(asked.get(zmq.EVENTS)) & event)


def bind(bound: Socket, endpoint: str, *, secure: bool = False) -> str:
    """Bind, and return the endpoint with its real port. Beyond loopback, peers need a key."""
    if not is_private(endpoint) or secure:
        keys.guard(bound)
    path = Path(endpoint.removeprefix("ipc://")) if endpoint.startswith("ipc://") else None
    if path and path.exists() and (not path.is_socket() or _is_served(path)):
        raise InputError(f"cannot bind {endpoint}: something else is already there")
    bound.ipv6 = "[" in endpoint
    try:
        bound.bind(endpoint.replace("tcp://localhost:", "tcp://127.0.0.1:"))
    except zmq.ZMQError as error:
        raise InputError(f"cannot bind {endpoint}: {zmq.strerror(error.errno or 0)}") from error
    if path:
        path.chmod(0o600)
    return bound.get_string(zmq.LAST_ENDPOINT)


def unlink(endpoint: str) -> None:
    """Remove the file that a closed ipc:// socket leaves behind."""
    if endpoint.startswith("ipc://"):
        Path(endpoint.removeprefix("ipc://")).unlink(missing_ok=True)


def is_removed(endpoint: str) -> bool:
    """Whether the file of an ipc:// socket has gone, so that nobody new can connect."""
    return endpoint.startswith("ipc://") and not Path(endpoint.removeprefix("ipc://")).exists()


def _is_served(path: Path) -> bool:
    """ZeroMQ would take the path from under its owner, and say nothing."""
    with socket.socket(socket.AF_UNIX) as probe:
        probe.setblocking(False)
        return probe.connect_ex(str(path)) == 0


def check_server(endpoint: str, server_key: str | None) -> None:
    """Refuse to talk to another machine in the clear."""
    if not is_private(endpoint) and server_key is None:
        raise InputError(
            f"{endpoint} is beyond loopback, so it needs --server-key: "
            "`streamload keys` on that machine prints it"
        )
    if server_key is not None:
        keys.parse(server_key)


def connect(client: Socket, endpoint: str, server_key: str | None = None) -> None:
    """Connect, encrypted if the server's public key is given."""
    check_server(endpoint, server_key)
    if server_key is not None:
        keys.identify(client, server_key)
    client.ipv6 = "[" in endpoint
    try:
        client.connect(endpoint)
    except zmq.ZMQError as error:
        raise InputError(
            f"cannot connect to {endpoint}: {zmq.strerror(error.errno or 0)}"
        ) from error
