"""Enrolled speakers: a few seconds of each one's ordinary speech, stored as frames.

Frames outlive a change of model. Speech can be rebuilt from them, so a baseline is as private as
a recording.
"""

from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from streamload import atomic, paths
from streamload.errors import InputError
from streamload.frontend.frames import FRAME, Frames, no_frames, seconds
from streamload.models.arrays import pack, unpack
from streamload.models.folder import load as load_model
from streamload.names import check_name
from streamload.pipeline.enrolment import Baseline, familiar_share
from streamload.pipeline.gate import LEAD_FRAMES, PAUSE_FRAMES, stretches

FORMAT_VERSION = 1
ENOUGH_S = 15
PATIENCE_S = 60  # for someone to give that much, live
LEAST_S = 5
LEAST_FAMILIAR_SHARE = 0.5
MOST_S = 120  # with its pauses: more adds nothing but start-up time
MOST_FRAMES = round(MOST_S / seconds(1))
MARGIN_FRAMES = 2 * PAUSE_FRAMES  # the silence kept around speech, where room is short


def speech_s(frames: Frames) -> float:
    return seconds(sum(stretch.size for stretch in stretches(frames)))


def join(recordings: Iterable[Frames]) -> Frames:
    """One baseline from several recordings, with a pause between them."""
    parts = [no_frames()]
    for frames in recordings:
        if len(frames):
            pause = frames[[frames["level_db"].argmin()]].repeat(PAUSE_FRAMES + LEAD_FRAMES)
            pause["speech"] = pause["pitch_hz"] = 0
            parts += [frames, pause]
    return _within_limit(np.concatenate(parts[:-1] or parts))


def _within_limit(frames: Frames) -> Frames:
    """Shorten the long silences of a recording that is too long, and then cut it off."""
    if len(frames) <= MOST_FRAMES:
        return frames
    is_near_speech = np.zeros(len(frames), bool)
    for start, stop in stretches(frames):
        is_near_speech[max(0, start - MARGIN_FRAMES) : stop + MARGIN_FRAMES] = True
    return frames[np.flatnonzero(is_near_speech)[:MOST_FRAMES]]


def save(name: str, frames: Frames, *, replace: bool = False) -> float:
    """Store `frames`, from the first speech on. Return the seconds of speech kept."""
    path = check_free(name, replace=replace)
    found = stretches(frames)
    if (found_s := speech_s(frames)) < LEAST_S:
        raise InputError(
            f"only {found_s:.1f} s of speech was heard: a baseline needs {LEAST_S} s, "
            f"and {ENOUGH_S} s is better"
        )
    kept = _within_limit(frames[found[0].start : found[-1].stop])
    if familiar_share(load_model(), kept) < LEAST_FAMILIAR_SHARE:
        raise InputError("most of that is music or noise: enrol from speech, in a quiet place")
    atomic.write(path, pack({"format": FORMAT_VERSION, "frames": kept}), private=True)
    return speech_s(kept)


def check_free(name: str, *, replace: bool) -> Path:
    path = _path(name)
    if path.exists() and not replace:
        raise InputError(f"{name} is already enrolled: use --replace to enrol them again")
    return path


def load(name: str) -> Baseline:
    status = (path := _existing(name)).stat()
    return _read(name, path, (status.st_ino, status.st_size, status.st_mtime_ns))


@lru_cache(maxsize=4)  # reading a baseline can take as long as scoring a clip
def _read(name: str, path: Path, _version: object) -> Baseline:
    try:
        stored = unpack(path.read_bytes())
        if stored["format"] != FORMAT_VERSION:
            raise ValueError(f"its format is {stored['format']}, so upgrade streamload")
        if stored["frames"].dtype != FRAME:
            raise ValueError("it does not hold frames")
    except (ValueError, KeyError, EOFError, BadZipFile) as error:
        raise InputError(f"cannot read the baseline {path}: {error}") from error
    return Baseline(name, stored["frames"])


def names() -> list[str]:
    return sorted(path.stem for path in folder().glob("*.npz"))


def delete(name: str) -> None:
    _existing(name).unlink()


def folder() -> Path:
    baselines = paths.data_dir() / "baselines"
    baselines.mkdir(mode=0o700, exist_ok=True)
    return baselines


def _path(name: str) -> Path:
    return folder() / f"{check_name(name, 'speaker')}.npz"


def _existing(name: str) -> Path:
    if not (path := _path(name)).is_file():
        enrolled = ", ".join(names()) or "nobody"
        raise InputError(f"no baseline for {name} (enrolled: {enrolled}): see 'streamload enrol'")
    return path
