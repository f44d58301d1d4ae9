"""A first look at one file of results: its markers, its sessions, and who speaks in it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from streamload.corpora.headings import SPEAKER
from streamload.corpora.spelling import value_key
from streamload.study.conditions import Cells, Periods
from streamload.study.records import Brief

# As `--voices` and other diarisers number them. Such a voice is someone else in each recording.
ANONYMOUS = re.compile(r"s[1-9]\d?|(?i:speaker|spk)[ _]?\d+")


class Outline:
    def __init__(self, briefs: Iterable[Brief], name: str) -> None:
        self._name, self._enrolled = name, set[str | None]()
        self._voices = defaultdict[str | None, set[tuple[str, str | None]]](set)  # by recording
        runs: dict[tuple[float, str], str] = {}  # by marker; each stream may carry a copy
        running, stops = set[str](), list[float]()
        for each in briefs:
            if each.type == "marker":
                runs[each.time, each.text] = each.run
                continue
            self._enrolled.add(each.baseline)
            self._voices[each.file].add((each.stream, each.speaker))
            (running.discard if each.state == "ended" else running.add)(each.stream)
            stops += [] if running else [each.time]
        markers = sorted(runs, key=lambda marker: marker[0])
        # With every stream removed a daemon lives on, and its markers keep their run.
        spans = [(a[0], b[0]) for a, b in pairwise(markers) if runs[a] == runs[b]]
        stops = stops if running else stops[:-1]
        self.periods = Periods(markers, [x for x in stops if not any(a < x < b for a, b in spans)])
        self._has_streams = len({voice[0] for own in self._voices.values() for voice in own}) > 1

    def is_anonymous(self, speaker: str, own: Cells) -> bool:
        """Whether it only numbers a voice. People may call their participants `s1` too."""
        is_numbered = bool(ANONYMOUS.fullmatch(speaker)) and speaker not in self._enrolled
        return is_numbered and not _is_given(speaker, own)

    def recording(self, stream: str, own: Cells) -> str:
        log = "" if "file" in own else self._name
        return "/".join(filter(None, [log, stream if self._has_streams or not log else ""]))

    def participant(self, stream: str, speaker: str, own: Cells) -> str:
        """Whom the user's `own` cells name or, failing that, whose recording or log it is."""
        if named := next(filter(None, map(own.get, ("participant", *SPEAKER))), None):
            parts = [named, self._among_several(stream, speaker, own)]
        elif speaker and not self.is_anonymous(speaker, own):
            parts = [speaker]
        else:
            parts = [self.recording(stream, own), speaker]
        return "/".join(filter(None, parts))

    def _among_several(self, stream: str, speaker: str, own: Cells) -> str:
        """Which voice it is, where one name covers several, such as the two of an interview."""
        if speaker and _is_given(speaker, own):
            return ""
        voices = self._voices.get(own["file"], self._voices[None]) if "file" in own else set()
        if speaker:
            return speaker if self.is_anonymous(speaker, own) or len(voices) > 1 else ""
        is_channel = len({voice[0] for voice in voices}) > 1
        return f"channel {stream.rpartition('-')[2]}" if is_channel else ""


def _is_given(speaker: str, own: Cells) -> bool:
    """Whether the user's cells name this speaker. `session=s1` beside a participant does not."""
    naming = [own[key] for key in SPEAKER if own.get(key)] or own.values()
    return value_key(speaker) in map(value_key, naming)
