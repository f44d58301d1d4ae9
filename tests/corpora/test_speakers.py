from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from streamload.corpora import Dataset, KnownSpeakers, Row
from streamload_tools.evaluation.enrolment import enrolled
from streamload_tools.evaluation.folds import without_speaker_means
from streamload_tools.evaluation.trial import Trial

LISTED = ["emodb/03", "bangla/08", "librispeech/61", "day1/ann", "day1/07", "calls/take.wav"]


def row_of(speaker_id, name="take.wav", label=None):
    corpus, _, speaker = speaker_id.partition("/")
    return Row(name, Path("/", corpus, name), label, speaker or None, corpus)


@pytest.mark.parametrize("speaker_id", ["emodb/03", "emodb/3", "day2/Ann", "day1/7", "calls"])
def test_a_listed_voice_is_known(speaker_id):
    assert row_of(speaker_id) in KnownSpeakers(LISTED)


@pytest.mark.parametrize(
    "speaker_id", ["mine/03", "mine/003", "mine/08", "mine/61", "mine/007", "ravdess/07", "mine"]
)
def test_a_like_number_in_another_corpus_is_someone_else(speaker_id):
    assert row_of(speaker_id) not in KnownSpeakers(LISTED)


def test_one_person_in_two_folders_is_split_by_session():
    rows = [row_of(f"{day}/ann", label, label) for day in ("day1", "day2") for label in "xy"]
    dataset = Dataset(rows)
    assert (dataset.grouping, len(set(dataset.groups))) == ("session", 2)


def test_a_person_has_one_mean():
    rows = list(map(row_of, ["day1/ann", "day2/ann", "day1/bo"]))
    table = Dataset(rows, (), ("f",), np.array([[1], [3], [9]], np.float32))
    assert without_speaker_means(table).features.ravel().tolist() == [-1, 1, 0]


def test_a_person_enrolled_on_one_day_is_scored_on_the_next():
    rows = [row_of("day1/ann", label="Neutral"), row_of("day2/ann", label="anger")]
    model = SimpleNamespace(spec=SimpleNamespace(resting_label="neutral"))
    dataset = Dataset(rows)
    (trial,) = enrolled([Trial(model, dataset)], dataset, 1, rated=())
    assert (trial.test.rows, trial.baselines[rows[1].person].rows) == (rows[1:], rows[:1])
