"""Open Sound Control over UDP: a bundle for each message, and an address for each value."""

import sys
import time
import warnings
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from typing import Annotated
from urllib.parse import quote

from typer import Option

from streamload.errors import InputError, StreamloadWarning
from streamload.messages import Marker, Message, Prosody, Scored, Status
from streamload.outputs.bridges import Send, measures, path


@contextmanager
def connect(
    host: Annotated[str, Option(help="Where the receiver runs.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, help="The receiver's UDP port.")] = 9000,
) -> Iterator[Send]:
    """Send each value to its own OSC address, for Max, Pure Data, TouchDesigner or Unity.

    Example: streamload bridge osc --port 7400 --prefix prediction/
    """
    from pythonosc.osc_bundle_builder import OscBundleBuilder
    from pythonosc.osc_message_builder import build_msg
    from pythonosc.udp_client import UDPClient

    def send(message: Message) -> None:
        # A receiver would hold back a bundle that is stamped in the future.
        bundle = OscBundleBuilder(min(message.time, time.time()))
        topic = quote(f"/{path(message)}")  # addresses are ASCII, and reserve the space, * and ?
        for name, value in _values(message).items():
            if value is not None:
                bundle.add_content(build_msg(f"{topic}/{name}", [value]))
        try:
            client.send(bundle.build())
        except OSError as error:
            warnings.warn(f"OSC is being lost: {error.strerror}", StreamloadWarning, stacklevel=1)

    try:
        client = UDPClient(host, port)
    except OSError as error:
        raise InputError(f"cannot send to {host}:{port}: {error.strerror}") from error
    print(f"Sending OSC to {host}:{port}", file=sys.stderr)
    with closing(client):
        yield send


def _values(message: Message) -> dict[str, str | float | None]:
    match message:
        case Scored():
            return {
                **_under("probabilities", message.probabilities),
                "cluster": message.cluster,
                "label": message.label or message.state,
            }
        case Prosody():
            return {**measures(message), **_under("vs_baseline", message.vs_baseline)}
        case Status():
            return {"level_db": message.level_db, "state": message.state}
        case Marker():
            return {"text": message.text}


def _under(level: str, values: Mapping[str, float | None] | None) -> dict[str, float | None]:
    return {f"{level}/{quote(name, safe='')}": value for name, value in (values or {}).items()}
