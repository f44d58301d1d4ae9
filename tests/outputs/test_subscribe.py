import json

import pytest
import zmq

from support.published import marker


@pytest.mark.parametrize("reader", ["blocked", "gone"])
def test_what_was_never_printed_is_still_exported(publisher, launch, tmp_path, reader):
    process = launch("subscribe", "--json", "--out", export := tmp_path / "all.jsonl")
    publisher.wait_for_subscriber()
    publisher.publish(*(marker("x" * 900, seq=seq) for seq in range(500)))  # several pipes full
    process.stdout.readline()
    # A subscriber hangs up on an oversized message, and by then it has taken those before it.
    with publisher.socket.get_monitor_socket(zmq.EVENT_DISCONNECTED) as hung_up:
        publisher.socket.send(bytes(2 << 20))
        assert hung_up.poll(60_000)
        publisher.socket.disable_monitor()
    if reader == "gone":
        process.stdout.close()
    else:
        process.terminate()
        process.stdout.read()
    process.wait(60)
    assert [json.loads(line)["seq"] for line in export.read_text().splitlines()] == [*range(500)]
    assert process.stderr.read() == ""


def test_a_gap_in_seq_is_said(publisher, launch):
    process = launch("subscribe")
    publisher.wait_for_subscriber()
    publisher.publish(*(marker("trial", seq=seq) for seq in (3, 4, 9, 12)))
    for _ in range(4):
        process.stdout.readline()
    process.terminate()
    assert process.wait(60) == 0
    assert "lost so far: 6;" in process.stderr.read().splitlines()[-1]


def test_an_option_with_nothing_to_act_on_is_refused(refusal):
    assert "--endpoint" in refusal("subscribe", "--server-key", "ab" * 32)
    assert "--replace" in refusal("subscribe", "--replace")
