"""All that a worker reads from disk: at its start, at a `reload` and at a `use`."""

from typing import NamedTuple, Self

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

    @classmethod
    def load(cls, scoring: Scoring, models: list[Model] | None = None) -> Self:
        """The models are read too, unless they are given."""
        models = models or load_all(
            scoring.models, speaking_task=scoring.speaking_task, prior=scoring.prior
        )
        enrolled = {name: baselines.load(name) for name in set(scoring.speakers.values()) if name}
        for name, baseline in enrolled.items():
            Stream(name, models, baseline=baseline)  # the models score it now, and not at the swap
        return cls(scoring, models, enrolled)

    def baseline(self, stream: str) -> Baseline | None:
        speakers = self.scoring.speakers
        name = speakers.get(stream, speakers.get(EVERY_STREAM))
        return self.enrolled[name] if name else None

    def stream(self, name: str) -> Stream:
        return Stream(name, self.models, baseline=self.baseline(name))
