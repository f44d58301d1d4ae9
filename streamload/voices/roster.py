"""Who is expected, and so where merging stops and what each voice is called."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from statistics import median_high

import numpy as np

from streamload.voices.clustering import merges, starts
from streamload.voices.naming import NOBODY, name_cues, names_of
from streamload.voices.odds import Judges, compared, shipped_judges
from streamload.voices.prints import Labels, Means, Prints

APART_AT = 1.2  # the log-odds from which two voices are two people
ALLOWANCE = 2.0  # a voice that is expected needs so many fewer
# Someone else's name is far worse than none, so a name needs these log-odds, unless the count says
# that there are no strangers.
NAMED_AT, NO_STRANGERS = 1.6, -100.0


class Roster:
    """Those `enrolled` and any strangers: `count` people in all, or with none any number."""

    def __init__(
        self,
        count: int | None = None,
        enrolled: Mapping[str, Prints] = {},
        judges: Judges | None = None,
    ) -> None:
        self.count, self.names, self.judges = count, list(enrolled), judges or shipped_judges()
        self._enrolled = Means.of(enrolled.values())

    def cluster(self, prints: Prints) -> Labels:
        """For a whole recording: the count, or else as many voices as all differ."""
        tried = starts(prints, self.count or 1)
        return self.best(prints, tried, APART_AT, np.inf if self.count else ALLOWANCE)

    def best(
        self, prints: Prints, tried: Iterable[Labels], apart_at: float, allowance: float
    ) -> Labels:
        """Merge from each start until all voices differ. The expected ones get an `allowance`.

        The starts vote on the count, and of those that agree the most distinct voices win.
        """
        at_least = (self.count or 1) if allowance == np.inf else 1

        def is_enough(labels: Labels, odds: float) -> bool:
            return labels.max() < (self.count or np.inf) and (
                odds > apart_at or (odds + allowance > apart_at and self.expects(prints, labels))
            )

        found = [
            next(
                (int(labels.max()), odds, labels)
                for labels, odds in merges(prints, start, self.judges.apart, at_least)
                if is_enough(labels, odds)
            )
            for start in tried
        ]
        agreed = median_high(highest for highest, _, _ in found)
        return max(found, key=lambda each: (each[0] == agreed, each[1]))[-1]

    def expects(self, prints: Prints, labels: Labels) -> bool:
        """Whether this many voices were likely. Once someone enrolled speaks, so will another."""
        if self.count or not self.names:
            return bool(labels.max() < (self.count or 1))
        if labels.max() >= max(len(self.names), 2):
            return False
        return bool(self.judges.match(compared(prints.means(labels), self._enrolled)).max() > 0)

    def recognise(self, prints: Prints, labels: Labels, voices: Means) -> Labels:
        """Each piece's place in `names`, or NOBODY."""
        if not self.names:
            return np.full(len(prints), NOBODY)
        cues = name_cues(prints, labels, voices, self._enrolled, self.judges.match)
        least_odds = NO_STRANGERS if self.count == len(self.names) else NAMED_AT
        return names_of(prints, self.judges.name(cues), least_odds)

    def free_ids(self, taken: Iterable[str | None] = ()) -> Iterator[str]:
        """`s1`, `s2` and so on, but for any that is taken or that someone is enrolled as."""
        used = {*taken, *self.names}
        return (name for number in count(1) if (name := f"s{number}") not in used)
