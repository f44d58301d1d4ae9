from collections import defaultdict
from dataclasses import replace

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings, strategies

from streamload.errors import StreamloadWarning
from streamload.frontend.analyser import analyse
from streamload.messages import Prediction, Utterance
from streamload.models.folder import load
from streamload.models.scoring import FeatureExtractor, piece_spans
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.live_windows import live_windows
from streamload.pipeline.recording import classify, timeline
from streamload.pipeline.stream import Stream
from streamload.steps import interleave
from support.chunking import chunked, cuts


@pytest.fixture(scope="module")
def model():
    return load()


@pytest.fixture(scope="module")
def frames(speech):
    return analyse(speech)


def scores(messages):
    scored = [m for m in messages if isinstance(m, Prediction | Utterance)]
    assert scored
    return np.array([[m.start_s, m.end_s, *m.probabilities.values()] for m in scored])


def test_speech_gives_predictions_then_an_utterance(model, frames):
    messages = list(timeline([frames], [model], name="demo", time=1000.0))
    predictions = [message for message in messages if isinstance(message, Prediction)]
    assert len(predictions) > 15
    assert isinstance(messages[-1], Utterance)
    for message in predictions:
        assert message.topic == "prediction/emotion/demo/"
        assert message.time == pytest.approx(1000 + message.end_s)
        assert sum(message.probabilities.values()) == pytest.approx(1, abs=1e-3)
        best = max(message.probabilities, key=message.probabilities.get)
        assert message.label == (best if message.state == "ok" else None)
        assert len(message.selected_features) == 3
        assert len(message.members) == 11
    by_topic = defaultdict(list)
    for message in messages:
        by_topic[message.topic].append(message.seq)
    assert all(seqs == list(range(len(seqs))) for seqs in by_topic.values())


def test_streams_that_take_their_steps_together_give_what_each_gives_alone(model, frames):
    sounds, together = [frames[:500], frames[300:700], frames[650:]], {}

    def pushing(number):
        together[number] = yield from Stream("s", [model]).pushing(sounds[number], 0)

    assert list(interleave([pushing(number) for number in range(len(sounds))]))
    for number, sound in enumerate(sounds):
        alone = Stream("s", [model]).push(sound, 0)
        np.testing.assert_array_equal(scores(together[number]), scores(alone))


@settings(max_examples=5)
@given(cuts)
def test_any_chunking_gives_the_same_messages(model, frames, fractions):
    whole = timeline([frames[:600]], [model], name="a")
    parts = timeline(chunked(frames[:600], fractions), [model], name="a")
    np.testing.assert_allclose(scores(parts), scores(whole), atol=1e-4)


def test_streams_do_not_affect_each_other(model, frames):
    one, other, together = Stream("a", [model]), Stream("b", [model]), []
    for start in range(0, 600, 50):
        together += one.push(frames[start : start + 50], 0)
        other.push(frames[start + 600 : start + 650], 0)
    alone = Stream("a", [model]).push(frames[:600], 0)
    np.testing.assert_array_equal(scores(together), scores(alone))


def test_nothing_before_a_gap_counts_after_it(model, frames):
    stream = Stream("a", [model])
    stream.push(frames[600:900], 0)
    assert [type(message) for message in stream.skip_to(1000)] == [Utterance]
    fresh = Stream("a", [model], first_frame=1000)
    after = stream.push(frames[:400], 0)
    np.testing.assert_array_equal(scores(after), scores(fresh.push(frames[:400], 0)))
    assert after[0].seq > 0


def test_the_gain_hardly_matters(model, speech):
    loud, quiet = (
        classify([analyse(speech * np.float32(gain))], [model], name="a")[0].probabilities
        for gain in (1, 0.1)
    )
    assert quiet == pytest.approx(loud, abs=0.03)


def test_silence_and_a_syllable_get_no_label(model, speech):
    silence = np.zeros(32000, np.float32)
    assert list(timeline([analyse(silence)], [model], name="a")) == []
    syllable = analyse(speech)[:100]
    syllable["speech"] = np.arange(100) < 25
    for frames, state in ((analyse(silence), "no_speech"), (syllable, "too_short")):
        (result,) = classify([frames], [model], name="a")
        assert (result.state, result.label, result.probabilities) == (state, None, None)


@pytest.mark.parametrize("hz", [150, 220, 440])
@pytest.mark.parametrize("level", [0.002, 0.05, 0.8])
def test_beeps_get_no_label(model, hz, level):
    time_s = np.arange(96000) / 16000
    beeps = level * np.sin(2 * np.pi * hz * time_s) * (time_s % 2 > 1.2)
    messages = timeline([analyse(beeps.astype(np.float32))], [model], name="a")
    assert not any(getattr(message, "label", None) for message in messages)


def test_a_baseline_moves_its_own_voice_toward_rest(model, frames):
    plain, enrolled = (
        np.log(list(result.probabilities.values()))
        for baseline in (None, Baseline("ada", frames))
        for result in classify([frames], [model], name="a", baseline=baseline)
    )
    rest = model.ensemble.labels.decision.resting_logits
    assert np.std(enrolled - rest) < 0.9 * np.std(plain - rest)


def test_a_baseline_never_drifts(model, frames):
    stream = Stream("a", [model], baseline=Baseline("ada", frames[700:]))
    rounds = []
    for _ in range(12):
        rounds.append(scores(stream.push(frames[:300], 0))[:, 2:])
    np.testing.assert_allclose(rounds[-1], rounds[4], atol=1e-3)


def test_a_baseline_too_short_for_a_long_window_is_not_ignored_silently(model, frames, recwarn):
    slow = replace(model, spec=msgspec.structs.replace(model.spec, window_s=12))
    Stream("a", [slow], baseline=Baseline("ada", frames))
    assert not recwarn
    with pytest.warns(StreamloadWarning, match="no effect on model emotion.*needs 6 s"):
        Stream("a", [slow], baseline=Baseline("ada", frames[:550]))


def test_a_swap_at_any_moment_loses_no_utterance(model, frames):
    def utterances(swap_at):
        stream = Stream("a", [model])
        messages = stream.push(frames[:swap_at], 0)
        stream.swap([model])
        messages += stream.push(frames[swap_at:600], 0) + stream.flush()
        return scores([message for message in messages if isinstance(message, Utterance)])

    undisturbed = utterances(0)
    for swap_at in range(150, 600, 50):
        np.testing.assert_allclose(utterances(swap_at), undisturbed, atol=1e-4)


def test_a_swap_to_a_longer_window_keeps_the_frames_for_it(model, frames):
    slow = replace(model, spec=msgspec.structs.replace(model.spec, window_s=30.0))
    talk = np.tile(frames, 5)[:4500]
    talk["speech"] = 1

    def last_prediction(first_model):
        stream = Stream("a", [first_model])
        stream.push(talk[:500], 0)
        stream.swap([slow])
        messages = [m for hop in talk[500:].reshape(-1, 50) for m in stream.push(hop, 0)]
        return scores([message for message in messages if isinstance(message, Prediction)])[-1]

    swapped = last_prediction(model)
    assert tuple(swapped[:2]) == (15, 45)
    np.testing.assert_array_equal(swapped, last_prediction(slow))


def test_pieces_are_encoded_once_each_and_pooled_as_in_a_file(model, frames, monkeypatch):
    encoder, sizes = model.encoder, []
    monkeypatch.setattr(encoder, "piece_frames", 100)
    embed = encoder.embed
    monkeypatch.setattr(encoder, "embed", lambda piece: sizes.append(len(piece)) or embed(piece))
    talk = frames.copy()
    talk["speech"] = 1
    windows, stream = live_windows(talk), FeatureExtractor()
    live = [stream.embedding(window, encoder) for window in windows]
    assert sum(sizes) < 2.2 * len(talk)
    alone = [FeatureExtractor().embedding(window, encoder) for window in live_windows(talk)]
    np.testing.assert_array_equal(live, alone)


@given(strategies.integers(1, 300))
def test_pieces_cover_a_window_without_scraps(size):
    spans = piece_spans(size, 100)[::-1]
    assert [0] + [stop for _, stop in spans] == [start for start, _ in spans] + [size]
    assert all(min(size, 50) <= stop - start < 150 for start, stop in spans)
