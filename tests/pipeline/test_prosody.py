import msgspec
import numpy as np
import pytest
import soxr

from streamload.features.prosody import MEASURES
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ
from streamload.messages import Prosody
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.prosody import recording_changes
from streamload.pipeline.recording import timeline
from streamload.pipeline.stream import Stream


def published(frames, baseline=None):
    enrolled = None if baseline is None else Baseline("ada", baseline)
    messages = timeline([frames], [], name="mic", baseline=enrolled)
    return [message for message in messages if isinstance(message, Prosody)]


def test_every_measure_is_published_without_any_model(speech):
    last = published(analyse(speech))[-1]
    body = msgspec.json.decode(msgspec.json.encode(last))
    assert last.topic == "prosody/mic/"
    assert all(isinstance(body[name], float) for name in MEASURES)
    assert body["vs_baseline"] is None


def test_changes_from_the_baseline(speech):
    phrase = speech[: 2 * RATE_HZ]  # repeated, so that any window holds the same mix of sounds
    usual = np.tile(phrase, 6)
    higher, softer = (
        published(analyse(altered), analyse(usual))[-1].vs_baseline
        for altered in (soxr.resample(usual, 2 ** (3 / 12), 1), usual / 2)
    )
    assert higher["pitch_st"] == pytest.approx(3, abs=1)
    assert (softer["pitch_st"], softer["loudness_db"]) == pytest.approx((0, -6), abs=0.6)


def test_a_speaker_is_at_zero_against_their_own_baseline_live(speech):
    frames = analyse(speech)
    changes = [message.vs_baseline for message in published(frames, frames)]
    for name in changes[0]:
        within = 1 if name == "pauses_per_min" else 0.05
        assert np.mean([each[name] for each in changes]) == pytest.approx(0, abs=within), name


def test_a_recording_is_at_zero_against_itself_whatever_silence_surrounds_it(speech):
    frames = analyse(np.pad(speech, 5 * RATE_HZ))
    assert set(recording_changes(frames, frames[400:-400]).values()) == {0}


def test_a_longer_recording_or_baseline_has_no_longer_runs_for_its_length_alone(speech):
    frames = analyse(speech)
    unbroken = frames[(frames["pitch_hz"] > 0) & (frames["speech"] > 0.9)][:300]
    short, long = unbroken, np.tile(unbroken, 5)
    for changes in (recording_changes(short, long), recording_changes(long, short)):
        assert changes == pytest.approx(dict.fromkeys(changes, 0), abs=1e-6)


def test_a_recording_without_speech_has_no_changes(speech):
    frames = analyse(np.pad(speech, RATE_HZ))
    assert np.isnan(list(recording_changes(frames[:50], frames).values())).all()


def test_a_stream_takes_another_baseline(speech):
    frames, stream = analyse(speech), Stream("mic", [])
    assert stream.push(frames[:600], 0)[-1].vs_baseline is None
    stream.use_baseline(Baseline("ada", frames))
    assert stream.push(frames[600:], 0)[-1].vs_baseline == published(frames, frames)[-1].vs_baseline


def test_what_cannot_be_measured_is_null(speech):
    whispered = analyse(speech)
    whispered["pitch_hz"] = 0
    last = published(whispered, analyse(speech))[-1]
    assert last.pitch_hz is last.vs_baseline["pitch_st"] is None
    assert last.loudness_db is not None
