"""Enrolment, for Python, the command line and the dashboard."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from os import PathLike

import numpy as np

from streamload import baselines
from streamload.api.audio import Audio, frames_of, own_frames_of
from streamload.errors import InputError, warn
from streamload.frontend.frames import Frames, no_frames
from streamload.pipeline.gate import Gate


def enrol(
    name: str,
    *audio: Audio,
    rate_hz: float | None = None,
    channel: int | None = None,
    track: int | None = None,
    start_s: float | None = None,
    end_s: float | None = None,
    replace: bool = False,
) -> float:
    """Store about 15 s of someone's ordinary speech as the baseline for `speaker=name`.

    `start_s` and `end_s` choose a span of one file, such as the rest before a task.
    Speech that leaks into `channel` from another is left out.
    Return the seconds of speech kept. A baseline is as private as a recording.

    >>> enrol("ada", "ada-reading.wav", "ada-chatting.wav")
    """
    is_one_file = len(audio) == 1 and isinstance(audio[0], str | PathLike)
    if (start_s, end_s) != (None, None) and not is_one_file:
        raise InputError("a start and an end choose a span of one file: give only that file")
    if isinstance(channel, str):
        raise InputError(f"a baseline is one person's: give their channel's number, not {channel}")
    baselines.check_free(name, replace=replace)
    frames = _joined(frames_of(each, rate_hz, channel, track, end_s, start_s) for each in audio)
    if channel and baselines.speech_s(frames) >= baselines.LEAST_S:
        own = frames
        with suppress(InputError):  # channels that come and go in a file cannot be compared
            own = _joined(own_frames_of(x, rate_hz, channel, track, end_s, start_s) for x in audio)
        if baselines.speech_s(own) >= baselines.LEAST_S:
            frames = own
        else:  # as on a recorder's quieter safety track
            warn(
                f"nearly all the speech on channel {channel} is a weaker copy of another "
                f"channel's: check that it is {name}'s"
            )
    return baselines.save(name, frames, replace=replace)


def enrol_frames(name: str, recordings: Iterable[Iterable[Frames]], *, replace: bool) -> float:
    """Each recording comes in chunks, and none is read if the name is refused."""
    baselines.check_free(name, replace=replace)
    return baselines.save(name, _joined(recordings), replace=replace)


def _joined(recordings: Iterable[Iterable[Frames]]) -> Frames:
    return baselines.join(np.concatenate([no_frames(), *_beginning(each)]) for each in recordings)


def _beginning(chunks: Iterable[Frames]) -> Iterator[Frames]:
    """Stop reading a long recording once it has given more speech than a baseline keeps."""
    gate, speech_frames = Gate(), 0
    for frames in chunks:
        yield frames
        speech_frames += sum(stretch.size for stretch in gate.push(frames["speech"]))
        under_way = 0 if gate.opened is None else gate.speech_end - gate.opened
        if speech_frames + under_way > baselines.MOST_FRAMES + baselines.MARGIN_FRAMES:
            return
