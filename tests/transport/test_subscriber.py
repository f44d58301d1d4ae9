import asyncio
import random
import signal
import threading
import time

import msgspec
import pytest
import zmq

from streamload.errors import InputError, StreamloadWarning
from streamload.messages import Marker, Status
from streamload.transport import endpoints
from streamload.transport.subscriber import AsyncSubscriber, Inbox, Subscriber
from support.daemon import wait_for


@pytest.fixture
def publisher():
    with endpoints.new_socket(zmq.XPUB, rcvtimeo=20_000) as socket:
        endpoints.bind(socket, endpoints.local(endpoints.PUBLISH))
        yield socket


def status(stream, seq):
    return Status(stream=stream, run="r", seq=seq, time=1.0, state="speech", level_db=-20.0)


def publish(publisher, *messages):
    for message in messages:
        publisher.send_multipart([message.topic.encode(), msgspec.json.encode(message)])


def test_finds_the_daemon_and_gives_typed_messages_of_its_prefix(publisher):
    with Subscriber("status/mic1/") as subscriber:
        publisher.recv()
        publish(publisher, status("mic10", 0), status("mic1", 0), status("mic1", 1))
        assert [subscriber.receive(20), subscriber.receive(20)] == [
            status("mic1", 0),
            status("mic1", 1),
        ]
        assert subscriber.receive(0) is None


def test_a_signals_handler_may_close_a_subscriber_that_is_waiting():
    subscriber = Subscriber()
    usual = signal.signal(signal.SIGUSR1, lambda *_: subscriber.close())
    threading.Timer(0.1, signal.pthread_kill, [threading.get_ident(), signal.SIGUSR1]).start()
    try:
        assert list(subscriber) == []
    finally:
        signal.signal(signal.SIGUSR1, usual)


def test_iteration_ends_after_the_time_out():
    with Subscriber(timeout_s=0.05) as subscriber:
        assert list(subscriber) == []


def test_latest_only_keeps_the_newest_of_each_topic(publisher):
    with Subscriber(latest_only=True, timeout_s=0) as subscriber:
        publisher.recv()
        publish(publisher, *(status(stream, seq) for seq in range(50) for stream in "ab"))
        time.sleep(1)  # the reader is busy
        assert list(subscriber) == [status("a", 49), status("b", 49)]


def test_what_it_cannot_read_is_skipped_with_a_warning(publisher):
    with Subscriber() as subscriber:
        publisher.recv()
        publisher.send_multipart([b"future/mic/", b'{"type": "future"}'])
        publish(publisher, status("mic", 0))
        with pytest.warns(StreamloadWarning, match="future"):
            assert subscriber.receive(20) == status("mic", 0)


def test_a_reader_that_is_away_keeps_the_newest_and_is_told_how_many_it_lost(publisher):
    with Subscriber(backlog=10, timeout_s=0) as subscriber:
        publisher.recv()
        publish(publisher, *(status("mic", seq) for seq in range(100)))
        wait_for(lambda: subscriber.lost == 90)  # without any reading, so memory is bounded too
        with pytest.warns(StreamloadWarning, match="lost so far: 90;"):
            assert [message.seq for message in subscriber] == list(range(90, 100))
        assert subscriber.lost == 90


@pytest.mark.parametrize("seed", range(20))
@pytest.mark.filterwarnings("ignore:messages lost")
def test_each_message_is_either_read_or_counted_once(seed):
    chance, inbox, read = random.Random(seed), Inbox(size=4), 0
    for seq in range(7, 57):  # the reader joined late
        for message in (status("a", seq), status("b", seq)):
            if seq in (7, 56) or chance.random() < 0.8:
                inbox.put(message.topic.encode(), msgspec.json.encode(message))
            read += chance.random() < 0.5 and inbox.get() is not None
    read += len(list(iter(inbox.get, None)))
    assert read + inbox.lost == 100


def test_a_new_run_is_no_loss(publisher):
    with Subscriber() as subscriber:
        publisher.recv()
        publish(publisher, status("mic", 40), msgspec.structs.replace(status("mic", 0), run="new"))
        assert [subscriber.receive(20).seq for _ in range(2)] == [40, 0]
        assert subscriber.lost == 0


def test_no_poll_is_long_enough_to_hold_up_ctrl_c_on_windows(monkeypatch):
    def poll(_, wait_ms):
        raise KeyboardInterrupt(wait_ms)

    monkeypatch.setattr(zmq.Socket, "poll", poll)
    with Subscriber() as subscriber, pytest.raises(KeyboardInterrupt, match=r"^250$"):
        subscriber.receive()


class ProactorLike(asyncio.SelectorEventLoop):
    """Windows's default loop cannot watch a descriptor."""

    def add_reader(self, *_):
        raise NotImplementedError


@pytest.mark.parametrize("loop", [asyncio.SelectorEventLoop, ProactorLike])
def test_asyncio_waits_without_blocking_and_survives_cancellation(publisher, loop):
    marker = Marker(stream="all", run="r", seq=0, time=1.0, text="trial 1")

    async def scenario():
        async with AsyncSubscriber(timeout_s=20) as subscriber:
            publisher.recv()
            assert await subscriber.receive(0.01) is None
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(subscriber.receive(), 0.01)
            asyncio.get_running_loop().call_later(0.05, publish, publisher, marker)
            return await anext(aiter(subscriber))

    with asyncio.Runner(loop_factory=loop) as runner:
        assert runner.run(scenario()) == marker


def test_a_key_is_refused_without_the_endpoint_that_it_is_for():
    with pytest.raises(InputError, match="needs --endpoint"):
        Subscriber(server_key="ab" * 32)


@pytest.mark.parametrize("endpoint", ["localhost:5555", "tcp://127.0.0.1", "ipc://@abstract"])
def test_a_malformed_endpoint_is_named(endpoint):
    with pytest.raises(InputError, match="is not an endpoint"):
        Subscriber(endpoint=endpoint)


@pytest.mark.parametrize("prefix", ["predictions/", "tcp://127.0.0.1:5556"])
def test_a_prefix_that_nothing_can_match_is_refused(prefix):
    with pytest.raises(InputError, match="no topic starts with"):
        Subscriber(prefix)
