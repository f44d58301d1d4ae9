"""A monitored stream under any order of gaps, delays, pauses, swaps of models and restarts."""

import json
from collections import defaultdict
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from streamload.daemon.inference.monitored_stream import MonitoredStream
from streamload.daemon.protocol import MAX_AGE_S, Checkpoint
from streamload.frontend.analyser import analyse
from streamload.models.folder import load_all
from streamload.pipeline.stream import Stream
from streamload.steps import finish
from streamload.transport.wire import Packet

HOP = 50


class StreamMachine(RuleBasedStateMachine):
    """Plays the parts of capture and the supervisor, and keeps its own account of each frame."""

    def __init__(self, sounds, models, live):
        super().__init__()
        self.sounds, self.models, self.live = sounds, models, live
        self.in_use, self.now = models[:1], 1000.0
        self.monitored = self.new_worker(Checkpoint("a"))
        self.sent = {}  # frames, by the number of the first
        self.position = self.restarts = self.dropped_by_sender = 0
        self.unscored = []  # the first frames of hops that must be in no result
        self.dropped = 0  # in this run
        self.is_owed = False  # whether a gap before the next frames would be a loss
        self.published = []
        self.speak("speech", 3)

    def new_worker(self, start):
        return MonitoredStream(Stream("s", self.in_use), start, self.live, self.now)

    def send(self, first_frame, late_s=0.0):
        packet = Packet(
            stream="s",
            capture_id="a",
            restarts=self.restarts,
            live=self.live,
            first_frame=first_frame,
            data=self.sent[first_frame].tobytes(),
            time=self.now - late_s,
            sent=self.now,
            dropped_frames=self.dropped_by_sender,
        )
        self.publish(finish(self.monitored.pushing(packet, packet.time, self.now, self.now)))
        self.publish(self.monitored.report(self.now, self.now))

    def publish(self, messages):
        self.published += messages
        for message in messages:
            if message.type == "prediction":
                assert message.model in [model.id for model in self.in_use]
                assert sum(message.probabilities.values()) == pytest.approx(1, abs=0.01)

    def capture(self, sound):
        frames, first_frame = self.sounds[sound], self.position
        self.sent[first_frame] = frames[first_frame % len(frames) :][:HOP]
        self.position, self.now, self.is_owed = first_frame + HOP, self.now + 0.5, True
        return first_frame

    def skip(self, hops):
        self.unscored += [self.capture("speech") for _ in range(hops)]

    def all(self, kind):
        """Those of the model that is always in use."""
        return [m for m in self.published if m.type == kind and "mood" not in m.topic]

    @rule(sound=st.sampled_from(["speech", "zeros"]), hops=st.integers(1, 4))
    def speak(self, sound, hops):
        for _ in range(hops):
            self.send(self.capture(sound))

    @precondition(lambda self: self.live)
    @rule(hops=st.integers(1, 3))
    def the_sender_drops_sound(self, hops):
        self.skip(hops)
        self.dropped_by_sender += hops * HOP
        self.dropped += hops * HOP
        self.speak("speech", 1)

    @rule()
    def a_packet_comes_late(self):
        first_frame = self.capture("speech")
        if self.live:
            self.unscored.append(first_frame)
            self.dropped += HOP
        self.send(first_frame, late_s=MAX_AGE_S + 1)

    @rule(hops=st.integers(1, 3))
    def pause(self, hops):
        self.publish(self.monitored.report(self.now, self.now, "paused"))
        if self.live:
            self.skip(hops)
            self.is_owed = False

    @rule()
    def swap_models(self):
        self.in_use = self.models if len(self.in_use) == 1 else self.models[:1]
        self.monitored.stream.swap(self.in_use)

    @rule(hops=st.integers(1, 3))
    def restart_capture(self, hops):
        self.restarts, self.dropped_by_sender = self.restarts + 1, 0
        self.dropped = hops * HOP if self.live and self.is_owed else 0
        self.go_on(hops, self.position - hops * HOP)

    @precondition(lambda self: self.is_owed)
    @rule(hops=st.integers(1, 3))
    def restart_worker(self, hops):
        start, was_speaking = self.monitored.checkpoint, self.monitored.stream.speaking
        lost_from = start.replay_from if was_speaking else self.position
        assert max(self.unscored, default=-1) < lost_from  # nothing is counted twice
        self.dropped = self.position + hops * HOP - lost_from if self.live else 0
        self.monitored = self.new_worker(start)
        self.go_on(hops, start.replay_from // HOP * HOP)

    def go_on(self, lost_hops, again_from):
        if self.live:
            self.skip(lost_hops)
        else:
            for first_frame in range(max(0, again_from), self.position, HOP):
                self.send(first_frame)
        self.speak("speech", 1)

    @invariant()
    def each_topic_of_each_run_counts_from_zero(self):
        counts = defaultdict(list)
        for message in self.published:
            counts[message.run, message.topic].append(message.seq)
        assert all(seqs == list(range(len(seqs))) for seqs in counts.values())

    @invariant()
    def nothing_is_published_twice(self):
        for kind in ("prediction", "prosody"):
            assert all(a.end_s < b.end_s for a, b in pairwise(self.all(kind)))
        assert all(a.end_s <= b.start_s for a, b in pairwise(self.all("utterance")))

    @invariant()
    def no_result_spans_a_gap(self):
        for message in self.published:
            if message.type not in ("status", "episode"):
                start, stop = round(100 * message.start_s), round(100 * message.end_s)
                assert 0 <= start < stop <= self.position
                assert not any(start < first + HOP and first < stop for first in self.unscored)

    @invariant()
    def every_lost_frame_is_counted(self):
        self.now += 2
        self.monitored.received_at = self.now
        self.publish(self.monitored.report(self.now, self.now))
        assert self.published[-1].dropped_frames == self.dropped

    def teardown(self):
        """Whatever befell a recording, its results cover what an untroubled stream's would."""
        if self.live:
            return
        self.publish(self.monitored.report(self.now, self.now, "ended"))
        calm = Stream("s", self.models[:1])
        expected = calm.push(np.concatenate(list(self.sent.values())), 0) + calm.flush()
        for kind in ("prediction", "utterance"):
            spans = [(m.start_s, m.end_s) for m in expected if m.type == kind]
            assert [(m.start_s, m.end_s) for m in self.all(kind)] == spans


@pytest.mark.parametrize("live", [True, False], ids=["live", "recording"])
def test_a_stream_keeps_its_promises_whatever_befalls_it(live, talk, model_copy):
    spec = json.loads((model_copy / "model.json").read_text())
    (model_copy / "model.json").write_text(json.dumps(spec | {"task": "mood"}))
    models = load_all(["emotion", model_copy])
    sounds = {"speech": analyse(talk)[:200], "zeros": analyse(np.zeros(8_240, np.float32))}
    run_state_machine_as_test(
        lambda: StreamMachine(sounds, models, live),
        settings=settings(max_examples=12, stateful_step_count=12),
    )
