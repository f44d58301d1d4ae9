"""The daemon's own diagnostic log, which rotates. It holds no audio and no predictions."""

import logging
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from streamload.paths import log_dir
from streamload.text import tell

MAX_BYTES = 1_000_000
OLD_FILES = 3

log = logging.getLogger("streamload.daemon")
log.addHandler(logging.NullHandler())


def log_file(name: str = "daemon") -> Path:
    return log_dir() / f"{name}.log"


def open_log(name: str = "daemon") -> None:
    handler = RotatingFileHandler(
        log_file(name), "a", MAX_BYTES, OLD_FILES, "utf-8", delay=True, errors="replace"
    )
    handler.setFormatter(logging.Formatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers = [handler]
    log.setLevel(logging.INFO)
    logging.raiseExceptions = False  # a full disk costs the diagnostic log and nothing else


def warn(text: str) -> None:
    """For the diagnostic log, and for the user if one is watching."""
    log.warning(text)
    with suppress(OSError):
        tell(f"warning: {text}")
