"""From predictions to figures. Every score is a forced choice among the shared labels."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

import msgspec
import numpy as np
from numpy.typing import NDArray

from streamload.corpora import Dataset
from streamload.corpora.spelling import label_key
from streamload_tools.evaluation.results import Bin, Scores, Shares, Variant, record
from streamload_tools.evaluation.trial import Answer, Probabilities, RowPrediction
from streamload_tools.evaluation.value_scores import value_scores
from streamload_tools.metrics import Bootstrap, confidence_bins, interval


class Tally:
    """Scores predictions. `labels` are the choices, in the model's spelling; empty if unknown.

    `rated` names the values for which the rows have ratings.
    """

    def __init__(
        self,
        predictions: Sequence[RowPrediction],
        labels: Sequence[str],
        resting: str | None = None,
        rated: Sequence[str] = (),
    ) -> None:
        self.resting, self.rated = resting, rated
        self.predictions, self.labels = predictions, list(labels)
        self.dataset = Dataset([prediction.row for prediction in predictions])
        self._answers = [prediction.answer for prediction in predictions]
        self._lives = [prediction.live for prediction in predictions if prediction.live]
        self._bootstrap = Bootstrap(self.dataset.groups)

    def of(self, predictions: Sequence[RowPrediction]) -> "Tally":
        return Tally(predictions, self.labels, self.resting, self.rated)

    def scores(self) -> Scores:
        figures = {"coverage": self._bootstrap.mean(self._is_covered)} if self._has_labels else {}
        figures |= self._against_truth() if self.labels else {}
        figures |= self._against_rest() if self.resting else {}
        figures |= self._live_figures() if self._lives else {}
        scores = Scores(clips=len(self.predictions), clip_shares=self._shares(self._answers))
        for name, samples in figures.items():
            record(scores, name, samples)
        scores.values = value_scores(self.predictions, self.rated, self.dataset.groups)
        if self._lives:
            scores.window_shares = self._shares([w for live in self._lives for w in live.windows])
        if self.labels:
            self._add_members(scores)
            scores.labels, scores.calibration = self.labels, self._calibration()
            scores.confusion = self._confusion(self.labels)
            if others := [label for label in self._offered if label not in self.labels]:
                scores.other_labels = others
                scores.open_confusion = self._confusion([*self.labels, *others])
        return scores

    def variant(self, name: str) -> Variant | None:
        """Rows that lack the variant keep their main prediction, so both cover the same clips."""
        if not any(name in prediction.variants for prediction in self.predictions):
            return None
        other = self.of([each.variants.get(name, each) for each in self.predictions])
        variant = Variant(**msgspec.structs.asdict(other.scores()))
        if self.labels:
            difference = self._bootstrap.uar(other._hits * 1 - self._hits, self._truth)
            record(variant, "uar_difference", difference)
        return variant

    @cached_property
    def _offered(self) -> list[str]:
        """All the models' labels."""
        return list(dict.fromkeys(x for each in self._answers for x in each.probabilities or ()))

    @cached_property
    def _has_labels(self) -> bool:
        return bool(self._offered) or not any(answer.values for answer in self._answers)

    @cached_property
    def _truth(self) -> NDArray[np.intp]:
        numbers = {label_key(label): number for number, label in enumerate(self.labels)}
        return np.array([numbers[label_key(row.label or "")] for row in self.dataset.rows])

    @cached_property
    def _probabilities(self) -> NDArray:
        return _matrix([answer.probabilities for answer in self._answers], self.labels)

    @cached_property
    def _hits(self) -> NDArray[np.bool_]:
        return _choices(self._probabilities) == self._truth

    @cached_property
    def _is_covered(self) -> NDArray[np.bool_]:
        return np.array([answer.label is not None for answer in self._answers])

    def _confusion(self, choices: Sequence[str]) -> list[list[int]]:
        chosen = _choices(_matrix([answer.probabilities for answer in self._answers], choices))
        confusion = np.zeros((len(self.labels), len(choices) + 1), int)
        np.add.at(confusion, (self._truth, chosen), 1)
        return confusion.tolist()

    def _against_truth(self) -> dict[str, NDArray]:
        bootstrap, truth = self._bootstrap, self._truth
        best_two = np.argsort(-self._probabilities, axis=1, kind="stable")[:, :2]
        confidence = self._probabilities.max(axis=1)
        in_top_two = (best_two == truth[:, None]).any(axis=1) & ~np.isnan(confidence)
        named = np.array([answer.label for answer in self._answers], object)
        is_named_right = named == np.array(self.labels, object)[truth]
        return {
            "uar": bootstrap.uar(self._hits, truth),
            "accuracy": bootstrap.mean(self._hits),
            "top2": bootstrap.mean(in_top_two),
            "covered_accuracy": bootstrap.mean(is_named_right, self._is_covered),
            "ece": bootstrap.ece(confidence, self._hits),
        }

    def _against_rest(self) -> dict[str, NDArray]:
        """Any label but the resting one counts as an emotion, a level of load too."""
        mean, calm = self._bootstrap.mean, {None, self.resting}
        named = np.array([answer.label for answer in self._answers], object)
        truth = np.array(self.labels, object)[self._truth] if self.labels else self.resting
        at_rest = np.broadcast_to(truth == self.resting, named.shape)
        is_emotion = np.array([label not in calm for label in named])
        figures = {"false_emotions": mean(is_emotion & at_rest, at_rest)}
        if self.labels:
            is_found = is_emotion & (named == truth)
            figures["found_emotions"] = mean(is_found, ~at_rest)
            figures["emotion_precision"] = mean(is_found, is_emotion)
        if self._lives:
            windows = [live.windows for live in self._lives]
            false = [sum(w.label not in calm for w in own) for own in windows]
            figures["window_false_emotions"] = mean(at_rest * false, at_rest * [*map(len, windows)])
        return figures

    def _live_figures(self) -> dict[str, NDArray]:
        mean, lives = self._bootstrap.mean, self._lives
        windows = [live.windows for live in lives]
        counts, hops = np.array([len(own) for own in windows]), np.array([x.hops for x in lives])
        steps = [[pair for said in live.utterances for pair in pairwise(said)] for live in lives]
        changes = [sum(before.label != after.label for before, after in own) for own in steps]
        labelled = [x.has_labelled_utterance or any(w.label for w in x.windows) for x in lives]
        figures = {"hops_without_prediction": mean(hops - counts, hops)}
        if self._has_labels:
            figures["label_changes"] = mean(np.array(changes), np.array([*map(len, steps)]))
            figures["ever_labelled"] = mean(self._is_covered | labelled)
        if self.labels:
            chosen = [
                _choices(_matrix([w.probabilities for w in own], self.labels)) for own in windows
            ]
            hits = [np.sum(own == truth) for own, truth in zip(chosen, self._truth, strict=True)]
            figures["window_uar"] = self._bootstrap.uar(np.array(hits), self._truth, counts)
        return figures

    def _add_members(self, scores: Scores) -> None:
        members = [answer.members or {} for answer in self._answers]
        for name in dict.fromkeys(name for own in members for name in own):
            chosen = _choices(_matrix([own.get(name) for own in members], self.labels))
            samples = self._bootstrap.uar(chosen == self._truth, self._truth)
            scores.members[name] = float(samples[0])
            if spread := interval(samples):
                scores.member_intervals[name] = spread

    def _calibration(self) -> list[Bin]:
        confidence = self._probabilities.max(axis=1)
        confidence, hits = confidence[~np.isnan(confidence)], self._hits[~np.isnan(confidence)]
        bins = confidence_bins(confidence)
        return [
            Bin(int(own.sum()), float(confidence[own].mean()), float(hits[own].mean()))
            for own in (bins == number for number in np.unique(bins))
        ]

    def _shares(self, answers: Sequence[Answer]) -> Shares:
        total = max(len(answers), 1)
        named, states = Counter(a.label for a in answers), Counter(a.state for a in answers)
        return Shares(
            len(answers),
            {label: named[label] / total for label in self._offered},
            uncertain=states["uncertain"] / total,
            no_speech=states["no_speech"] / total,
            too_short=states["too_short"] / total,
        )


def _matrix(answers: Sequence[Probabilities | None], labels: Sequence[str]) -> NDArray:
    """(answers, labels), scaled to sum to 1; NaN for a missing answer."""
    rows = [[each.get(x, 0) if each else np.nan for x in labels] for each in answers]
    matrix = np.array(rows, float).reshape(len(answers), len(labels)) + 1e-12
    return matrix / matrix.sum(axis=1, keepdims=True)


def _choices(probabilities: NDArray) -> NDArray[np.intp]:
    """The most probable column, or -1 where there is no answer."""
    return np.where(np.isnan(probabilities[:, 0]), -1, probabilities.argmax(axis=1))
