"""Frames on their way from capture to inference: a MessagePack map in each message part."""

from typing import Annotated, Literal

import msgspec
import numpy as np
from msgspec import Meta

from streamload.frontend.frames import FRAME, Frames
from streamload.names import check_name

MAX_FRAMES = 100  # capture sends 50
MAX_TEXT = 500
MAX_VALUE = 2_000  # no coefficient, pitch or level of real sound comes near

Count = Annotated[int, Meta(ge=0, lt=1 << 40)]
UnixTime = Annotated[float, Meta(ge=-1e11, le=1e11)]
Text = Annotated[str, Meta(max_length=MAX_TEXT)]


class Refused(Exception):
    """A packet that no stream may accept."""


class Packet(msgspec.Struct, kw_only=True):
    """Consecutive frames of one stream, or news of it without any."""

    version: Literal[1] = 1
    stream: str
    capture_id: Text = msgspec.field(name="take")  # new when the sender starts again from frame 0
    restarts: Count = 0  # of its capture process, which may then send frames a second time
    live: bool  # whether its frames are worthless once they are old
    first_frame: Count
    data: Annotated[bytes, Meta(max_length=MAX_FRAMES * FRAME.itemsize)] = b""
    time: UnixTime  # when the newest frame was captured, by the sender's clock
    sent: UnixTime
    rate_hz: Count | None = None
    dropped_frames: Count = 0  # by the sender, since its last restart
    clipping: bool = False
    problem: Text | None = None  # why the device gives nothing
    last: bool = False

    @property
    def frames(self) -> Frames:
        return np.frombuffer(self.data, FRAME)


_DECODER = msgspec.msgpack.Decoder(Packet)
encode = msgspec.msgpack.encode


def decode(data: bytes) -> Packet:
    """Raises `Refused` for anything that could harm a stream."""
    try:
        packet = _DECODER.decode(data)
        check_name(packet.stream, "stream")
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise Refused(str(error)) from error
    if len(packet.data) % FRAME.itemsize:
        raise Refused("it does not hold whole frames")
    if not (np.abs(np.frombuffer(packet.data, "<f4")) <= MAX_VALUE).all():
        raise Refused("its frames hold NaN or impossible values")
    return packet
