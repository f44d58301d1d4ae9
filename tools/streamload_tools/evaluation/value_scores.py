"""From a model's values to figures: their mean, and how well they agree with ratings."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamload.corpora.spelling import heading_key
from streamload_tools.evaluation.results import ValueScores, record
from streamload_tools.evaluation.trial import RowPrediction
from streamload_tools.metrics import Bootstrap
from streamload_tools.ratings import ratings_of

MOST_POINTS = 1000


def value_scores(
    predictions: Sequence[RowPrediction], rated: Sequence[str], groups: NDArray[np.str_]
) -> dict[str, ValueScores]:
    """Clips without an answer are left out. `rated` are the values that the rows have too."""
    is_answered = np.array([each.answer.values is not None for each in predictions])
    answered = [each for each in predictions if each.answer.values]
    if not answered:
        return {}
    bootstrap, keys, found = Bootstrap(groups[is_answered]), set(map(heading_key, rated)), {}
    for name in answered[0].answer.values or ():
        said = np.array([(each.answer.values or {})[name] for each in answered])
        figures, scores = {"mean": bootstrap.mean(said)}, ValueScores(clips=len(answered))
        if windows := [each.live.windows for each in answered if each.live]:
            sums = [sum(w.values[name] for w in own if w.values) for own in windows]
            figures["window_mean"] = bootstrap.mean(np.array(sums), np.array([*map(len, windows)]))
        if heading_key(name) in keys:
            truth = ratings_of((each.row for each in answered), [name])[:, 0]
            figures["ccc"], figures["r"] = bootstrap.agreement(truth, said)
            figures["rmse"] = np.sqrt(bootstrap.mean(np.square(said - truth)))
            figures["mae"] = bootstrap.mean(np.abs(said - truth))
            shown = np.random.default_rng(0).permutation(len(said))[:MOST_POINTS]
            scores.points = list(zip(truth[shown].tolist(), said[shown].tolist(), strict=True))
        for figure, samples in figures.items():
            record(scores, figure, samples)
        found[name] = scores
    return found
