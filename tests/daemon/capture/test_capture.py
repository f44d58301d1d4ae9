from unittest.mock import Mock

import numpy as np
import zmq

from streamload.audio.sources import InputOptions, SourceSpec
from streamload.daemon.capture.__main__ import Capture
from streamload.daemon.protocol import CaptureJob, Run
from streamload.transport import endpoints, wire
from support.daemon import PATIENCE_S
from support.media import write_wav


def test_a_replayed_file_catches_up_and_then_travels_with_the_other(tmp_path):
    def source(name, length_s, **progress):
        path = write_wav(tmp_path / f"{name}.wav", np.zeros(round(length_s * 16_000)))
        return SourceSpec(name, "file", str(path), **progress)

    orders = iter([Run(on=True)])
    supervisor = Mock(order=lambda wait_s: next(orders, None))
    supervisor.enter = lambda phase, *_: setattr(supervisor, "phase", phase)
    sources = [source("fresh", 1.2), source("replayed", 2.7, sent_frames=150)]
    with endpoints.new_socket(zmq.PULL, rcvtimeo=round(1000 * PATIENCE_S)) as worker:
        endpoint = endpoints.bind(worker, endpoints.local("frames"))
        Capture(CaptureJob(sources, InputOptions(), endpoint, "a"), supervisor).run()
        sent, packets = [], []
        while not any(packet.last for packet in packets):
            packets = [wire.decode(part) for part in worker.recv_multipart()]
            sent += filter(None, [{each.stream: each.first_frame for each in packets if each.data}])
    assert sent == [
        {"fresh": 0, "replayed": 0},
        {"replayed": 50},
        {"replayed": 100},
        {"replayed": 150},
        {"fresh": 50, "replayed": 200},
        {"fresh": 100, "replayed": 250},
    ]
