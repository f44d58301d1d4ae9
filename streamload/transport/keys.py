"""CURVE keys: this machine's pair, and the list of machines that may connect to it.

A key is written as 64 hexadecimal digits, which survive any shell or chat window.
"""

import re
import secrets
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

import zmq
from zmq.utils import z85

from streamload.errors import InputError
from streamload.names import check_name
from streamload.paths import config_dir

_doorkeepers: dict[zmq.Context[Any], Any] = {}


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
    _allowed_file(name).write_text(f"{key.strip()}\n")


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
    if server.context not in _doorkeepers:
        _doorkeepers[server.context] = _start_doorkeeper(server.context)
    server.curve_secretkey = _secret_key()
    server.curve_server = True


def identify(client: zmq.Socket[bytes], server_key: str) -> None:
    """Encrypt what `client` connects to, and trust only the holder of `server_key`."""
    client.curve_serverkey = parse(server_key)
    client.curve_secretkey = secret = _secret_key()
    client.curve_publickey = zmq.curve_public(secret)


class _AllowList:
    """Read at each handshake, so that a change needs no restart."""

    def callback(self, domain: str, key: bytes) -> bool:
        return z85.decode(key).hex() in allowed().values()


def dismiss(context: zmq.Context[Any]) -> None:
    """Stop checking keys, once the guarded sockets are closed, so that `context` can end."""
    if doorkeeper := _doorkeepers.pop(context, None):
        doorkeeper.stop()


def _start_doorkeeper(context: zmq.Context[Any]) -> Any:
    """Without an authenticator, CURVE admits any key."""
    from zmq.auth.thread import ThreadAuthenticator  # brings asyncio, which most runs never need

    doorkeeper = ThreadAuthenticator(context)
    doorkeeper.configure_curve_callback("*", _AllowList())
    doorkeeper.start()
    return doorkeeper


def _secret_key() -> bytes:
    path = _folder() / "secret.key"
    if not path.exists():  # a link appears whole, and never replaces what another worker made
        with suppress(FileExistsError), NamedTemporaryFile(buffering=0, dir=path.parent) as new:
            new.write(f"{secrets.token_hex(32)}\n".encode())
            path.hardlink_to(new.name)
    return parse(path.read_text(errors="replace"), path)


def _allowed_file(name: str) -> Path:
    return _folder("allowed") / f"{check_name(name, 'key')}.key"


def _folder(name: str = "") -> Path:
    folder = config_dir() / "keys" / name
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder
