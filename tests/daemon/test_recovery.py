"""Sound that goes with a killed process is sent again or counted, and later times stay right."""

import os
import subprocess
import threading
import time
from contextlib import suppress

import numpy as np
import pytest
import soxr

from streamload.audio.sources import InputOptions
from streamload.daemon.supervisor.pipe_relay import PipeRelay
from support.daemon import PATIENCE_S, bodies, cli, pcm
from support.media import write_wav


def assert_nothing_is_lost_or_repeated(daemon, clip):
    expected = cli("predict", clip, "--timeline", "--json").stdout
    utterances = [(body["start_s"], body["end_s"]) for body in bodies(expected, "utterance")]
    spans = [(message.start_s, message.end_s) for message in daemon.all("utterance")]
    np.testing.assert_allclose(spans, utterances, atol=0.15)
    ends_s = [message.end_s for message in daemon.all("prediction")]
    assert ends_s == sorted(set(ends_s))
    assert len(ends_s) == pytest.approx(len(bodies(expected, "prediction")), abs=2)
    assert {status.dropped_frames for status in daemon.all("status")} == {0}


def kill(daemon, name):
    """Return the first prediction of the next run."""
    before = {message.run for message in daemon.seen}
    daemon.processes()[name].kill()
    return daemon.next("prediction", lambda message: message.run not in before)


def test_a_files_open_utterance_outlives_both_of_its_processes(daemon, talk, tmp_path):
    clip = write_wav(tmp_path / "talk.wav", np.resize(talk, 6 * 16_000))
    running = daemon.spawn("run", "--quiet", "--source", clip)
    daemon.next("prediction", end_s=2.0)
    assert kill(daemon, "inference 1").seq == 0
    assert kill(daemon, "capture files-1").seq == 0
    daemon.next("status", state="ended")
    assert running.wait(PATIENCE_S) == 0
    assert_nothing_is_lost_or_repeated(daemon, clip)


def test_a_piped_recording_outlives_both_of_its_processes(daemon, talk, tmp_path):
    turn = np.concatenate((talk[:50_000], np.zeros(30_000, np.float32)))
    mono = soxr.resample(np.tile(turn, 8), 16_000, 22_050)
    data = pcm(np.stack([mono, mono], axis=1))
    flags = ["--source", "-", "--rate", 22_050, "--channels", 2]
    running = daemon.spawn("run", "--quiet", *flags, stdin=subprocess.PIPE, bufsize=0)
    third = len(data) // 3 | 1  # in the middle of a sample
    with running.stdin as pipe:
        for number, name in enumerate(["capture of stdin", "inference 1"]):
            pipe.write(data[number * third : (number + 1) * third])
            daemon.next("prediction", lambda message, n=number: message.end_s > 11 + 12 * n)
            daemon.processes()[name].kill()
        pipe.write(data[2 * third :])
    daemon.next("status", state="ended")
    assert running.wait(PATIENCE_S) == 0
    assert_nothing_is_lost_or_repeated(daemon, write_wav(tmp_path / "all.wav", np.tile(turn, 8)))


def test_a_named_pipe_is_not_read_again_so_its_loss_is_counted(daemon, long_talk, tmp_path):
    def write():
        with suppress(OSError):
            fifo.write_bytes(long_talk.read_bytes())

    os.mkfifo(fifo := tmp_path / "fifo.wav")
    threading.Thread(target=write, daemon=True).start()
    daemon.start("--source", fifo)
    daemon.next("prediction")
    after = kill(daemon, "inference 1")
    dropped_s = daemon.next("status", run=after.run).dropped_frames / 100
    assert dropped_s == pytest.approx(after.start_s, abs=0.5)
    assert daemon.overview().streams[0].restarts == 1


def assert_losses_are_counted_and_times_keep_to_the_clock(daemon, capture):
    first = daemon.next("prediction", lambda message: message.end_s - message.start_s > 2)
    for name in ("inference 1", capture):
        after = kill(daemon, name)
        dropped_s = daemon.next("status", run=after.run).dropped_frames / 100
        reached_s = max([first.start_s, *(m.end_s for m in daemon.all("utterance"))])
        assert dropped_s == pytest.approx(after.start_s - reached_s, abs=1)
        assert dropped_s >= 0.5
        assert after.time - after.end_s == pytest.approx(first.time - first.end_s, abs=0.6)


def test_what_a_microphone_loses_is_counted(daemon, speak):
    speak()
    daemon.start()
    assert_losses_are_counted_and_times_keep_to_the_clock(daemon, "capture of mic")


def test_what_a_live_pipe_loses_is_counted(daemon, talk):
    def speak(pipe):
        data, began = pcm(np.resize(talk, 16_000 * PATIENCE_S)), time.monotonic()
        with suppress(OSError), pipe:
            for start in range(0, len(data), 3_201):
                time.sleep(max(0, began + start / 32_000 - time.monotonic()))
                pipe.write(data[start : start + 3_201])

    flags = ["--quiet", "--source", "-", "--live"]
    running = daemon.spawn("run", *flags, stdin=subprocess.PIPE, bufsize=0)
    daemon.next("status")
    threading.Thread(target=speak, args=[running.stdin], daemon=True).start()
    assert_losses_are_counted_and_times_keep_to_the_clock(daemon, "capture of stdin")


def test_the_relay_sends_again_while_the_writer_is_idle_and_forgets_what_is_released():
    def connect(first_frame):
        read_end, write_end = os.pipe()
        relay.connect(os.fdopen(write_end, "wb"), first_frame)
        return os.fdopen(read_end, "rb")

    data, (source, writer) = np.random.default_rng(0).bytes(32_000), os.pipe()
    relay = PipeRelay(source, InputOptions())
    os.write(writer, data)
    with connect(0) as first:
        assert first.read(len(data)) == data
    relay.disconnect()
    relay.release(50)
    with connect(50) as second:
        assert second.read(16_000) == data[16_000:]
        os.write(writer, b"more")
        os.close(writer)
        assert second.read() == b"more"
    os.close(source)
    assert len(relay._kept) == 16_004
