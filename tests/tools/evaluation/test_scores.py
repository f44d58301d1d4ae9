import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import recall_score

from streamload.corpora import Row
from streamload_tools.evaluation.scores import Tally
from streamload_tools.evaluation.slices import by_columns
from streamload_tools.evaluation.trial import Answer, LiveAnswers, RowPrediction
from streamload_tools.metrics import Bootstrap, interval, uar

SILENT = Answer("no_speech", None, None)


def answer(label, *probabilities):
    by_label = dict(zip("abcz", probabilities, strict=True))
    return Answer("ok" if label else "uncertain", label, by_label, {"svm": by_label})


def prediction(truth, said, speaker="1", columns=None, **rest):
    return RowPrediction(
        Row("x", None, truth, speaker, "study", columns=columns or {}), "", said, **rest
    )


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(-1, 3)), min_size=1))
def test_uar_agrees_with_scikit_learn(pairs):
    truth, predicted = map(np.array, zip(*pairs, strict=True))
    expected = recall_score(truth, predicted, labels=np.unique(truth), average="macro")
    assert uar(truth, predicted) == pytest.approx(expected)
    samples = Bootstrap(np.arange(len(truth)) % 3).uar(truth == predicted, truth)
    assert samples[0] == pytest.approx(expected)


def test_intervals_come_from_speakers_not_clips():
    hits = np.repeat([1, 0] * 5, 100)
    by_speaker = interval(Bootstrap(np.arange(1000) // 100).mean(hits))
    by_clip = interval(Bootstrap(np.arange(1000)).mean(hits))
    assert by_speaker == pytest.approx((0.2, 0.8))
    assert by_clip == pytest.approx((0.47, 0.53), abs=0.01)
    assert interval(Bootstrap(["me"] * 1000).mean(hits)) is None


def test_the_choice_is_forced_among_shared_labels_and_silence_is_wrong():
    predictions = [
        prediction("A", answer("z", 0.3, 0.1, 0, 0.6)),  # right once `z` is set aside
        prediction("A", answer(None, 0.45, 0.35, 0.2, 0)),  # uncertain, but right
        prediction("A", SILENT),
        prediction("B", answer("a", 0.75, 0.2, 0.05, 0)),
        prediction("C", answer("c", 0, 0.05, 0.95, 0)),
    ]
    scores = Tally(predictions, "abc").scores()
    assert scores.uar == scores.members["svm"] == pytest.approx((2 / 3 + 0 + 1) / 3)
    assert (scores.accuracy, scores.top2, scores.coverage) == pytest.approx((0.6, 0.8, 0.6))
    assert scores.covered_accuracy == pytest.approx(1 / 3)
    assert scores.ece == pytest.approx((abs(0.75 * 2 - 1) + 0.55 + 0.05) / 4)
    assert scores.confusion == [[2, 0, 0, 1], [1, 0, 0, 0], [0, 0, 1, 0]]
    assert (scores.clip_shares.no_speech, scores.window_uar) == (0.2, None)


def test_live_windows_are_scored_and_changes_counted_within_utterances():
    a, b = answer("a", 0.9, 0.1, 0, 0), answer("b", 0.1, 0.9, 0, 0)
    unsure = answer(None, 0.6, 0.4, 0, 0)
    predictions = [
        prediction("a", a, live=LiveAnswers([[a, a, unsure], [b]], 8, True)),
        prediction("b", b, live=LiveAnswers([[b, b]], 2, True)),
        prediction("b", SILENT, live=LiveAnswers([[]], 2, False)),
    ]
    scores = Tally(predictions, "ab").scores()
    assert scores.window_uar == pytest.approx((3 / 4 + 1) / 2)
    assert (scores.label_changes, scores.ever_labelled) == pytest.approx((1 / 3, 2 / 3))
    assert (scores.window_shares.labels["b"], scores.hops_without_prediction) == (0.5, 0.5)


def test_a_variant_is_compared_on_the_same_clips():
    a, b = answer("a", 1, 0, 0, 0), answer("b", 0, 1, 0, 0)
    predictions = [
        prediction(truth, said, who, variants={"unenrolled": prediction(truth, a, who)})
        for who in "123"
        for truth, said in (("a", a), ("b", b))
    ]
    variant = Tally(predictions, "ab").variant("unenrolled")
    assert (variant.uar, variant.uar_difference) == (0.5, -0.5)
    assert variant.intervals["uar_difference"] == (-0.5, -0.5)


def test_many_ages_are_cut_into_ranges_but_speakers_are_not():
    predictions = [
        prediction("a", answer("a", 1, 0, 0, 0), str(n), {"age": str(n), "speaker": str(n)})
        for n in range(1, 21)
    ]
    by = by_columns(Tally(predictions, "ab"), ["age", "speaker"])
    assert list(by["age"]) == ["1 to 5", "6 to 10", "11 to 15", "16 to 20"]
    assert list(by["speaker"]) == [str(n) for n in range(1, 21)]


def test_the_interval_of_a_small_calibration_error_holds_it():
    confidence = np.tile(np.repeat([0.35, 0.55, 0.75, 0.95], 20), 24)
    hits = np.tile(np.arange(20), 4 * 24) < np.round(20 * confidence)
    speakers = np.random.default_rng(0).integers(24, size=len(hits))
    samples = Bootstrap(speakers).ece(confidence, hits)
    low, high = interval(samples)
    assert low <= samples[0] < 1e-9 < high < 0.03
