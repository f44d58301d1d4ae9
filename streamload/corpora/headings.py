"""The headings that have a meaning, as `heading_key` spells them."""

import re
from typing import NamedTuple

# Of each list, the first that a sheet has counts.
FILE = (
    *("file", "path", "filename", "file_name", "filepath", "file_path"),
    *("audio", "audio_file", "audio_path", "audio_filepath", "wav", "wav_file", "wav_path"),
)
SPEAKER = tuple(
    f"{who}{suffix}"
    for who in ("speaker", "spk", "participant", "subject", "actor", "talker", "person")
    for suffix in ("", "_id", "id", "_name", "_no", "_number")
)
NAME = (*FILE, "file_id", "name", "clip", "recording", "utterance")
KNOWN = frozenset((*NAME, *SPEAKER, "start", "end"))

TIMES = ("start", "end", "duration")
TIME_WORDS = {
    "start": "start|begin|beg|onset",
    "end": "end|stop|finish",
    "duration": "duration|dur",
    "offset": "offset",  # the end after an onset, but the start before a duration
}
PRAAT = {"tmin": "start", "xmin": "start", "tmax": "end", "xmax": "end"}
UNITS_S = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ssmsec", "hhmmssms", "hhmmss", "mmss"), 1.0),  # ELAN's forms, and clocks
    **dict.fromkeys(("ms", "msec", "msecs", "millis", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
}
_TIME = re.compile(
    "(?:segment|seg|utterance|utt|clip|turn|interval|time|t)?(?:{roles})(?:time|timestamp)?"
    "(?:(?:in)?(?P<unit>{units}))?".format(
        roles="|".join(f"(?P<{role}>{words})" for role, words in TIME_WORDS.items()),
        units="|".join(UNITS_S),
    )
)


class Time(NamedTuple):
    role: str  # a key of `TIME_WORDS`
    unit_s: float | None  # None if the heading names no unit


def time_heading(key: str) -> Time | None:
    """What a heading such as `begin_time_msec`, `starttime` or `tmax` says of a segment."""
    if key in PRAAT:
        return Time(PRAAT[key], 1.0)
    found = _TIME.fullmatch(key.replace("_", ""))
    if not found:
        return None
    return Time(next(role for role in TIME_WORDS if found[role]), UNITS_S.get(found["unit"]))
