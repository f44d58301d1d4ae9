"""Ends for the episodes that a worker started and could not end, as when it was killed."""

import time
from collections.abc import Iterator

from msgspec.structs import replace

from streamload.messages import HIGH_AROUSAL, Episode, Message, Prediction


class OpenEpisodes:
    """Follows one stream's messages."""

    def __init__(self) -> None:
        self._ends: dict[tuple[str, str | None, str], Episode] = {}  # by task, speaker and name
        self._newest: dict[str, Episode] = {}  # by task, for its `run` and `seq`
        self._scored_to_s = 0.0

    def follow(self, message: Message) -> None:
        if isinstance(message, Episode):
            self._newest[message.task] = message
            key = message.task, message.speaker, message.name
            if message.phase == "start":
                self._ends[key] = replace(message, phase="end", end_s=self._scored_to_s)
            else:
                self._ends.pop(key, None)
        elif isinstance(message, Prediction):
            self._scored_to_s = message.end_s
            for (task, speaker, name), end in self._ends.items():
                if (task, speaker) == (message.task, message.speaker):
                    end.end_s, end.peak = message.end_s, max(end.peak, _strength(message, name))

    def ends(self) -> Iterator[Episode]:
        """Each open episode ends with its speaker's newest prediction."""
        for end in list(self._ends.values()):
            newest = self._newest[end.task]
            end.run, end.seq, end.time = newest.run, newest.seq + 1, time.time()
            self.follow(end)
            yield end


def _strength(prediction: Prediction, name: str) -> float:
    if name == HIGH_AROUSAL:
        return (prediction.values or {}).get("arousal", -1)
    return (prediction.probabilities or {}).get(name, 0)
