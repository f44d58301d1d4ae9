"""Who is expected, and so where merging stops and what each voice is called."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import count
from statistics import median_high

import numpy as np

from streamload.voices.clustering import fit, merges, pair_cues, starts
from streamload.voices.naming import NOBODY, name_cues, names_of
from streamload.voices.odds import Judges, compared, shipped_judges
from streamload.voices.prints import Labels, Means, Prints

# The log-odds from which the closest two are two people, among two, three and more voices. The
# more pairs there are, the lower the least of their odds comes out by chance.
APART_AT = (1.0, 0.7, 0.5)
ALLOWANCE = 3.0  # a voice that is expected needs so many fewer
CLOSED_ALLOWANCE = 1.0  # in a file, so that nobody gets the name of someone who never speaks
# Someone else's name is far worse than none, so a name needs these log-odds, unless the count says
# that there are no strangers.
NAMED_AT, NO_STRANGERS = 1.6, -100.0
RIVALRY = 1.5  # the weight of how much better a voice fits a name than the other voices do
MET_AT = 2.0  # the log-odds of a match from which someone enrolled is taken to be there


class Roster:
    """Those `enrolled` and any strangers: `count` people in all, or with none any number."""

    def __init__(
        self,
        count: int | None = None,
        enrolled: Mapping[str, Prints] = {},
        judges: Judges | None = None,
    ) -> None:
        self.count, self.names, self.judges = count, list(enrolled), judges or shipped_judges()
        self.enrolled = Means.of(enrolled.values())
        self.is_closed = count == len(enrolled)  # to strangers

    def cluster(self, prints: Prints) -> Labels:
        """For a whole recording. A count is kept to, unless it is that of the names."""
        allowance = CLOSED_ALLOWANCE if self.is_closed else np.inf if self.count else ALLOWANCE
        return self.best(prints, starts(prints, self.count or 1), allowance)

    def best(self, prints: Prints, tried: Iterable[Labels], allowance: float) -> Labels:
        """Merge from each start until all voices differ. The expected ones get an `allowance`.

        The starts vote on the count, and of those that agree the likeliest wins.
        """
        at_least = (self.count or 1) if allowance == np.inf else 1
        found = [
            next(
                labels
                for labels in merges(prints, start, at_least)
                if self.are_apart(prints, labels, allowance)
            )
            for start in tried
        ]
        agreed = median_high(labels.max() for labels in found)
        return max((each for each in found if each.max() == agreed), key=partial(fit, prints))

    def are_apart(self, prints: Prints, labels: Labels, allowance: float = 0) -> bool:
        """Whether each voice is a person."""
        if not 0 < labels.max() < (self.count or np.inf):
            return not labels.any()
        margin = self.judges.apart(pair_cues(prints, labels)).min() - APART_AT[: labels.max()][-1]
        return bool(margin > 0 or (margin + allowance > 0 and self._expects(prints, labels)))

    def _expects(self, prints: Prints, labels: Labels) -> bool:
        """Whether this many voices were likely.

        Once someone enrolled speaks, a stranger is expected too: one who was taken for part of
        an enrolled voice would get its name.
        """
        if self.count or not self.names:
            return bool(self.count)
        if labels.max() > len(self.names):
            return False
        return bool(self.judges.match(compared(prints.means(labels), self.enrolled)).max() > MET_AT)

    def recognise(
        self, prints: Prints, labels: Labels, voices: Means, named_at: float = NAMED_AT
    ) -> Labels:
        """Each piece's place in `names`, or NOBODY."""
        if not self.names:
            return np.full(len(prints), NOBODY)
        cues = name_cues(prints, labels, voices, self.enrolled, self.judges.match)
        odds = self.judges.name(cues)
        if not self.is_closed:
            return names_of(prints, odds, named_at)
        matches = self.judges.match(compared(voices, self.enrolled))
        leads = matches - matches.mean(axis=0)
        return names_of(prints, odds + RIVALRY * leads[labels], NO_STRANGERS)

    def free_ids(self, taken: Iterable[str | None] = ()) -> Iterator[str]:
        """`s1`, `s2` and so on, but for any that is taken or that someone is enrolled as."""
        used = {*taken, *self.names}
        return (name for number in count(1) if (name := f"s{number}") not in used)
