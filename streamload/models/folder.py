"""A model as a folder: found, checked and read; written whole or not at all."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

import msgspec
import numpy as np

from streamload import atomic, paths
from streamload.errors import InputError, warn
from streamload.features.prosody import MEASURES
from streamload.features.window import FEATURES_VERSION, HISTORY_FRAMES, HOP_FRAMES, Window
from streamload.frontend.frames import FRAME
from streamload.models.encoder import Encoder
from streamload.models.ensemble import Ensemble
from streamload.models.model import Model
from streamload.models.score import Score
from streamload.models.scoring import FeatureExtractor, WindowScorer, calibrate
from streamload.models.shipped import SPEC_FILE, find
from streamload.models.spec import FORMAT_VERSION, FrontEnd, ModelSpec

ENCODER_FILE = "encoder.onnx"
CARD_FILE = "CARD.md"
REPORT_FILES = ("report.html", "report.json")
MAX_FILE_BYTES = 500_000_000
UNUSABLE = "cannot use the model in {}"

_encoders: WeakValueDictionary[str, Encoder] = WeakValueDictionary()  # shared, by checksum


class _Format(msgspec.Struct):
    format: int


def load(
    model: str | Path = "emotion", *, speaking_task: str | None = None, prior: str = "everyday"
) -> Model:
    """Open a model folder, or a shipped model by its name."""
    return _chosen(_find_and_open(model), speaking_task, prior)


def load_all(
    models: Iterable[str | Path], *, speaking_task: str | None = None, prior: str = "everyday"
) -> list[Model]:
    """Open models to run side by side on audio. `speaking_task` applies to those that have any."""
    loaded = [_find_and_open(model) for model in models]
    for task, count in Counter(model.task for model in loaded).items():
        if count > 1:
            raise InputError(f"{count} models have the task {task}, but a task has only one topic")
    for model in loaded:
        model.check_scores_audio()
    if speaking_task is not None and not any(model.by_speaking_task for model in loaded):
        raise InputError(f"no model here has speaking tasks, so {speaking_task!r} cannot be chosen")
    return [
        _chosen(model, speaking_task if model.by_speaking_task else None, prior) for model in loaded
    ]


def spec_of(model: str | Path) -> ModelSpec:
    """What a model says of itself, without the cost of loading it."""
    folder = find(model)
    with _complaining(UNUSABLE.format(folder)):
        return _read_spec(folder)


def save(model: Model, folder: Path, card: str, reports: Mapping[str, bytes] | None = None) -> None:
    """Write `model`, replacing any model in `folder` but keeping the user's other files there."""
    check_destination(folder)
    files = model.ensemble.files(_prefix(0))
    for number, ensemble in enumerate(model.by_speaking_task.values(), 1):
        files |= ensemble.files(_prefix(number))
    if model.encoder:
        files[ENCODER_FILE] = model.encoder.onnx
    checksums = {name: _checksum(data) for name, data in sorted(files.items())}
    files[CARD_FILE] = card.encode()
    spec = msgspec.structs.replace(
        model.spec,
        format=FORMAT_VERSION,
        checksums=checksums,
        card_checksum=_checksum(files[CARD_FILE]),
    )
    files[SPEC_FILE] = msgspec.json.format(msgspec.json.encode(spec), indent=1) + b"\n"

    earlier = _read_spec(folder) if (folder / SPEC_FILE).exists() else None
    stale = (*earlier.checksums, *REPORT_FILES) if earlier else ()
    kept = _edited_card(folder, earlier.card_checksum, spec.card_checksum) if earlier else {}
    with atomic.writing_folder(folder, stale) as staging:
        for name, data in {**files, **kept, **(reports or {})}.items():
            (staging / name).write_bytes(data)
        _open(staging, f"the new model cannot be used, so {folder} is unchanged")
    for name in kept:
        message = f"the earlier {CARD_FILE} may hold your own words, so it is kept as {name}"
        warn(message)


def check_destination(folder: Path) -> None:
    """Refuse to write over anything but a model or an empty folder. Hidden files do not count."""
    if folder.is_file() or any(folder.glob("[!.]*")):
        try:
            _read_spec(folder)
        except (OSError, ValueError) as error:
            message = f"{folder} holds something other than a model: choose a new or empty folder"
            raise InputError(message) from error
    paths.check_writable(folder, "model")


def _edited_card(folder: Path, *generated: str | None) -> dict[str, bytes]:
    """The card in `folder` under a name of its own, unless its checksum is one of `generated`."""
    path = folder / CARD_FILE
    if path.is_symlink() or not path.is_file():
        return {}
    card = path.read_bytes()
    checksum = _checksum(card)
    return {} if checksum in generated else {f"CARD-{checksum[:8]}.md": card}


def _checksum(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _find_and_open(model: str | Path) -> Model:
    folder = find(model)
    return _open(folder, UNUSABLE.format(folder))


def _chosen(model: Model, speaking_task: str | None, prior: str) -> Model:
    """The part of the model that is to be used, with a warning if it is useless or outdated."""
    if speaking_task is not None:
        model = model.for_speaking_task(speaking_task)
    if not model.spec.beats_chance:
        message = f"MODEL {model.task} IS NO BETTER THAN CHANCE: {model.spec.at_chance}"
        warn(message)
    spec = model.spec
    if spec.features_version < FEATURES_VERSION and set(spec.measures) <= set(MEASURES):
        message = f"model {model.task} learned from an older version's measures: train it again"
        warn(message)
    return model.with_prior(prior)


def _open(folder: Path, complaint: str) -> Model:
    with _complaining(complaint):
        model = _read(folder)
        _try_out(model)
    return model


@contextmanager
def _complaining(complaint: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # onnxruntime, zipfile and numpy share no narrower base class
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        first_line = cause.strip().partition("\n")[0][:300]
        raise InputError(f"{complaint}: {first_line}") from error


def _prefix(speaking_task_number: int) -> str:
    return f"task{speaking_task_number}." if speaking_task_number else ""


def _read(folder: Path) -> Model:
    spec = _read_spec(folder)
    files = {name: _read_file(folder, name) for name in spec.checksums}
    for name, data in files.items():
        if _checksum(data) != spec.checksums[name]:
            raise ValueError(f"{name} is damaged: it does not match its checksum")
    encoder = None
    if spec.has_encoder:
        checksum = spec.checksums[ENCODER_FILE]
        encoder = _encoders[checksum] = _encoders.get(checksum) or Encoder(files[ENCODER_FILE])
    pooled, *others = (
        Ensemble.from_files(files, _prefix(number), spec)
        for number in range(1 + len(spec.speaking_tasks))
    )
    return Model(spec, encoder, pooled, dict(zip(spec.speaking_tasks, others, strict=True)))


def _read_spec(folder: Path) -> ModelSpec:
    text = _read_file(folder, SPEC_FILE)
    try:
        if (version := msgspec.json.decode(text, type=_Format).format) not in range(
            1, FORMAT_VERSION + 1
        ):
            raise ValueError(f"its format is {version}, not {FORMAT_VERSION}: upgrade streamload")
        spec = msgspec.json.decode(text, type=ModelSpec)
    except msgspec.DecodeError as error:
        raise ValueError(f"{SPEC_FILE} is damaged: {error}") from error
    if spec.front_end != FrontEnd():
        raise ValueError(f"it was trained on other frames: {spec.front_end}")
    return spec


def _read_file(folder: Path, name: str) -> bytes:
    path = (folder / name).resolve()
    if path.parent != folder.resolve():
        raise ValueError(f"{name} leads outside the folder")
    if not path.is_file():
        raise ValueError(f"{name} is missing")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise ValueError(f"{name} is larger than {MAX_FILE_BYTES:,} bytes")
    return path.read_bytes()


def _try_out(model: Model) -> None:
    """Score something with each ensemble, so that ill-fitting parts fail now, not mid-stream."""
    window = Window(0, HOP_FRAMES, np.ones(HISTORY_FRAMES + HOP_FRAMES, FRAME))
    for variant in (model, *map(model.for_speaking_task, model.by_speaking_task)):
        if model.spec.needs_audio:
            references = None, calibrate(variant, [window])
            scores = [
                WindowScorer(variant, FeatureExtractor(), x).score(window) for x in references
            ]
        else:
            row = np.zeros((1, len(model.spec.measures)), np.float32)
            scores = variant.score_rows(row) + variant.score_rows(row, baseline=row)
        for score in scores:
            _check_score(variant, score)


def _check_score(model: Model, score: Score) -> None:
    by_label = [score.logits]
    if head := model.head(is_relative=score.is_relative):
        by_label += [head.decision.thresholds, head.decision.resting_logits]
        by_label += [head.prior.log_odds, head.prior.thresholds] if head.prior else []
    if {x.shape for x in by_label} != {(len(model.labels),)} or not np.isfinite(score.logits).all():
        raise ValueError("its parts do not give one probability for each label")
    if score.values.shape != (len(model.spec.values),) or not np.isfinite(score.values).all():
        raise ValueError("its parts do not give one number for each value")
