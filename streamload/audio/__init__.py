"""Sound in: files, microphones and raw PCM, as mono samples or with each channel apart."""

from typing import Final, Literal

from streamload.errors import InputError

MAX_CHANNELS = 64
EACH: Final = "each"

Channel = int | Literal["each"] | None
"""One channel, counting from 1; each of them, as (samples, channels); or all, mixed."""


def parse_channel(text: str | None) -> Channel:
    """What a user typed after --channel."""
    if text is None:
        return None
    if text.strip().lower() == EACH:
        return EACH
    if not text.strip().isdecimal() or len(text) > 9 or not 1 <= int(text) <= MAX_CHANNELS:
        raise InputError(f"--channel takes 1 to {MAX_CHANNELS}, or each, not {text[:40]!r}")
    return int(text)
