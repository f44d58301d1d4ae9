from streamload_tools.benchmarks.soak import MOST_DRIFT_S, soak


def test_a_short_soak_loses_no_utterance_and_does_not_drift():
    outcome = soak(minutes=4)
    assert (outcome.utterances, outcome.visitors, outcome.restarts) == (4, 4, 0)
    assert outcome.drift_s <= MOST_DRIFT_S
