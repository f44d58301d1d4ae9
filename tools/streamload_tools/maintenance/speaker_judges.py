"""Fit the judges that count voices and name them, on speakers whom the voice prints never saw.

python -m streamload_tools.maintenance.speaker_judges $STREAMLOAD_CORPORA

A judge's cues depend on the judges before it, so they are fitted one after another.
"""

import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from streamload.frontend.frames import Floats
from streamload.progress import track
from streamload.voices.beam import Beam
from streamload.voices.clustering import all_pairs, merges, pair_cues, starts
from streamload.voices.live import STEP_PIECES, LiveVoices
from streamload.voices.naming import name_cues
from streamload.voices.odds import JUDGES_FILE, Judge, Judges, compared
from streamload.voices.prints import PROJECTION_FILE, Labels, Means, Prints
from streamload.voices.roster import Roster
from streamload_tools.extraction.augment import Rng
from streamload_tools.maintenance.speaker_trials import Trial, calls, trials

TRIALS = {"crema-d": 128, "bangla": 32, "emodb": 48, "librispeech": 64, "speechocean": 48}
ROSTERS = ([0], [1], [0, 1])  # who of a trial's people is enrolled
SURPLUS_VOICES = 3  # clusterings with more than this beyond the true count decide nothing
NEWCOMER_PIECES = 8  # someone who has said less is still a newcomer
LIVE_PIECES = 120  # of each trial; names are hardest to give early on
HIDDEN, ITERATIONS, MOST_EXAMPLES = 16, 150, 20_000
# The examples are many but their speakers few. With less, a judge fails on a corpus left out.
PENALTY, NAME_PENALTY = 4e-3, 1e-3


class Examples(NamedTuple):
    cues: Floats
    answers: NDArray[np.bool]
    weights: Floats


def fitted(batches: Iterable[Examples], rng: Rng, penalty: float = PENALTY) -> Judge:
    everything = [np.concatenate(column) for column in zip(*batches, strict=True)]
    chosen = rng.permutation(len(everything[0]))[:MOST_EXAMPLES]
    cues, answers, weights = (column[chosen] for column in everything)
    lowest, highest = np.percentile(cues, [0.2, 99.8], axis=0)
    mean, spread = cues.mean(axis=0), cues.std(axis=0)
    network = MLPClassifier(
        HIDDEN,
        "tanh",
        solver="lbfgs",
        alpha=penalty * len(cues),
        max_iter=ITERATIONS,
        random_state=0,
    )
    network.fit((cues.clip(lowest, highest) - mean) / spread, answers, weights / weights.mean())
    (inner, outer), (biases, bias) = network.coefs_, network.intercepts_
    inner = inner / spread[:, None]
    parts = lowest, highest, inner, biases - mean @ inner, outer[:, 0], bias
    return Judge(*(part.astype(np.float32) for part in parts))


def pairs_met(trial: Trial, rng: Rng) -> Iterator[Examples]:
    """The voices that clustering compares in a file and early in a stream, and a beam's."""
    early = np.exp(rng.uniform(np.log(12), np.log(len(trial.truth)), 2)).astype(int)
    for heard in (trial, *(trial[:size] for size in early)):
        for labels in merges(heard.prints, next(starts(heard.prints))):
            if 0 < labels.max() < len(set(heard.truth)) + SURPLUS_VOICES:
                yield _pairs(heard, labels)
    for heard in (trial[:size] for size in early):
        voices = len(set(heard.truth[:-NEWCOMER_PIECES])) + 1
        if (labels := Beam(heard.prints, heard.truth[:0], voices).labels).any():
            yield _pairs(heard, labels)


def _pairs(trial: Trial, labels: Labels) -> Examples:
    """A voice is the person who has most of it."""
    people = np.array([np.bincount(trial.truth[labels == n]).argmax() for n in np.unique(labels)])
    pairs = all_pairs(labels)
    weights = np.full(pairs.shape[1], 1 / labels.max(), np.float32)
    return Examples(pair_cues(trial.prints, labels), np.not_equal(*people[pairs]), weights)


def matches_met(trial: Trial, rng: Rng) -> Iterator[Examples]:
    """Stretches of one person's speech, short and long, against both enrolments."""

    def stretch(prints: Prints, least: int) -> Prints:
        size = round(np.exp(rng.uniform(np.log(min(least, len(prints))), np.log(len(prints)))))
        return prints[rng.integers(len(prints) - size + 1) :][:size]

    enrolled = Means.of([stretch(each, 24) for each in trial.enrolments])
    for person in np.unique(trial.truth):
        own = trial.prints[trial.truth == person]
        cues = compared(Means.of([stretch(own, 2) for _ in range(16)]), enrolled)
        yield _named(cues, np.full(len(cues), person), [0, 1], np.ones(len(cues), np.float32))


def names_met(trial: Trial, judges: Judges) -> Iterator[Examples]:
    """Every piece of a file, and the newest pieces of each step of a stream."""

    def met(prints: Prints, labels: Labels, voices: Means, newest: int) -> Iterator[Examples]:
        truth = trial.truth[np.searchsorted(trial.prints.places, prints.places[-newest:])]
        for people in ROSTERS:
            enrolled = Means.of([trial.enrolments[person] for person in people])
            cues = name_cues(prints, labels, voices, enrolled, judges.match)
            yield _named(cues[-newest:], truth, people, prints.weights[-newest:])

    roster = Roster(judges=judges)
    labels = roster.cluster(trial.prints)
    for cues, answers, weights in met(
        trial.prints, labels, trial.prints.means(labels), len(labels)
    ):
        yield Examples(cues[::3], answers[::3], weights[::3])
    live = LiveVoices(roster)
    for at in range(0, min(len(labels), LIVE_PIECES), STEP_PIECES):
        live.add(trial.prints[at : at + STEP_PIECES])
        if at % (3 * STEP_PIECES) == 0:
            yield from met(*live.newest(), live.means, 2 * STEP_PIECES)


def _named(cues: Floats, truth: Labels, people: Sequence[int], weights: Floats) -> Examples:
    """From (rows, people, cues)."""
    answers = (truth[:, None] == people).ravel()
    return Examples(cues.reshape(len(answers), -1), answers, weights.repeat(len(people)))


def fit_apart(everything: Sequence[Trial], rng: Rng) -> Judge:
    each = track(everything, "merges", len(everything))
    return fitted(chain.from_iterable(pairs_met(trial, rng) for trial in each), rng)


def fit_naming(made: Sequence[Trial], apart: Judge, rng: Rng) -> Judges:
    match = fitted(chain.from_iterable(matches_met(trial, rng) for trial in made), rng)
    so_far, each = Judges(apart, match, name=match), track(made, "names", len(made))
    name = fitted(
        chain.from_iterable(names_met(trial, so_far) for trial in each), rng, NAME_PENALTY
    )
    return so_far._replace(name=name)


def main(corpora: Path) -> None:
    """It takes about two minutes on one core."""
    with np.load(PROJECTION_FILE) as projection:
        if projection["everyone"]:
            raise SystemExit("the prints know these speakers: learn them without --everyone first")
    warnings.simplefilter("ignore", ConvergenceWarning)  # stopping early keeps the judges smooth
    rng = np.random.default_rng(0)
    made = [trial for corpus, count in TRIALS.items() for trial in trials(corpora, corpus, count)]
    judges = fit_naming(made, fit_apart([*made, *calls(corpora)], rng), rng)
    arrays = {
        f"{name}.{part}": array
        for name, judge in judges._asdict().items()
        for part, array in vars(judge).items()
    }
    np.savez(JUDGES_FILE, **arrays)


if __name__ == "__main__":
    typer.run(main)
