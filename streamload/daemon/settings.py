"""What the daemon is told to do: flags, over one TOML file, over the defaults."""

import difflib
import tomllib
from pathlib import Path
from typing import Annotated, Any, get_args

import msgspec

from streamload.audio import sources
from streamload.audio.sources import InputOptions, SampleType, SourceSpec
from streamload.errors import InputError
from streamload.models.shipped import SHIPPED, SPEC_FILE
from streamload.names import check_name
from streamload.paths import config_dir
from streamload.transport import endpoints

MAX_WORKERS = 256
MAX_STREAMS = 500  # for each worker, which is several times what a core can serve
MAX_SETTINGS_BYTES = 1_000_000
EVERY_STREAM = ""
_LISTS = ("source", "model", "speaker")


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


def default_file() -> Path:
    return config_dir() / "settings.toml"


def load(file: Path | None = None, **flags: Any) -> Settings:
    """Flags that are None were not given."""
    if file is None and default_file().exists():
        file = default_file()
    stored = _read(file) if file else {}
    return from_flags(**stored | {key: value for key, value in flags.items() if value is not None})


def from_flags(**flags: Any) -> Settings:
    return _checked({key: value for key, value in flags.items() if value is not None}, "--")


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
