"""What the supervisor says to its children and to the command line. Not a public interface."""

from typing import Literal, NamedTuple

import msgspec

from streamload.audio.sources import InputOptions, SourceSpec
from streamload.messages import Message, Status

FRAMES_PER_S = 100  # as in the front end, which the supervisor does not import
PATIENCE_S = 2.0  # a child that is silent for this long is killed
STARTING_S = 30.0
MAX_AGE_S = 1.0  # live audio that is older is dropped unscored
MAX_DELAY_S = 1.5  # and a live prediction that is older is never published

Phase = Literal["starting", "held", "running", "done"]


class Struct(msgspec.Struct, tag=True):
    pass


class Position(NamedTuple):
    """How far a source has been sent."""

    frame: int  # the next one
    time: float  # when the one before it was captured


class Checkpoint(msgspec.Struct):
    """How far a stream has been published, which is all that its next worker needs to know."""

    capture_id: str | None = None
    published_to: int = 0  # the windows that end by this frame have had their messages
    replay_from: int = 0  # and so have the utterances that start before this one
    lost_from: int | None = None  # what does not come again is lost from here; None in a pause


# A child's job is given on its command line.


class CaptureJob(Struct):
    sources: list[SourceSpec]
    options: InputOptions
    endpoint: str
    capture_id: str
    remote: bool = False
    server_key: str | None = None
    restarts: int = 0


class InferenceJob(Struct):
    endpoint: str
    listen: str | None
    secure: bool
    models: list[str]
    speaking_task: str | None
    speakers: dict[str, str]
    expected: dict[str, bool]  # the local streams that it serves, and whether each is live
    reserved: list[str]  # the names of all local streams
    checkpoints: dict[str, Checkpoint] = msgspec.field(default_factory=dict)


# Requests come from the command line. The first three also go to children, as orders.


class Run(Struct):
    on: bool


class Reload(Struct):
    """A worker only loads the models and baselines, and waits for `Swap`."""

    models: list[str] | None = None


class Finish(Struct):
    within_s: float = 0.0


class Mark(Struct):
    text: str


class Inspect(Struct):
    pass


class Swap(Struct):
    """Only an order: use what `Reload` has loaded, or forget it."""

    on: bool


# Reports come from a child.


class Heartbeat(Struct):
    phase: Phase
    patience_s: float
    positions: dict[str, Position] | None = None  # of each source that has not ended


class MessageBatch(Struct):
    messages: list[Message]
    live: bool
    checkpoint: Checkpoint | None  # after these messages; None if the stream has ended


class Prepared(Struct):
    """The answer to `Reload`."""

    models: list[str]
    error: str | None = None


class Loaded(Struct):
    """The models that are in use, at the start and after a `Swap`."""

    models: list[str]
    at_chance: list[str] = msgspec.field(default_factory=list)  # as in `Overview`


class Warned(Struct):
    text: str


class Failed(Struct):
    error: str
    is_input: bool = True
    is_fatal: bool = False  # to the whole daemon


# The supervisor answers each request with `Failed` or an `Overview`.


class Process(msgspec.Struct):
    name: str
    pid: int | None
    restarts: int


class StreamOverview(Status, kw_only=True, tag="status"):
    restarts: int = 0  # of the processes that serve it


class Overview(Struct, tag="daemon", kw_only=True):
    running: bool = True
    pid: int
    publish: str
    listen: list[str]
    paused: bool
    models: list[str]
    at_chance: list[str]  # the models that did no better than chance in training
    uptime_s: float
    late_predictions: int  # withheld for their age
    unlogged_messages: int  # missing from the message_log, as when the disk is full
    log: str
    streams: list[StreamOverview]
    processes: list[Process]


Order = Run | Reload | Finish | Swap
Request = Run | Reload | Finish | Mark | Inspect
Notice = Heartbeat | MessageBatch | Prepared | Loaded | Warned | Failed

encode = msgspec.msgpack.encode
decode_order = msgspec.msgpack.Decoder(Order).decode
decode_request = msgspec.msgpack.Decoder(Request).decode
decode_notice = msgspec.msgpack.Decoder(Notice).decode
decode_reply = msgspec.msgpack.Decoder(Overview | Failed).decode
