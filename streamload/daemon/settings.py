"""What the daemon is told to do: flags, over one TOML file, over the defaults."""

import difflib
import os
import tomllib
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec.structs import replace

from streamload.audio import EACH, Channel, parse_channel, sources
from streamload.audio.sources import InputOptions, SampleType, SourceSpec
from streamload.daemon.protocol import EVERY_STREAM, Add, Scoring
from streamload.errors import InputError, StreamloadWarning
from streamload.models.shipped import is_shipped
from streamload.names import check_name
from streamload.paths import config_dir
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule
from streamload.transport import endpoints

MAX_WORKERS = 256
MAX_STREAMS = 500  # for each worker, which is more than a core can serve
MAX_SETTINGS_BYTES = 1_000_000
_LISTS = ("source", "channel", "model", "speaker", "voices")
_COUNTS = ("channel", "voices")  # which may be a bare number
_HARMLESS = ("wait_for_device", "workers")  # `streamload service` always passes the first

Prior = Literal["everyday", "even"]
_CHOICES = {"sample-type": get_args(SampleType), "prior": get_args(Prior)}


class Settings(InputOptions, kw_only=True):
    """Each field is a flag of `run` and `start`, and a key of the settings file."""

    source: list[str] = msgspec.field(default_factory=list)
    channel: list[str] = msgspec.field(default_factory=list)
    model: Annotated[list[str], msgspec.Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: ["emotion"]
    )
    speaker: list[str] = msgspec.field(default_factory=list)
    voices: list[str] = msgspec.field(default_factory=list)
    speaking_task: str | None = None
    prior: Prior = "everyday"
    episode_arousal: float = DEFAULT_RULE.arousal
    episode_hold: float = DEFAULT_RULE.hold_s
    episode_release: float = DEFAULT_RULE.release_s
    publish: str | None = None
    listen: str | None = None
    secure: bool = False
    workers: Annotated[int, msgspec.Meta(ge=1, le=MAX_WORKERS)] = 1
    log: str | None = None

    def sources(self, in_use: Iterable[str] = ()) -> list[SourceSpec]:
        """A host that listens for other machines opens its own microphone only if asked."""
        if len(self.source) > MAX_STREAMS * self.workers:
            raise InputError(f"too many sources: a worker takes {MAX_STREAMS}, so raise --workers")
        specs = sources.parse(self.source or ([] if self.listen else ["mic"]), in_use)
        chosen = self.channel_choices()
        if unknown := chosen.keys() - {EVERY_STREAM, *(spec.name for spec in specs)}:
            names = ", ".join(spec.name for spec in specs) or "none"
            raise InputError(f"--channel: no source is called {min(unknown)}; they are {names}")
        for spec in specs:
            spec.channel = chosen.get(spec.name, chosen.get(EVERY_STREAM))
            if spec.channel == EACH and spec.kind != "file":
                if spec.kind == "stdin" and self.channels == 1:
                    raise InputError("--channel each needs --channels, to say how many - carries")
                spec.channels = max(2, self.channels)
        return specs

    def channel_choices(self) -> dict[str, Channel]:
        return {key: parse_channel(text) for key, text in _by_name("channel", self.channel).items()}

    def speakers(self) -> dict[str, str]:
        """Stream to enrolled speaker."""
        specs, chosen = self.sources(), _by_name("speaker", self.speaker)
        if not any(spec.kind == "file" and spec.channel == EACH for spec in specs):
            self.check_streams([stream for spec in specs for stream in spec.streams])
        return {stream: check_name(name, "speaker") for stream, name in chosen.items()}

    def check_streams(self, streams: list[str]) -> None:
        """Refuse a setting for any other. A file's channels are known only once it is open."""
        for flag, texts in {"speaker": self.speaker, "voices": self.voices}.items():
            for stream, value in _by_name(flag, texts).items():
                if stream != EVERY_STREAM and stream not in streams and not self.listen:
                    known = ", ".join(streams)
                    raise InputError(f"--{flag} {stream}={value}: the streams are {known}")

    def for_added(self, request: Add) -> "Settings":
        """The settings of a source that joins later. What is set for every source holds for it."""
        channel = request.channel or self.channel_choices().get(EVERY_STREAM)
        return replace(
            self,
            source=[os.fsdecode(request.source)],
            channel=[str(channel)] if channel else [],
            channels=request.channels or 1,
            track=request.track or self.track,
        )

    def scoring(self) -> Scoring:
        scoring = Scoring(
            models=self.model,
            speaking_task=self.speaking_task,
            prior=self.prior,
            episodes=EpisodeRule(
                arousal=self.episode_arousal,
                hold_s=self.episode_hold,
                release_s=self.episode_release,
            ),
            speakers=dict(self.speakers()),
            voices=_by_name("voices", self.voices),
        )
        for stream in scoring.speakers:
            scoring.check_single([stream])
        return scoring

    def listening(self) -> list[str]:
        """One port for each worker."""
        listen = self.listen
        return [endpoints.next_port(listen, n) for n in range(self.workers)] if listen else []

    def without_effect(self) -> dict[str, str]:
        """The settings that the others leave nothing to act on, each with the reason."""
        specs, scoring = self.sources(), self.scoring()
        kinds = {spec.kind for spec in specs}
        why: dict[str, str] = {}
        if "stdin" not in kinds:
            of_pipe = ("rate", "channels", "sample_type", "live")
            why |= dict.fromkeys(of_pipe, "it describes standard input, and no source is -")
        if any(spec.kind == "mic" and spec.channel == EACH for spec in specs):
            why.pop("channels", None)
        if "file" not in kinds:
            why["track"] = "no source is a file"
        if "mic" not in kinds:
            why["wait_for_device"] = "no source is a microphone"
        if not specs:
            why["channel"] = "there is no source here, so give it to `streamload capture`"
        elif len(self.channel) > len(specs):
            why["channel"] = "every source has its own, and none is left for the one without a name"
        if self.listen:
            return why
        if self.publish in (None, endpoints.local(endpoints.PUBLISH)):
            why["secure"] = "there is no endpoint of --publish or --listen to guard"
        if self.workers > len(specs):
            why["workers"] = f"each source has one worker, so more than {len(specs)} would be idle"
        named = scoring.speakers | scoring.voices
        if all(spec.channel != EACH and spec.name in named for spec in specs):
            for key, chosen in (("speaker", scoring.speakers), ("voices", scoring.voices)):
                if value := chosen.get(EVERY_STREAM):
                    why[key] = f"no stream is left for {value}"
        return why


def _by_name(flag: str, texts: list[str]) -> dict[str, str]:
    """Each `[NAME=]VALUE`. The one without a name is for every other stream or source."""
    chosen: dict[str, str] = {}
    for text in texts:
        name, _, value = text.rpartition("=")
        if name in chosen and flag == "voices":  # a list of names
            value = f"{chosen[name]},{value}"
        elif name in chosen:
            whose = "SOURCE" if flag == "channel" else "STREAM"
            raise InputError(
                f"a {whose.lower()} holds one {flag}: use --{flag} {whose}={value} for each"
            )
        chosen[name] = value
    return chosen


def default_file() -> Path:
    return config_dir() / "settings.toml"


def load(file: Path | None = None, **flags: Any) -> Settings:
    """Flags that are None were not given."""
    if file is None and default_file().exists():
        file = default_file()
    stored = _read(file) if file else {}
    return _combined(stored, flags)


def from_flags(**flags: Any) -> Settings:
    return _combined({}, flags)


def _combined(stored: dict[str, Any], flags: dict[str, Any]) -> Settings:
    """A flag without effect is refused. A key only gets a warning: its file may serve many runs."""
    given = {key: value for key, value in flags.items() if value is not None}
    settings, defaults = _checked(stored | given, "--"), Settings()
    for key, why in settings.without_effect().items():
        name = f"--{key.replace('_', '-')}" if key in given else f"the setting {key}"
        if given.get(key, False) is not False and key not in _HARMLESS:
            raise InputError(f"{name} would have no effect: {why}")
        if getattr(settings, key) != getattr(defaults, key):
            warnings.warn(f"{name} has no effect: {why}", StreamloadWarning, stacklevel=1)
    return settings


def anchor_source(text: str, folder: Path) -> str:
    """A `[NAME=]SOURCE` whose file, if it is one, has an absolute path."""
    name, spec = sources.split(text, folder.absolute())
    path = f"{name}={spec.target}" if name else str(spec.target)
    return path if spec.kind == "file" else text


def anchor_model(model: str, folder: Path) -> str:
    """A model's folder as an absolute path. The name of a shipped model stays."""
    if is_shipped(model, folder):
        return model
    path = folder.absolute() / Path(model).expanduser()
    return str(path) if path.is_dir() or Path(model).name != model else model


def _read(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > MAX_SETTINGS_BYTES:
            raise InputError(f"it is larger than {MAX_SETTINGS_BYTES:,} bytes")
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        values = {_known(key): value for key, value in table.items()}
        values |= {key: str(values[key]) for key in _COUNTS if type(values.get(key)) is int}
        values |= {key: [values[key]] for key in _LISTS if isinstance(values.get(key), str)}
        _checked(values, "key ")
        return _anchored(values, file.absolute().parent)
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", error)
        raise InputError(f"cannot use the settings in {file}: {cause}") from error


def _known(key: str) -> str:
    fields, field = Settings.__struct_fields__, key.replace("-", "_")
    if field in fields:
        return field
    near = difflib.get_close_matches(field.lower(), fields, 1)
    advice = f"did you mean {near[0]!r}?" if near else f"the keys are {', '.join(sorted(fields))}"
    raise InputError(f"unknown key {key!r}: {advice}")


def _checked(values: dict[str, Any], origin: str) -> Settings:
    try:
        return msgspec.convert(values, Settings)
    except msgspec.ValidationError as error:
        expected, _, key = str(error).partition(" - at `$.")
        key = key.strip("`").replace("_", "-")
        choices = f"; use {', '.join(_CHOICES[key])}" if key in _CHOICES else ""
        raise InputError(f"{origin}{key}: {expected}{choices}") from error


def _anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths in the file start from its own folder, so it means the same from anywhere."""
    if "source" in values:
        values["source"] = [anchor_source(text, folder) for text in values["source"]]
    if "model" in values:
        values["model"] = [anchor_model(model, folder) for model in values["model"]]
    if "log" in values:
        values["log"] = str(folder / Path(values["log"]).expanduser())
    return values
