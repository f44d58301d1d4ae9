import numpy as np
import pytest

import streamload
from streamload import baselines
from streamload.api import channels
from streamload.audio.files import decode, read
from streamload.errors import InputError, StreamloadWarning
from streamload.frontend.crosstalk import ChannelAnalyser
from streamload.pipeline.file_windows import file_windows
from streamload.pipeline.live_windows import live_windows
from streamload.pipeline.prosody import usual_live
from support.channels import TURN_S, turns_of, two_people
from support.media import ffmpeg, write_wav


@pytest.mark.parametrize(("kept_bytes", "decodings"), [(channels.KEPT_BYTES, 1), (100_000, 2)])
def test_a_long_recording_is_decoded_again_to_the_same_frames(
    kept_bytes, decodings, speech, tmp_path, monkeypatch
):
    monkeypatch.setattr(channels, "KEPT_BYTES", kept_bytes)
    file, calls = write_wav(tmp_path / "call.wav", two_people(speech), 22_050), []

    def counted():
        calls.append(file)
        return decode(file, channel="each")

    found = {name: np.concatenate(list(own)) for name, own in channels.each_channel("c", counted)}
    expected = ChannelAnalyser(2).push(read(file, channel="each"))
    assert (list(found), len(calls)) == (["c-1", "c-2"], decodings)
    for frames, own in zip(found.values(), expected, strict=True):
        np.testing.assert_allclose(frames["speech"], own["speech"], atol=1e-4)


def test_each_channel_is_what_choosing_it_gives(tmp_path):
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, (100_000, 3))
    file = write_wav(tmp_path / "three.wav", noise, 44_100)
    chosen = [read(file, channel=number, start_s=1.5) for number in (1, 2, 3)]
    np.testing.assert_allclose(read(file, channel="each", start_s=1.5).T, chosen, atol=1e-6)


def test_a_file_whose_channels_change_is_refused(tmp_path):
    for count in (1, 2):
        ffmpeg("-f", "lavfi", "-i", "sine=d=1", "-ac", count, tmp_path / f"{count}.mp2")
    (joined := tmp_path / "joined.mp2").write_bytes(
        (tmp_path / "2.mp2").read_bytes() + (tmp_path / "1.mp2").read_bytes()
    )
    with pytest.raises(InputError, match="from 2 to 1 channels"):
        read(joined, channel="each")


def test_a_stream_has_a_person_on_each_channel_and_use_changes_one(speech):
    streamload.enrol("ada", speech, rate_hz=16_000)
    stream, messages = streamload.Stream(16_000, channel="each", name="c"), []
    with pytest.raises(InputError, match=r"expected \(samples, 2\)"):
        stream.push(speech)
    for number, chunk in enumerate(np.split(two_people(speech), 4 * TURN_S)):
        if number == 3:
            stream.use("ada", "c-1")
        messages += stream.push(chunk)
    utterances = [message for message in messages + stream.flush() if message.type == "utterance"]
    whose = [(each.stream, each.speaker, *turns_of([each])) for each in utterances]
    assert whose == [("c-1", None, 0), ("c-1", "ada", 0), ("c-2", None, 1)]
    assert utterances[0].end_s <= utterances[1].start_s


@pytest.mark.parametrize("channel", [1, 2])
def test_a_baseline_from_one_channel_leaves_out_the_others_speech(speech, channel):
    def enrolled(leak_db):
        call = two_people(speech, turns=6, leak_db=leak_db)
        kept_s = streamload.enrol("ada", call, rate_hz=16_000, channel=channel, replace=True)
        return kept_s, usual_live(baselines.load("ada"))["pitch_hz"]

    (kept_s, pitch_hz), (clean_s, clean_hz) = enrolled(-20), enrolled(-200)
    assert kept_s == pytest.approx(clean_s, abs=1)
    assert pitch_hz == pytest.approx(clean_hz, rel=0.03)


def test_a_channel_is_enrolled_from_a_file_whose_channels_change(demo_clip, tmp_path):
    parts = [tmp_path / f"{count}.mp2" for count in (2, 1)]
    for part in parts:
        ffmpeg("-i", demo_clip, "-ac", part.stem, part)
    (joined := tmp_path / "joined.mp2").write_bytes(b"".join(x.read_bytes() for x in parts))
    assert streamload.enrol("ada", joined, channel=1) > 20


def test_a_weaker_copy_can_still_be_enrolled_with_a_warning(speech):
    both = speech[:, None] * np.float32([1, 0.25])
    with pytest.warns(StreamloadWarning, match="channel 2 is a weaker copy"):
        kept_s = streamload.enrol("ada", both, rate_hz=16_000, channel=2)
    assert kept_s == streamload.enrol("bo", both[:, 1], rate_hz=16_000)
    with pytest.raises(InputError, match="no channel 3"):
        streamload.enrol("cy", both, rate_hz=16_000, channel=3)


def test_the_other_channels_turn_is_no_pause_and_the_turns_are_counted(speech, tmp_path):
    call = two_people(speech, turns=5)
    file = write_wav(tmp_path / "call.wav", call)
    first, measured, second, _ = streamload.predict(file, channel="each", prosody=True)
    assert (first["turns"], second["turns"]) == (3, 2)
    assert first["speaking_s"] == pytest.approx(3 * (TURN_S - 0.3), abs=0.4)
    assert first["answer_gap_s"] == pytest.approx(0.3, abs=0.15)
    assert measured["end_s"] == pytest.approx(5 * TURN_S, abs=0.05)
    assert measured["pause_max_s"] < 0.5
    live = [x for x in streamload.timeline(file, channel="each") if x.type == "prosody"]
    assert max(each.pause_max_s for each in live) < 0.5


def test_a_silence_that_nobody_fills_is_still_a_pause(speech, tmp_path):
    file = write_wav(tmp_path / "alone.wav", two_people(speech, turns=3, leak_db=-200) * [1, 0])
    result, measured, *_ = streamload.predict(file, channel="each", prosody=True)
    assert result["turns"] == 1
    assert measured["pause_max_s"] == pytest.approx(TURN_S + 0.3, abs=0.2)


@pytest.mark.parametrize("cut", [file_windows, live_windows])
def test_a_long_window_does_not_take_a_short_answer_for_a_pause(speech, cut):
    call = two_people(speech, turns=7).reshape(7, TURN_S * 16_000, 2)
    turns = [turn[: 2 * 16_000] if number % 2 else turn for number, turn in enumerate(call)]
    first, _ = ChannelAnalyser(2).push(np.concatenate(turns))
    assert max(window.prosody["pause_max_s"] for window in cut(first, 1200)) < 0.5
