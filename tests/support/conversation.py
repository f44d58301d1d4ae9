"""Two voices that every checkout has: the demo clip, and the same slowed down to a man's pitch."""

import numpy as np
import soxr

from streamload.frontend.frames import RATE_HZ

TURNS_S = (3.0, 2.5, 2.0, 3.5, 3.0, 2.0)


def two_voices(speech):
    return {"ada": speech, "bo": soxr.resample(speech, RATE_HZ * 0.72, RATE_HZ)}


def conversation(speech, gap_s=0.0):
    """The samples, and each turn's start, end and speaker."""
    voices, parts, turns, now_s = two_voices(speech), [], [], 0.0
    for index, length_s in enumerate(TURNS_S):
        name = list(voices)[index % 2]
        turn, voices[name] = np.split(voices[name], [round(length_s * RATE_HZ)])
        parts += [turn, np.zeros(round(gap_s * RATE_HZ), np.float32)]
        turns.append((now_s, now_s + length_s, name))
        now_s += length_s + gap_s
    return np.concatenate(parts), turns


def share_right(messages, turns, names):
    """Of the time in these messages, how much lies in a turn of the speaker they name."""
    right = sum(
        max(0, min(end_s, each.end_s) - max(start_s, each.start_s))
        for each in messages
        for start_s, end_s, name in turns
        if names.get(each.speaker) == name
    )
    spoken = sum(
        max(0, min(end_s, each.end_s) - max(start_s, each.start_s))
        for each in messages
        for start_s, end_s, _ in turns
    )
    return right / spoken
