"""Lab Streaming Layer: an outlet for each topic, stamped with the time of capture."""

import math
import socket
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, nullcontext, suppress
from threading import Thread
from typing import Annotated, Any
from xml.etree import ElementTree

from typer import Option

from streamload.errors import InputError, StreamloadError, warn
from streamload.messages import Episode, Marker, Message, Prosody, Scored, Status, Utterance
from streamload.outputs.bridges import Send, path

MAX_OUTLETS = 250  # each takes two threads and nine file descriptors
OPEN_FILES = 10 * MAX_OUTLETS
DISCOVERY = ("127.0.0.1", 16571)
THIS_MACHINE = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
MachineAddresses = {}
[log]
level = -3
"""
MARKERS = "streamload/marker"
EPISODES = "streamload/episode"
EPISODE_CHANNELS = ["name", "phase", "task", "stream", "speaker"]
DETAIL_CHANNELS = ["state", "reason", "speaker", "baseline"]


@contextmanager
def connect(
    network: Annotated[
        bool, Option("--network", help="Offer the streams to other machines, as lsl_api.cfg says.")
    ] = False,
) -> Iterator[Send]:
    """Offer LSL streams on the clock that EEG and eye trackers share, on this machine only.

    Example: streamload bridge lsl
    """
    try:
        import pylsl

        if not network:
            pylsl.set_config_content(THIS_MACHINE)
    except RuntimeError as error:
        raise InputError("this needs liblsl 1.17.7 or newer: set PYLSL_LIB to its path") from error
    _allow_open_files()
    with nullcontext() if network else closing(_Loopback()) as loopback:
        outlets = _Outlets(pylsl, loopback)
        # These may first be needed late in a session, but a recorder must see them at its start.
        outlets.find(MARKERS, "Markers", ["text"])
        outlets.find(EPISODES, "Markers", EPISODE_CHANNELS)
        yield outlets.send


def _allow_open_files() -> None:
    """A process usually starts with leave to open 1,024 or 256, and may raise that itself."""
    if sys.platform != "win32":
        import resource

        allowed, most = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= allowed < OPEN_FILES:  # no limit is -1
            wanted = OPEN_FILES if most < 0 else min(OPEN_FILES, most)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, most))


class _Outlets:
    def __init__(self, pylsl: Any, loopback: "_Loopback | None") -> None:
        self._pylsl = pylsl
        self._loopback = loopback
        self._open: dict[str, tuple[list[str], Any]] = {}

    def send(self, message: Message) -> None:
        captured = self._pylsl.local_clock() - (time.time() - message.time)
        for name, kind, sample in _samples(message):
            if outlet := self.find(name, kind, list(sample)):
                values = [math.nan if value is None else value for value in sample.values()]
                outlet.push_sample(values, captured)

    def find(self, name: str, kind: str, labels: list[str]) -> Any:
        """The outlet of this name, or None past the limit. Other labels need a new outlet."""
        if name not in self._open and len(self._open) == MAX_OUTLETS:
            warn(f"only the first {MAX_OUTLETS} LSL streams are offered: choose with --prefix")
            return None
        if name not in self._open or self._open[name][0] != labels:
            self._open[name] = labels, self._offer(name, kind, labels)
        return self._open[name][1]

    def _offer(self, name: str, kind: str, labels: list[str]) -> Any:
        source_id = f"{name}@{socket.gethostname()}"  # lets an inlet follow through a restart
        form = "string" if kind in ("Markers", "Details") else "float32"
        rate = self._pylsl.IRREGULAR_RATE
        info = self._pylsl.StreamInfo(name, kind, len(labels), rate, form, source_id)
        info.set_channel_labels(labels)
        try:
            outlet = self._pylsl.StreamOutlet(info)
        except RuntimeError as error:
            raise StreamloadError(f"cannot offer {name}: is `ulimit -n` too low?") from error
        if self._loopback:
            self._loopback.adopt(name, outlet.get_info().as_xml())
        print(f"Offering {name}", file=sys.stderr)
        return outlet


def _samples(message: Message) -> Iterator[tuple[str, str, Mapping[str, object]]]:
    """Each as the stream's name, its content type, and the channels by label."""
    name = path(message)
    match message:
        case Scored():
            if message.probabilities:
                yield name, "Probabilities", message.probabilities
                if isinstance(message, Utterance):
                    yield f"{name}/label", "Markers", {"label": message.label or message.state}
            if message.values:
                yield f"{name}/values", "Values", message.values
            yield f"{name}/details", "Details", _texts(message, DETAIL_CHANNELS)
        case Episode():
            yield EPISODES, "Markers", _texts(message, EPISODE_CHANNELS)
        case Prosody():
            yield name, "Prosody", message.measures
            if message.vs_baseline:
                yield f"{name}/vs_baseline", "Prosody", message.vs_baseline
        case Status():
            yield name, "Markers", {"state": message.state}
        case Marker():
            yield MARKERS, "Markers", {"text": message.text}


def _texts(message: Message, keys: list[str]) -> dict[str, str]:
    return {key: getattr(message, key) or "" for key in keys}


class _Loopback:
    """Keeps outlets on this machine, yet lets a recorder with default settings find them all.

    They cannot hear its multicast, and at best it tries the first 32 of their ports. It also asks
    at `DISCOVERY`, where only one listener gets the query, so this copies that to every outlet.
    """

    def __init__(self) -> None:
        self._ports: dict[str, int] = {}
        self._socket = socket.socket(type=socket.SOCK_DGRAM)
        self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # as other outlets do
        self._socket.bind(DISCOVERY)
        self._socket.settimeout(1)
        Thread(target=self._relay, daemon=True).start()

    def adopt(self, name: str, description_xml: str) -> None:
        _confine_to_loopback()
        self._ports[name] = int(ElementTree.XML(description_xml).findtext("v4service_port", ""))

    def close(self) -> None:
        self._socket.close()

    def _relay(self) -> None:
        while self._socket.fileno() >= 0:
            with suppress(OSError):  # the time-out, which lets this notice `close`
                query = self._socket.recv(65536)  # it names the port to answer on
                for port in list(self._ports.values()):
                    self._socket.sendto(query, ("127.0.0.1", port))


def _confine_to_loopback() -> None:
    """liblsl's scope covers discovery alone: its data ports listen on every interface."""
    import psutil

    try:
        for each in psutil.Process().net_connections("inet4"):
            if each.laddr.ip == "0.0.0.0" and not each.raddr:
                with socket.fromfd(each.fd, each.family, each.type) as listener:
                    if not listener.getsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, 16):
                        listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    except (AttributeError, OSError):  # only Linux can do this
        warn("LSL is hidden from the network, but only a firewall closes its ports (16572 up)")
