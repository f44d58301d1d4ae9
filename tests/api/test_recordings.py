import json
import shutil
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import streamload
from streamload.audio.files import read
from streamload.frontend.analyser import analyse, samples_for
from streamload.models.folder import load
from streamload.models.shipped import SHIPPED
from streamload.pipeline import recording


def essence(messages):
    """All but what tells one run from another."""
    stamp = {"stream": "", "run": "", "time": 0}
    return [msgspec.structs.replace(message, **stamp) for message in messages]


def test_an_array_of_any_type_and_layout_gives_its_files_result(clip):
    truth, samples = streamload.classify(clip).probabilities, read(clip)
    integers = (samples * 2**15).astype(np.int16)
    for array in (samples.astype(float), integers, integers.astype(np.int32) << 16):
        assert streamload.classify(array, 16_000).probabilities == truth
    call = np.stack([samples[::-1], samples]).T
    assert streamload.classify(call, 16_000, channel=2).probabilities == truth


def test_silence_and_nothing_get_no_label():
    for samples in (np.zeros(32_000), np.zeros(0)):
        result = streamload.classify(samples, 16_000)
        assert (result.state, result.label, result.probabilities) == ("no_speech", None, None)


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        ([np.zeros(99)], {}, "pass rate_hz"),
        (["a.wav", 16_000], {}, "states its own rate"),
        ([np.zeros((2, 40)), 16_000], {}, "transpose"),
        ([["a.wav", "b.wav"]], {}, "one file's path .* not list"),
        ([b"RIFF", 16_000], {}, "not bytes"),
        ([np.zeros(99), 16_000], {"model": ["emotion"]}, "one model"),
        ([np.zeros(99), 16_000], {"speaker": "nobody"}, "no baseline"),
    ],
)
def test_a_mistake_is_named(arguments, options, cause):
    with pytest.raises(streamload.InputError, match=cause):
        streamload.classify(*arguments, **options)


def test_threads_change_nothing_in_a_long_recording(speech):
    samples = np.tile(speech, 3)
    with threadpool_limits(1):
        alone = {"chunks": [analyse(samples)], "models": [load()], "name": "a"}
        expected = [*recording.classify(**alone), *recording.timeline(**alone)]
    with threadpool_limits(2):
        result = streamload.classify(samples, 16_000)
        messages = list(streamload.timeline(samples, 16_000))
    assert essence([result, *messages]) == essence(expected)


def test_a_timeline_that_is_dropped_leaves_no_thread(speech):
    before = set(threading.enumerate())
    messages = streamload.timeline(np.tile(speech, 20), 16_000)
    next(message for message in messages if message.end_s > 25)
    assert set(threading.enumerate()) - before
    messages.close()
    assert not set(threading.enumerate()) - before


def test_callers_on_several_threads_do_not_disturb_each_other(speech):
    def classify(start):
        return streamload.classify(speech[start : start + 48_000], 16_000).probabilities

    starts = range(0, 128_000, 16_000)
    with threadpool_limits(2), ThreadPoolExecutor(4) as pool:
        settings = threadpool_info()
        assert list(pool.map(classify, starts)) == list(map(classify, starts))
        assert threadpool_info() == settings


def test_a_model_that_is_written_again_is_loaded_again(clip, tmp_path):
    folder = shutil.copytree(SHIPPED / "emotion", tmp_path / "model")
    assert streamload.classify(clip, model=folder).task == "emotion"
    spec = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(spec | {"task": "mood"}))
    assert streamload.classify(clip, model=folder).task == "mood"


def test_a_bad_file_is_left_out_of_many(clip):
    with pytest.warns(streamload.StreamloadWarning, match="left out absent.wav"):
        results = list(streamload.classify_files(["absent.wav", clip.parent]))
    assert [result.file for result in results] == [str(clip)]


@pytest.mark.parametrize("size", [333, 48_000])
def test_a_stream_gives_the_timeline_of_its_audio(speech, size):
    stereo = np.outer(speech[:96_000].repeat(3), (1, -1))
    stream, began = streamload.Stream(48_000), time.time()
    messages = [m for at in range(0, len(stereo), size) for m in stream.push(stereo[at:][:size])]
    assert stream.speaking
    messages += stream.flush()
    assert essence(messages) == essence(streamload.timeline(stereo, 48_000))
    assert began <= messages[-1].time <= time.time()
    assert (messages[-1].type, stream.flush()) == ("utterance", [])
    with pytest.raises(streamload.InputError, match="flushed"):
        stream.push(stereo)


def test_a_stream_predicts_as_soon_as_a_windows_last_sample_has_come(speech):
    stream, buffer, waits = streamload.Stream(16_000), np.empty(80, np.float32), []
    for stop in range(80, 40_000, 80):
        buffer[:] = speech[stop - 80 : stop]  # as a sound card reuses its buffer
        for message in stream.push(buffer):
            waits.append(stop - samples_for(round(message.end_s * 100)))
            newest = message
    assert set(waits) == {0}
    assert essence([newest])[0] in essence(streamload.timeline(speech[:40_000], 16_000))


def test_a_speaker_who_is_enrolled_again_gets_the_new_baseline(clip, speech):
    def heard_after_enrolling(rate_hz):
        streamload.enrol("ada", speech, rate_hz=rate_hz, replace=True)
        return streamload.classify(clip, speaker="ada").probabilities

    first, second, again = map(heard_after_enrolling, (16_000, 19_000, 16_000))
    assert first == again != second


def test_a_stream_that_skips_idle_batches_delays_no_message(speech):
    pause = np.zeros(40_000, np.float32)
    sound = np.concatenate([speech[:53_000], pause, speech[:37_000], pause])
    rule = streamload.EpisodeRule(arousal=-0.9, hold_s=0.5, release_s=1.23)
    lazy, asked = (streamload.Stream(16_000, episodes=rule) for _ in range(2))
    kinds, speaking = set(), set()
    for chunk in np.split(sound, range(160, len(sound), 160)):
        messages = asked.push(chunk)
        speaking.add(asked.speaking)  # which makes it score every batch
        assert essence(lazy.push(chunk)) == essence(messages)
        kinds |= {getattr(message, "phase", message.type) for message in messages}
    assert kinds == {"prediction", "prosody", "utterance", "start", "end"}
    assert speaking == {True, False}
