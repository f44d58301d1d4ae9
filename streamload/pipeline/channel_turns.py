"""Turns on a person's own channel, whose frames show where another channel has speech."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from streamload.features.pauses import spoken
from streamload.features.window import Window
from streamload.frontend.frames import OTHERS_SPEECH, Floats, Frames
from streamload.pipeline.frame_buffer import FrameBuffer
from streamload.pipeline.gate import CONFIRM_FRAMES, LEAD_FRAMES, OPEN_AT, PAUSE_FRAMES
from streamload.pipeline.turns import Turn, spoken_parts

OWN, OTHERS = "own", "others"


def follows_others_turn(windows: Sequence[Window], buffer: FrameBuffer) -> bool:
    """Whether someone else spoke between the last two windows, which reach into that silence."""
    if len(windows) < 2 or windows[-1].start < windows[-2].stop:
        return False
    between = buffer.window(windows[-2].stop - PAUSE_FRAMES, windows[-1].start + LEAD_FRAMES)
    return _is_others_turn(between.frames["speech"])


def channel_talk(speech: Floats) -> list[Turn]:
    """The person's own talk, and that of the others in its silences, in order."""
    parts = spoken_parts(Turn(0, len(speech), OWN), speech >= OPEN_AT)
    talk = [part for part in parts if part.stop - part.start >= CONFIRM_FRAMES]
    is_others = speech == OTHERS_SPEECH
    for start, stop in _around(talk, len(speech)):
        if _is_others_turn(speech[start:stop]):
            talk += spoken_parts(Turn(start, stop, OTHERS), is_others, math.inf)
    return sorted(talk)


def own_turns(frames: Frames) -> list[Frames]:
    """The person's turns without the silence around them, or all of it if nobody else spoke."""
    others = [turn for turn in channel_talk(frames["speech"]) if turn.speaker == OTHERS]
    if not others:
        return [frames]
    is_spoken = spoken(frames)
    return [
        frames[part.start : part.stop]
        for start, stop in _around(others, len(frames))
        for part in spoken_parts(Turn(start, stop, OWN), is_spoken, math.inf)
    ]


def _is_others_turn(speech: Floats) -> bool:
    """A brief "mm-hm" leaves a silence a pause."""
    return bool(np.count_nonzero(speech == OTHERS_SPEECH) >= PAUSE_FRAMES)


def _around(turns: list[Turn], size: int) -> list[tuple[int, int]]:
    """The start and the stop of all that lies around these turns."""
    bounds = [0, *(edge for turn in turns for edge in turn[:2]), size]
    return list(pairwise(bounds))[::2]
