"""Numbering a stream's messages."""

import secrets
from collections import Counter
from typing import TypedDict


class Stamp(TypedDict):
    stream: str
    run: str
    seq: int
    time: float


class Envelopes:
    """One run of one stream: each of its topics counts from 0."""

    def __init__(self, stream: str) -> None:
        self.stream = stream
        self._run = secrets.token_hex(4)
        self._counts: Counter[str] = Counter()

    def stamp(self, topic: str, time: float) -> Stamp:
        """`topic` is any text that tells this stream's topics apart."""
        seq = self._counts[topic]
        self._counts[topic] += 1
        return Stamp(stream=self.stream, run=self._run, seq=seq, time=time)
