"""All that a worker reads from disk: at its start, at a `reload` and at a `use`."""

from typing import NamedTuple

from streamload import baselines
from streamload.daemon.protocol import Scoring
from streamload.daemon.settings import EVERY_STREAM
from streamload.models.folder import load_all
from streamload.models.model import Model
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.stream import Stream


class Setup(NamedTuple):
    scoring: Scoring
    models: list[Model]
    enrolled: dict[str, Baseline]  # by speaker

    @staticmethod
    def load(scoring: Scoring) -> "Setup":
        models = load_all(scoring.models, speaking_task=scoring.speaking_task, prior=scoring.prior)
        return Setup(scoring, models, {}).changed(scoring, reread=[])

    def changed(self, scoring: Scoring, reread: list[str]) -> "Setup":
        """The same models for other speakers. A baseline is read if it is new or in `reread`."""
        enrolled = {}
        for name in filter(None, set(scoring.speakers.values())):
            is_known = name in self.enrolled and name not in reread
            enrolled[name] = self.enrolled[name] if is_known else baselines.load(name)
            Stream(name, self.models, baseline=enrolled[name])  # scored now, and not at the swap
        return Setup(scoring, self.models, enrolled)

    def baseline(self, stream: str) -> Baseline | None:
        speakers = self.scoring.speakers
        name = speakers.get(stream, speakers.get(EVERY_STREAM))
        return self.enrolled[name] if name else None

    def stream(self, name: str) -> Stream:
        return Stream(
            name, self.models, baseline=self.baseline(name), episodes=self.scoring.episodes
        )
