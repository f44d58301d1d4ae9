"""Enrolment, for Python, the command line and the dashboard."""

from collections.abc import Iterable

import numpy as np

from streamload import baselines
from streamload.api.audio import Audio, frames_of
from streamload.frontend.frames import Frames, no_frames


def enrol(
    name: str,
    *audio: Audio,
    rate_hz: float | None = None,
    channel: int | None = None,
    track: int | None = None,
    replace: bool = False,
) -> float:
    """Store about 15 s of someone's ordinary speech as the baseline for `speaker=name`.

    Return the seconds of speech kept. A baseline is as private as a recording.

    >>> enrol("ada", "ada-reading.wav", "ada-chatting.wav")
    """
    recordings = (frames_of(each, rate_hz, channel, track) for each in audio)
    return enrol_frames(name, recordings, replace=replace)


def enrol_frames(name: str, recordings: Iterable[Iterable[Frames]], *, replace: bool) -> float:
    """Each recording comes in chunks, and none is read if the name is refused."""
    baselines.check_free(name, replace=replace)
    whole = (np.concatenate([no_frames(), *chunks]) for chunks in recordings)
    return baselines.save(name, baselines.join(whole), replace=replace)
