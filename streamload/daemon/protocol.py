"""What the supervisor says to its children and to the command line. Not a public interface."""

from collections.abc import Collection
from typing import Literal, NamedTuple

import msgspec

from streamload.audio import Channel
from streamload.audio.sources import InputOptions, SourceSpec
from streamload.errors import InputError
from streamload.messages import Message, Status
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule

FRAMES_PER_S = 100  # as in the front end, which the supervisor does not import
PATIENCE_S = 2.0  # a child that is silent for this long is killed
STARTING_S = 30.0
MAX_AGE_S = 1.0  # live audio that is older is dropped unscored
MAX_DELAY_S = 1.5  # and a live prediction that is older is never published
TOGETHER = 16  # the most streams that are sent and scored side by side

EVERY_STREAM = ""  # in a setting by stream: for all that have none of their own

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


class LocalStream(NamedTuple):
    """A stream of this machine, as its worker expects it."""

    capture_id: str
    live: bool


Speakers = dict[str, str | None]  # whose baseline each stream gets


class Scoring(msgspec.Struct, kw_only=True):
    """How every worker scores its streams."""

    models: list[str]
    speaking_task: str | None = None
    prior: str = "everyday"
    episodes: EpisodeRule = DEFAULT_RULE
    speakers: Speakers = msgspec.field(default_factory=dict)
    voices: dict[str, str] = msgspec.field(default_factory=dict)  # by stream too, as typed

    def voices_of(self, stream: str) -> str | None:
        return self.voices.get(stream, self.voices.get(EVERY_STREAM))

    def check_single(self, streams: Collection[str]) -> None:
        """Refuse a speaker for streams that all have several."""
        if streams and all(self.voices_of(stream) is not None for stream in streams):
            raise InputError(
                "with --voices each person has their own baseline: name them there, as in ada,bo"
            )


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
    scoring: Scoring
    expected: dict[str, LocalStream]  # those that it serves
    reserved: list[str]  # the names of all local streams
    checkpoints: dict[str, Checkpoint] = msgspec.field(default_factory=dict)


# Requests come from the command line. The first four also go to children, as orders.


class Run(Struct):
    on: bool


class Finish(Struct):
    within_s: float = 0.0


class Remove(Struct):
    stream: str


class Enrol(Struct):
    """Sent again and again, and answered with `Enrolling`. If it stops coming, nothing is kept."""

    name: str
    stream: str
    replace: bool
    attempt: str  # the same in each repeat


class Reload(Struct):
    models: list[str] | None = None


class Use(Struct):
    speaker: str | None
    stream: str | None  # None for every stream


class Add(Struct):
    """What is None is as the daemon's settings have it."""

    source: bytes  # as a file's name need not be text
    channel: Channel = None
    channels: int | None = None
    track: int | None = None
    speaker: str | None = None


class Mark(Struct):
    text: str


class Inspect(Struct):
    pass


# These are only orders.


class Prepare(Struct):
    """Read the models and the baselines, and wait for `Swap`."""

    scoring: Scoring
    only: list[str] | None = None  # read just these speakers' baselines, and keep the rest


class Swap(Struct):
    """Use what `Prepare` has loaded, or forget it."""

    on: bool


class Expect(Struct):
    """New local streams, by the endpoint of their worker."""

    streams: dict[str, dict[str, LocalStream]]


class DropSource(Struct):
    name: str


# Notices come from a child.


class Heartbeat(Struct):
    phase: Phase
    patience_s: float
    positions: dict[str, Position] | None = None  # of each source that has not ended


class MessageBatch(Struct):
    messages: list[Message]
    max_delay_s: float  # older predictions are withheld
    checkpoint: Checkpoint | None  # after these messages; None if the stream has ended


class Prepared(Struct):
    """The answer to `Prepare`."""

    models: list[str]
    error: str | None = None


class Loaded(Struct):
    """The models that are in use, at the start and after a `Swap`."""

    models: list[str]
    at_chance: list[str] = msgspec.field(default_factory=list)  # as in `Overview`


class Opened(Struct):
    """How many channels of each source become streams."""

    channels: dict[str, int]


class Done(Struct):
    """The answer to `Expect` and to `Remove`."""


class Enrolling(Struct):
    speech_s: float  # so far, or what was kept
    is_saved: bool = False
    error: str | None = None


class Warned(Struct):
    text: str


class Failed(Struct):
    error: str
    is_input: bool = True
    is_fatal: bool = False  # to the whole daemon


# The supervisor answers each request with a `Reply` or `Failed`.


class Added(Struct):
    streams: list[str]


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
    unlogged_messages: int  # missing from the file of --log, as when the disk is full
    log: str  # the daemon's own
    message_log: str | None = None  # the file of --log
    streams: list[StreamOverview]
    processes: list[Process]


Order = Run | Finish | Remove | Enrol | Prepare | Swap | Expect | DropSource
Request = Run | Finish | Remove | Enrol | Reload | Use | Add | Mark | Inspect
Answer = Prepared | Loaded | Done | Enrolling  # of a worker
Reply = Overview | Added | Enrolling
Notice = Heartbeat | list[MessageBatch] | Opened | Answer | Warned | Failed

encode = msgspec.msgpack.encode
decode_order = msgspec.msgpack.Decoder(Order).decode
decode_request = msgspec.msgpack.Decoder(Request).decode
decode_notice = msgspec.msgpack.Decoder(Notice).decode
decode_reply = msgspec.msgpack.Decoder(Reply | Failed).decode
