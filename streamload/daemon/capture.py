"""The capture process: sources to frames, pushed to one inference worker."""

from collections import deque

from streamload.audio.block import WAIT_S, Block
from streamload.audio.sources import open_source
from streamload.daemon.feed import Feed
from streamload.daemon.link import Link, serve
from streamload.daemon.outlet import LINGER_S, Outlet
from streamload.daemon.protocol import PATIENCE_S, STARTING_S, CaptureJob, Finish, Run

DEVICE_S = 6.0  # a wireless microphone can take seconds to open


class Capture:
    """Reads its sources in turn. Each read sleeps until its samples exist, so one thread does."""

    def __init__(self, job: CaptureJob, link: Link) -> None:
        self._link, self._outlet = link, Outlet(job)
        self._feeds: deque[Feed] = deque()
        for spec in job.sources:
            link.enter("starting", DEVICE_S if spec.kind == "mic" else STARTING_S)
            self._feeds.append(Feed(spec, open_source(spec, job.options), job.take, job.restarts))
        link.positions = lambda: {feed.name: feed.position for feed in self._feeds}
        link.enter("held")

    def run(self) -> None:
        link = self._link
        while self._feeds:
            match link.order(wait_s=WAIT_S if link.phase == "held" else 0):
                case Run(on) if on != (link.phase == "running"):
                    self._switch(on)
                case Finish():
                    while self._feeds:
                        self._pass_on(Block(last=True))
                case None if link.phase == "running":
                    feed = self._feeds[0]
                    self._pass_on(feed.source.read(feed.wanted))
            link.beat()
        link.enter(link.phase, LINGER_S + PATIENCE_S)
        self._outlet.finish()

    def _switch(self, on: bool) -> None:
        self._link.enter(self._link.phase, DEVICE_S)
        for feed in self._feeds:
            if on:
                self._outlet.offer(feed.news(feed.source.start()))
            else:
                feed.source.stop()
                feed.interrupt()
        self._link.enter("running" if on else "held", DEVICE_S if on else PATIENCE_S)

    def _pass_on(self, block: Block) -> None:
        """Send what the first feed makes of `block`, and give the next feed its turn."""
        feed = self._feeds[0]
        self._link.patience_s = DEVICE_S if block.problem else PATIENCE_S
        for packet in feed.push(block):
            if not packet.live or packet.last:
                while not self._outlet.offer(packet, WAIT_S):
                    self._link.beat()
            elif not self._outlet.offer(packet):
                feed.dropped_frames += len(packet.frames)
        if block.last:
            self._feeds.popleft()
        else:
            self._feeds.rotate(-1)


if __name__ == "__main__":
    serve(lambda job, link: Capture(job, link).run(), CaptureJob)
