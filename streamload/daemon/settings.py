"""What the daemon is told to do: flags, over one TOML file, over the defaults."""

import difflib
import tomllib
import warnings
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec

from streamload.audio import sources
from streamload.audio.sources import InputOptions, SampleType, SourceSpec
from streamload.errors import InputError, StreamloadWarning
from streamload.models.shipped import SHIPPED, SPEC_FILE
from streamload.names import check_name
from streamload.paths import config_dir
from streamload.transport import endpoints

MAX_WORKERS = 256
MAX_STREAMS = 500  # for each worker, which is several times what a core can serve
MAX_SETTINGS_BYTES = 1_000_000
EVERY_STREAM = ""
_LISTS = ("source", "model", "speaker")
_HARMLESS = ("wait_for_device", "workers")  # `streamload service` always passes the first


class Settings(InputOptions, kw_only=True):
    """Each field is a flag of `run` and `start`, and a key of the settings file."""

    source: list[str] = msgspec.field(default_factory=list)
    model: Annotated[list[str], msgspec.Meta(min_length=1)] = msgspec.field(
        default_factory=lambda: ["emotion"]
    )
    speaker: list[str] = msgspec.field(default_factory=list)
    speaking_task: str | None = None
    publish: str | None = None
    listen: str | None = None
    secure: bool = False
    workers: Annotated[int, msgspec.Meta(ge=1, le=MAX_WORKERS)] = 1
    log: str | None = None

    def sources(self) -> list[SourceSpec]:
        """A host that listens for other machines opens its own microphone only if asked."""
        if len(self.source) > MAX_STREAMS * self.workers:
            raise InputError(f"too many sources: a worker takes {MAX_STREAMS}, so raise --workers")
        return sources.parse(self.source or ([] if self.listen else ["mic"]))

    def speakers(self) -> dict[str, str]:
        """Stream to enrolled speaker."""
        streams, chosen = [spec.name for spec in self.sources()], {}
        for text in self.speaker:
            stream, _, name = text.rpartition("=")
            if stream != EVERY_STREAM and stream not in streams and not self.listen:
                raise InputError(f"--speaker {text}: the streams are {', '.join(streams)}")
            if stream in chosen:
                raise InputError("a stream holds one speaker: use --speaker STREAM=NAME for each")
            chosen[stream] = check_name(name, "speaker")
        return chosen

    def listening(self) -> list[str]:
        """One port for each worker."""
        listen = self.listen
        return [endpoints.next_port(listen, n) for n in range(self.workers)] if listen else []

    def without_effect(self) -> dict[str, str]:
        """The settings that the others leave nothing to act on, each with the reason."""
        specs, speakers = self.sources(), self.speakers()
        kinds = {spec.kind for spec in specs}
        why: dict[str, str] = {}
        if "stdin" not in kinds:
            of_pipe = ("rate", "channels", "sample_type", "live")
            why |= dict.fromkeys(of_pipe, "it describes standard input, and no source is -")
        if "file" not in kinds:
            why["track"] = "no source is a file"
        if "mic" not in kinds:
            why["wait_for_device"] = "no source is a microphone"
        if not specs:
            why["channel"] = "there is no source here, so give it to `streamload capture`"
        if self.listen:
            return why
        if self.publish in (None, endpoints.local(endpoints.PUBLISH)):
            why["secure"] = "there is no endpoint of --publish or --listen to guard"
        if self.workers > len(specs):
            why["workers"] = f"each source has one worker, so more than {len(specs)} would be idle"
        if EVERY_STREAM in speakers and all(spec.name in speakers for spec in specs):
            why["speaker"] = f"no stream is left for {speakers[EVERY_STREAM]}"
        return why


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


def anchor_model(model: str, folder: Path) -> str:
    """A model's folder as an absolute path. A shipped name stays, as it wins over a folder."""
    if Path(model).name == model and (SHIPPED / model / SPEC_FILE).is_file():
        return model
    path = folder.absolute() / Path(model).expanduser()
    return str(path) if path.is_dir() or Path(model).name != model else model


def _read(file: Path) -> dict[str, Any]:
    try:
        if file.stat().st_size > MAX_SETTINGS_BYTES:
            raise InputError(f"it is larger than {MAX_SETTINGS_BYTES:,} bytes")
        table = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        values = {_known(key): value for key, value in table.items()}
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
        choices = f"; use {', '.join(get_args(SampleType))}" if key == "sample-type" else ""
        raise InputError(f"{origin}{key}: {expected}{choices}") from error


def _anchored(values: dict[str, Any], folder: Path) -> dict[str, Any]:
    """Paths in the file start from its own folder, so it means the same from anywhere."""

    def source(text: str) -> str:
        name, spec = sources.split(text, folder)
        path = f"{name}={spec.target}" if name else str(spec.target)
        return path if spec.kind == "file" else text

    if "source" in values:
        values["source"] = [source(text) for text in values["source"]]
    if "model" in values:
        values["model"] = [anchor_model(model, folder) for model in values["model"]]
    if "log" in values:
        values["log"] = str(folder / Path(values["log"]).expanduser())
    return values
