"""Processes that die or freeze, and devices that go."""

import os
import re
import signal
import subprocess
import sys
import time
from contextlib import closing

import pytest
import zmq

from streamload.daemon.protocol import MAX_DELAY_S
from streamload.daemon.settings import Settings
from streamload.daemon.supervisor.publisher import QUEUED_MESSAGES, Publisher
from streamload.transport import endpoints
from support.daemon import PATIENCE_S, bodies, cli, is_gone, wait_for

CAPTURE, INFERENCE = "capture of mic", "inference 1"


def test_a_killed_or_frozen_child_is_replaced(daemon, speak):
    speak()
    daemon.start()
    run = daemon.next("prediction").run
    for name in (CAPTURE, INFERENCE):
        for harm in (signal.SIGKILL, signal.SIGSTOP):
            victim = daemon.processes()[name]
            victim.send_signal(harm)
            run = daemon.next("prediction", lambda message, run=run: message.run != run).run
            assert is_gone(victim)
    assert daemon.overview().streams[0].restarts == 4


@pytest.mark.parametrize(
    ("command", "module"),
    [(["demo"], "av"), (["start"], "soxr"), (["run", "--source", "-"], "onnxruntime")],
)
def test_a_child_that_can_never_start_ends_the_daemon_with_its_cause(command, module, tmp_path):
    (tmp_path / f"{module}.py").write_text("raise TypeError('a broken library')")
    path = os.pathsep.join([str(tmp_path), *sys.path])
    done = cli(*command, env=os.environ | {"PYTHONPATH": path})
    assert done.returncode == 1
    assert "TypeError: a broken library" in done.stderr.splitlines()[-1]
    assert cli("status").returncode == 1


def test_a_worker_that_dies_on_the_same_sound_each_time_ends_the_daemon(short_talk, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import sys\n"
        "if 'streamload.daemon.inference' in sys.orig_argv:\n"
        "    from streamload.pipeline.stream import Stream\n"
        "    Stream.pushing = lambda *_: 1 / 0\n"
    )
    path = os.pathsep.join([str(tmp_path), *sys.path])
    done = cli("run", "--source", short_talk, env=os.environ | {"PYTHONPATH": path})
    assert done.returncode == 1
    assert "ZeroDivisionError" in done.stderr.splitlines()[-1]


def test_a_crash_loop_backs_off_and_ends_when_its_cause_does(daemon, home, long_talk, model_copy):
    daemon.start("--source", long_talk, "--model", model_copy)
    hidden = model_copy.rename(model_copy.with_name("hidden"))
    daemon.processes()[INFERENCE].kill()
    wait_for(lambda: daemon.overview().processes[0].restarts >= 3)
    hidden.rename(model_copy)
    waits_s = re.findall(r"again in ([\d.]+) s", (home / "log" / "daemon.log").read_text())
    assert waits_s[:3] == ["0", "0.25", "0.5"]
    daemon.fresh("prediction")


def test_a_killed_supervisor_leaves_no_orphan_and_the_subscriber_carries_on(
    daemon, microphone, speak
):
    speak()
    daemon.start()
    first, processes = daemon.next("prediction"), daemon.processes()
    processes[INFERENCE].suspend()
    wait_for(lambda: processes[INFERENCE].status() == "stopped")  # or the kernel would not end it
    processes["supervisor"].kill()
    wait_for(lambda: all(map(is_gone, processes.values())))
    wait_for(lambda: microphone.listeners() == 0)
    daemon.spawn("start", stdout=subprocess.DEVNULL)
    assert daemon.next("status", lambda status: status.run != first.run).seq == 0
    daemon.fresh("prediction")


def test_a_daemon_whose_sockets_are_removed_does_not_run_on_unseen(daemon, home, long_talk):
    daemon.start("--source", long_talk)
    processes = daemon.processes()
    daemon.next("prediction")
    (home / "run").rename(home / "gone")
    assert daemon.next("status", state="ended")
    wait_for(lambda: all(map(is_gone, processes.values())))
    assert "sockets were removed" in (home / "log" / "daemon.log").read_text()


def test_stop_ends_a_frozen_supervisor(daemon, long_talk):
    daemon.start("--source", long_talk)
    processes = daemon.processes()
    processes["supervisor"].suspend()
    assert cli("stop").returncode == 0
    wait_for(lambda: all(map(is_gone, processes.values())))


def test_a_microphone_that_is_absent_unplugged_or_frozen_recovers(daemon, microphone, speak):
    microphone.unplug()
    assert "no microphone" in daemon.start().stderr
    assert daemon.next("status").state == "device_lost"
    microphone.plug_in()
    assert "permission" in daemon.next("status", state="dead_input").hint
    speak()
    daemon.next("prediction")

    microphone.unplug()
    daemon.next("status", state="device_lost")
    microphone.plug_in()
    speak()
    daemon.fresh("prediction")

    microphone.freeze()
    daemon.next("status", state="device_lost")
    wait_for(lambda: daemon.overview().streams[0].restarts)
    microphone.thaw()
    daemon.fresh("prediction")


@pytest.mark.parametrize("stalled", [INFERENCE, "supervisor"])
def test_after_a_stall_nothing_stale_is_published(stalled, daemon, speak):
    speak()
    daemon.start()
    processes = daemon.processes()
    daemon.next("prediction")
    # Stopping the watchdog too makes the worker's stall a long one that it survives.
    frozen = {processes["supervisor"], processes[stalled]}
    for process in frozen:
        process.suspend()
    time.sleep(3)
    while daemon.subscriber.receive(0):
        pass
    daemon.seen.clear()
    thawed = time.time()
    for process in frozen:
        process.resume()

    after = daemon.fresh("prediction")
    assert min(message.time for message in daemon.all("prediction")) > thawed - MAX_DELAY_S
    assert [process.restarts for process in daemon.overview().processes] == [0, 0]
    if stalled == INFERENCE:
        assert daemon.fresh("status").dropped_frames >= 100
        assert after.time - (after.end_s - after.start_s) > thawed - 2  # no window spans the gap
    else:
        assert daemon.overview().late_predictions


def test_a_subscriber_that_never_reads_costs_the_others_nothing(daemon):
    with closing(Publisher(None)) as publisher, endpoints.new_socket(zmq.SUB, rcvhwm=1) as deaf:
        publisher.open(Settings())
        deaf.subscribe("")
        deaf.connect(publisher.endpoint)
        wait_for(lambda: publisher.mark("hello") or (deaf.poll(0) and daemon.subscriber.receive(0)))
        for number in range(2 * QUEUED_MESSAGES):
            publisher.mark(text := f"{number:>500}")
            if number % 500 == 499:
                daemon.next("marker", text=text)
    assert len([each for each in daemon.seen if each.text != "hello"]) == 2 * QUEUED_MESSAGES


def test_run_says_so_when_its_reader_has_missed_messages(home, short_talk):
    program = """
import sys
from streamload import cli
from streamload.daemon.supervisor import foreground
foreground.BACKLOG = 0
cli.main(["run", "--json", "--source", sys.argv[1], "--log", sys.argv[2]])
"""
    log = home / "all.jsonl"
    command = [sys.executable, "-c", program, short_talk, log]
    done = subprocess.run(command, capture_output=True, text=True, timeout=PATIENCE_S)
    assert done.returncode == 1
    assert f"{len(bodies(log.read_text()))} messages were not printed" in done.stderr


def test_a_second_start_is_refused_and_sigterm_flushes(daemon, long_talk):
    running = daemon.spawn("run", "--source", long_talk, stdout=subprocess.DEVNULL)
    run, children = daemon.next("prediction").run, running.children()
    second = cli("start", "--source", long_talk)
    assert second.returncode == 1
    assert "already running" in second.stderr
    newest = daemon.fresh("prediction", run=run)

    running.terminate()
    assert running.wait(PATIENCE_S) == 0
    assert all(map(is_gone, children))
    daemon.next("status", state="ended")
    assert daemon.all("utterance")[-1].end_s >= newest.end_s - 0.5


def test_a_full_disk_does_not_stop_predictions(daemon, home, long_talk):
    (home / "log").mkdir()
    (home / "log" / "daemon.log").symlink_to("/dev/full")
    daemon.start("--source", long_talk, "--log", "/dev/full")
    daemon.next("prediction")
    assert "log cannot be written" in cli("mark", "trial 1").stderr
    daemon.fresh("prediction")
    assert daemon.overview().unlogged_messages
