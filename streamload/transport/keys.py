"""CURVE keys: this machine's pair, and the list of machines that may connect to it.

A key is written as 64 hexadecimal digits, which survive any shell or chat window.
"""

import re
import secrets
import warnings
from contextlib import suppress
from pathlib import Path
from threading import Thread
from typing import Any

import zmq
from zmq.utils import z85

from streamload import atomic
from streamload.errors import InputError, StreamloadError, StreamloadWarning
from streamload.names import check_name
from streamload.paths import config_dir

_authenticators: dict[zmq.Context[Any], "_Authenticator"] = {}


class AuthenticatorDied(StreamloadError):
    """Nobody new can connect to a guarded socket, so the daemon must not go on."""


def parse(key: str, origin: str | Path = "that") -> bytes:
    """Hexadecimal to the Z85 that ZeroMQ takes."""
    if not re.fullmatch(r"\s*[0-9a-fA-F]{64}\s*", key):
        raise InputError(f"{origin} is not a key: `streamload keys` prints one of 64 hex digits")
    return z85.encode(bytes.fromhex(key))


def public_key() -> str:
    """This machine's public key. The pair is made on first use."""
    return z85.decode(zmq.curve_public(_secret_key())).hex()


def allowed() -> dict[str, str]:
    """The public keys that may connect, by name."""
    files = sorted(_folder("allowed").glob("*.key"))
    return {file.stem: file.read_text(errors="replace").strip().lower() for file in files}


def allow(name: str, key: str) -> None:
    parse(key)
    file, key = _allowed_file(name), key.strip().lower()
    if allowed().get(name, key) != key:
        raise InputError(f"another key is called {name!r}: choose another name, or --revoke it")
    atomic.write(file, f"{key}\n".encode())


def revoke(name: str) -> None:
    if not _allowed_file(name).exists():
        raise InputError(f"no key called {name!r} is allowed: see `streamload keys --list`")
    _allowed_file(name).unlink()


def guard(server: zmq.Socket[bytes]) -> None:
    """Encrypt what `server` binds from now on, and admit only the allowed keys."""
    if not allowed():
        raise InputError(
            "an endpoint beyond loopback, or with --secure, needs an allow-list: run "
            "`streamload keys` on the other machine, then `streamload keys --allow NAME=KEY` here"
        )
    if server.context not in _authenticators:
        _authenticators[server.context] = _Authenticator(server.context)
    server.curve_secretkey = _secret_key()
    server.curve_server = True


def identify(client: zmq.Socket[bytes], server_key: str) -> None:
    """Encrypt what `client` connects to, and trust only the holder of `server_key`."""
    client.curve_serverkey = parse(server_key)
    client.curve_secretkey = secret = _secret_key()
    client.curve_publickey = zmq.curve_public(secret)


def check() -> None:
    """Raise if this process has stopped checking keys. Cheap enough for every turn of a loop."""
    if not all(authenticator.is_alive() for authenticator in _authenticators.values()):
        raise AuthenticatorDied("stopped, as it can no longer check the keys of other machines")


def dismiss(context: zmq.Context[Any]) -> None:
    """Let `context` end, once its guarded sockets are closed."""
    authenticator = _authenticators.pop(context, None)
    if authenticator and not authenticator.is_alive():
        authenticator.socket.close()


class _Authenticator(Thread):
    """Answers ZeroMQ's question about each new peer (ZAP, RFC 27) until the context ends.

    pyzmq's own runs on asyncio, and dies on Windows's default loop. With nothing bound here, CURVE
    admits any key, so an authenticator that dies leaves its socket open and its peers waiting.
    """

    def __init__(self, context: zmq.Context[Any]) -> None:
        super().__init__(name="authenticator", daemon=True)
        self.socket = context.socket(zmq.REP)
        self.socket.bind("inproc://zeromq.zap.01")
        self.start()

    def run(self) -> None:
        with suppress(zmq.ContextTerminated):
            while True:
                version, request, _, _, _, mechanism, *credentials = self.socket.recv_multipart()
                is_admitted = mechanism == b"CURVE" and _is_allowed(credentials[0])
                status = b"200" if is_admitted else b"400"
                self.socket.send_multipart([version, request, status, b"", b"", b""])
        self.socket.close(linger=0)


def _is_allowed(key: bytes) -> bool:
    """The list is read at each handshake, so that a change needs no restart."""
    try:
        return key.hex() in allowed().values()
    except OSError as error:
        text = f"refused a machine, as the allow-list cannot be read: {error}"
        warnings.warn(text, StreamloadWarning, stacklevel=1)
        return False


def _secret_key() -> bytes:
    path = _folder() / "secret.key"
    if not path.exists():
        with suppress(FileExistsError):  # another worker was first
            atomic.write(path, f"{secrets.token_hex(32)}\n".encode(), private=True, replace=False)
    return parse(path.read_text(errors="replace"), path)


def _allowed_file(name: str) -> Path:
    return _folder("allowed") / f"{check_name(name, 'key')}.key"


def _folder(name: str = "") -> Path:
    folder = config_dir() / "keys" / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
