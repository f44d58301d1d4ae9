"""Finding the recordings in a folder."""

import os
from pathlib import Path

SUFFIXES = frozenset(
    (
        *(".wav", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".au", ".caf", ".sph"),
        *(".mp3", ".m4a", ".aac", ".ogg", ".oga", ".opus", ".wma", ".amr", ".3gp", ".mka"),
        *(".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".flv", ".wmv", ".mpg"),
    )
)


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
    return sorted(path for path in found if path.suffix.lower() in SUFFIXES)
