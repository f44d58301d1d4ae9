"""The sources of live streams: how they are written, and what each one can do. No heavy imports."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, Protocol

import msgspec

from streamload.audio import EACH, MAX_CHANNELS, Channel
from streamload.errors import InputError
from streamload.names import as_name, channel_names, check_name, distinct_names

if TYPE_CHECKING:
    from streamload.audio.chunk import AudioChunk

SampleType = Literal["int16", "int32", "float32", "uint8"]
SAMPLE_BYTES: dict[SampleType, int] = {"int16": 2, "int32": 4, "float32": 4, "uint8": 1}
Channels = Annotated[int, msgspec.Meta(ge=1, le=MAX_CHANNELS)]


class AudioSource(Protocol):
    """Sound that is read as it comes. `stop` holds it, and `start` goes on."""

    live: bool  # whether it is better lost than late
    rate_hz: int | None

    def start(self) -> str | None:
        """Return why there is no sound, if there is none."""

    def stop(self) -> None: ...

    def read(self, wanted: int) -> "AudioChunk":
        """Wait for about `wanted` samples, but never for a whole second."""


class SourceSpec(msgspec.Struct):
    """One `[NAME=]SOURCE`, understood."""

    name: str
    kind: Literal["mic", "file", "stdin"]
    target: str | None = None  # a device's name or a path
    channel: Channel = None
    channels: int = 1  # that become streams; a file's are known once it is open
    first_frame: int = 0
    sent_frames: int = 0  # how far earlier processes got
    sent_time: float = 0.0  # and when the last of those frames was captured

    @property
    def streams(self) -> list[str]:
        return channel_names(self.name, self.channels) if self.channel == EACH else [self.name]


class InputOptions(msgspec.Struct, kw_only=True):
    track: Annotated[int, msgspec.Meta(ge=1)] | None = None  # of a file
    wait_for_device: bool = False
    rate: int = 16_000  # this and the rest describe standard input
    channels: Channels = 1  # and how many of a microphone's `each` takes, if more than two
    sample_type: SampleType = "int16"
    live: bool = False

    def is_live(self, spec: SourceSpec) -> bool:
        return spec.kind == "mic" or (spec.kind == "stdin" and self.live)


def split(text: str, folder: Path = Path()) -> tuple[str | None, SourceSpec]:
    """The name, if `text` gives one, and the source under its own default name."""
    name, equals, source = text.partition("=")
    if not equals or text.startswith("mic:") or (folder / text).exists():
        name, source = "", text
    given = check_name(name, "stream") if source != text else None
    if not source:
        raise InputError(f"{text!r} names no source: give mic, mic:DEVICE, a file or -")
    if source == "-":
        return given, SourceSpec("stdin", "stdin")
    if source == "mic" or source.startswith("mic:"):
        return given, SourceSpec("mic", "mic", source.removeprefix("mic")[1:] or None)
    path = folder / Path(source).expanduser()
    return given, SourceSpec(as_name(path.stem), "file", str(path))


def parse(texts: list[str], in_use: Iterable[str] = ()) -> list[SourceSpec]:
    """Streams that would share a default name are numbered: take, take-2, take-3."""
    found = [split(text) for text in texts]
    taken = Counter(given for given, _ in found if given) + Counter(set(in_use))
    if repeated := [name for name, count in taken.items() if count > 1]:
        raise InputError(f"two sources are called {repeated[0]}: give each its own name")
    if sum(spec.kind == "stdin" for _, spec in found) > 1:
        raise InputError("only one source can be standard input")
    stems = [
        Path(str(spec.target)).stem if spec.kind == "file" else spec.name
        for given, spec in found
        if not given
    ]
    names = iter(distinct_names(stems, taken))
    for given, spec in found:
        spec.name = given or next(names)
    return [spec for _, spec in found]


def open_source(spec: SourceSpec, options: InputOptions) -> AudioSource:
    """Only the libraries of this kind of source are loaded: FFmpeg alone is tens of megabytes.

    It notes in `spec` how many channels a file has.
    """
    if spec.kind == "mic":
        from streamload.audio.microphone import MicrophoneSource

        return MicrophoneSource(
            spec.target, channel=spec.channel, channels=spec.channels, wait=options.wait_for_device
        )
    if spec.kind == "file":
        from streamload.audio.playback import FileSource
        from streamload.frontend.frames import seconds

        file = FileSource(
            Path(str(spec.target)),
            channel=spec.channel,
            track=options.track,
            start_s=seconds(spec.first_frame),
            replay_s=seconds(max(0, spec.sent_frames - spec.first_frame)),
        )
        spec.channels = max(spec.channels, file.channels)
        return file
    from streamload.audio.pcm import PcmSource

    return PcmSource(
        0,
        rate_hz=options.rate,
        channels=options.channels,
        sample_type=options.sample_type,
        channel=spec.channel,
        live=options.live,
    )
