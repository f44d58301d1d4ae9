"""Open Sound Control over UDP: a bundle for each message, and an address for each value."""

import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Annotated
from urllib.parse import quote

from typer import Option

from streamload.errors import warn
from streamload.messages import Episode, Marker, Message, Prosody, Scored, Status
from streamload.outputs.bridges import Send, host_port, path, resolve


@contextmanager
def connect(
    host: Annotated[str, Option(help="Where the receiver runs.")] = "127.0.0.1",
    port: Annotated[int, Option(min=1, max=65535, help="The receiver's UDP port.")] = 9000,
) -> Iterator[Send]:
    """Send each value to its own OSC address, for Max, Pure Data, TouchDesigner or Unity.

    Example: streamload bridge osc --port 7400 --prefix prediction/
    """
    family, receiver = resolve(host, port)

    def send(message: Message) -> None:
        try:
            udp.sendto(_bundle(message), receiver)
        except OSError as error:
            warn(f"OSC is being lost: {error.strerror}")

    print(f"Sending OSC to {host_port(host, port)}", file=sys.stderr)
    with socket.socket(family, socket.SOCK_DGRAM) as udp:
        yield send


def _bundle(message: Message) -> bytes:
    """From python-osc's encoders, since its builders spend most of their time parsing back."""
    from pythonosc.parsing.osc_types import write_date, write_float, write_int, write_string

    def argument(value: str | float) -> bytes:
        if isinstance(value, str):
            return write_string(",s") + write_string(value)
        if isinstance(value, int):
            return write_string(",i") + write_int(value)
        return write_string(",f") + write_float(value)

    # A receiver would hold back a bundle that is stamped in the future.
    parts = [write_string("#bundle"), write_date(min(message.time, time.time()))]
    topic = quote(f"/{path(message)}")  # addresses are ASCII, and reserve the space, * and ?
    for name, value in _values(message).items():
        if value is not None:
            element = write_string(f"{topic}/{name}") + argument(value)
            parts += [write_int(len(element)), element]
    return b"".join(parts)


def _values(message: Message) -> dict[str, str | float | None]:
    """The speaker comes first, so that a receiver knows whose the rest is."""
    match message:
        case Scored():
            return {
                "speaker": message.speaker,
                "baseline": message.baseline,
                **_under("probabilities", message.probabilities),
                **_under("values", message.values),
                "cluster": message.cluster,
                "reason": message.reason,
                "label": message.label if message.state == "ok" else message.state,
            }
        case Episode():
            return {
                "speaker": message.speaker,
                "peak": message.peak,
                **_under("active", {message.name: int(message.phase == "start")}),
                message.phase: message.name,
            }
        case Prosody():
            return {
                "speaker": message.speaker,
                "baseline": message.baseline,
                **message.measures,
                **_under("vs_baseline", message.vs_baseline),
            }
        case Status():
            return {
                "baseline": message.baseline,
                "level_db": message.level_db,
                "state": message.state,
            }
        case Marker():
            return {"text": message.text}


def _under(level: str, values: Mapping[str, float | None] | None) -> dict[str, float | None]:
    return {f"{level}/{quote(name, safe='')}": value for name, value in (values or {}).items()}
