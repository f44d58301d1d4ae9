"""Who is expected, and so where merging stops and what each voice is called."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import count

import numpy as np
from numpy.typing import NDArray

from streamload.frontend.frames import Floats, Frames
from streamload.voices.clustering import likeliest, log_likelihoods, merges, odds_of_two
from streamload.voices.prints import IDENTITY, VOICE, Labels, Prints, unit, voice_prints

# Cosines between a voice and an enrolment. One made in the same place is compared in full. One made
# elsewhere can only be compared by identity, less a share of what any two voices there would gain.
HERE_AT, ELSEWHERE_AT, PLACE_SHARE = 0.75, 0.3, 0.55
SURELY_HERE = 0.08  # once any voice matches in full by this margin, identity alone is not enough
SECOND_MARGIN = 0.05  # for a voice whose name fits another better: that person in another mood
NOISE_PIECES = 3.0  # in a mean of this many pieces, half the power is noise
# Two voices are likelier two people where their likenesses to someone enrolled differ by more.
USUAL_DIFFERENCE, DIFFERENCE_ODDS = 0.1, 15.0
# Choosing between names: the weights of the enrolment and, once both have spoken, of the recording.
ENROLMENT_EVIDENCE, RECORDING_EVIDENCE = 2.0, 0.7
HEARD_PIECES = 10


class Roster:
    """A `count` of people, those `enrolled` and any strangers, or with neither any number."""

    def __init__(self, count: int | None = None, enrolled: Mapping[str, Frames] = {}) -> None:
        self.count, self.names = count, list(enrolled)
        prints = map(voice_prints, enrolled.values())
        self._enrolled = np.array([each.weights @ each.rows for each in prints])

    def cluster(self, prints: Prints, least_odds: float | None = None) -> Labels:
        """As many voices as all differ by `least_odds`. By default, the count if there is one."""
        exact = self.count if least_odds is None else None
        for labels in merges(prints, exact or 1):
            voices = labels.max() + 1
            if self.count and voices > self.count:
                continue
            pairs = np.array(np.triu_indices(voices, 1))
            if exact or (self.odds(prints, labels, pairs) > (least_odds or 0)).all():
                break
        return labels

    def odds(self, prints: Prints, labels: Labels, pairs: NDArray[np.intp]) -> Floats:
        """For (2, pairs) of labels, the log-odds that they are two people."""
        odds = odds_of_two(prints, labels, pairs)
        if self.names:
            first, second = self._likeness(prints, labels)[pairs]
            differences = np.abs(first - second).max(axis=1)
            odds += DIFFERENCE_ODDS * np.maximum(0, differences - USUAL_DIFFERENCE)
        return odds

    def are_enrolled(self, prints: Prints, labels: Labels) -> NDArray[np.bool]:
        """Which voices match someone. The others are strangers."""
        if not self.names:
            return np.zeros(labels.max() + 1, bool)
        likeness = self._likeness(prints, labels)
        is_best = likeness == likeness.max(axis=0)
        return (likeness - np.where(is_best, 0, SECOND_MARGIN)).max(axis=1) > 0

    def closest(self, prints: Prints, earlier: Prints, their_names: Labels) -> Labels:
        """Which enrolled person each piece is most like, given who the `earlier` ones were."""
        fits = prints.rows[:, IDENTITY] @ unit(self._enrolled[:, IDENTITY]).T
        scores = ENROLMENT_EVIDENCE * prints.weights[:, None] * fits
        heard, labels = np.unique(their_names, return_inverse=True)
        if len(heard) > 1:
            means, totals = earlier.means(labels)
            own = log_likelihoods(prints, means)
            trust = totals / (totals + HEARD_PIECES)
            scores[:, heard] += RECORDING_EVIDENCE * trust.min() * (own - own.max(axis=1)[:, None])
        return likeliest(prints, scores)

    def free_ids(self, taken: Iterable[str | None] = ()) -> Iterator[str]:
        """`s1`, `s2` and so on, but for any that is taken or that someone is enrolled as."""
        used = {*taken, *self.names}
        return (name for number in count(1) if (name := f"s{number}") not in used)

    def _likeness(self, prints: Prints, labels: Labels) -> Floats:
        """(voices, names), above 0 for a match. It allows for the noise of little speech."""
        means, totals = prints.means(labels)
        gains = np.sqrt(1 + NOISE_PIECES / np.maximum(totals, NOISE_PIECES))[:, None]
        identity, voice = (
            gains * unit(means[:, part]) @ unit(self._enrolled[:, part]).T
            for part in (IDENTITY, VOICE)
        )
        here, elsewhere = voice - HERE_AT, identity - PLACE_SHARE * voice - ELSEWHERE_AT
        return here if here.max() > SURELY_HERE else np.maximum(here, elsewhere)
