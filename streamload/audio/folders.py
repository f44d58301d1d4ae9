"""Finding the recordings in a folder."""

import os
from itertools import islice
from pathlib import Path

from streamload.errors import InputError

# These are recordings even if they cannot be read, so that a damaged one is reported.
SUFFIXES = frozenset(
    (
        *(".wav", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph"),
        *(".mp3", ".m4a", ".aac", ".ogg", ".oga", ".opus", ".wma", ".amr", ".3gp", ".mka"),
        *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".wmv", ".mpg"),
        *(".rf64", ".bwf", ".wv", ".ape", ".tta", ".spx", ".mp2", ".m4b", ".ac3", ".weba"),
        *(".gsm", ".g722", ".awb", ".3ga", ".3g2", ".mpeg", ".m2ts", ".ogv"),
    )
)
# Tables, notes, pictures and exports are too many to look into.
OTHER_SUFFIXES = frozenset(
    (
        *(".csv", ".tsv", ".xlsx", ".parquet", ".arff", ".json", ".jsonl", ".npy", ".npz"),
        *(".txt", ".md", ".html", ".xml", ".textgrid", ".eaf", ".lab", ".phn", ".wrd"),
        *(".png", ".jpg", ".jpeg", ".svg", ".pdf", ".zip", ".tar", ".gz", ".part"),
    )
)
TRIAL_FRAMES = 10


def recordings_in(folder: Path) -> list[Path]:
    """Every audio or video file under `folder`, in order. Links are followed, once each."""
    found, visited = [], set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        if (real := os.path.realpath(parent)) in visited:
            folders.clear()
            continue
        visited.add(real)
        # macOS leaves a hidden twin of each file on other systems' disks and in archives.
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        found += [Path(parent, name) for name in files if not name.startswith(".")]
    return sorted(path for path in found if _is_recording(path))


def _is_recording(path: Path) -> bool:
    suffix = path.suffix.lower()
    if suffix in SUFFIXES or suffix in OTHER_SUFFIXES or not path.is_file():
        return suffix in SUFFIXES
    from streamload.audio.container import holding_signals
    from streamload.audio.track import open_track

    try:
        with holding_signals(path), open_track(path, 1) as track:
            # FFmpeg takes some other data for MP3 or AMR, but cannot decode it for long.
            return bool(list(islice(track.frames(), TRIAL_FRAMES))) and not track.is_damaged
    except InputError:
        return False
