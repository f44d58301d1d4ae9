"""All that a worker reads from disk: at its start, at a `reload` and at a `use`."""

from typing import TYPE_CHECKING, NamedTuple

from streamload import baselines
from streamload.api.speakers import choose_voices
from streamload.daemon.protocol import EVERY_STREAM, Scoring
from streamload.models.folder import load_all
from streamload.models.model import Model
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.stream import Stream

if TYPE_CHECKING:
    from streamload.pipeline.voices import Voices


class Setup(NamedTuple):
    scoring: Scoring
    models: list[Model]
    enrolled: dict[str, Baseline]  # by speaker
    voices: dict[str, "Voices | None"]  # by what was typed

    @staticmethod
    def load(scoring: Scoring) -> "Setup":
        models = load_all(scoring.models, speaking_task=scoring.speaking_task, prior=scoring.prior)
        voices = {text: choose_voices(text) for text in set(scoring.voices.values())}
        for text, own in voices.items():
            Stream(text, models, voices=own)  # their baselines are scored now, as below
        return Setup(scoring, models, {}, voices).changed(scoring, reread=[])

    def changed(self, scoring: Scoring, reread: list[str]) -> "Setup":
        """The same models for other speakers. A baseline is read if it is new or in `reread`."""
        enrolled = {}
        for name in filter(None, set(scoring.speakers.values())):
            is_known = name in self.enrolled and name not in reread
            enrolled[name] = self.enrolled[name] if is_known else baselines.load(name)
            Stream(name, self.models, baseline=enrolled[name])  # scored now, and not at the swap
        return Setup(scoring, self.models, enrolled, self.voices)

    def baseline(self, stream: str) -> Baseline | None:
        speakers = self.scoring.speakers
        name = speakers.get(stream, speakers.get(EVERY_STREAM))
        return self.enrolled[name] if name else None

    def voices_of(self, stream: str) -> "Voices | None":
        text = self.scoring.voices_of(stream)
        return None if text is None else self.voices[text]

    def held_frames(self, stream: str) -> int:
        if not self.voices_of(stream):
            return 0
        from streamload.voices import MOST_HELD_FRAMES  # nothing of it is loaded unless asked for

        return MOST_HELD_FRAMES

    def stream(self, name: str) -> Stream:
        voices, episodes = self.voices_of(name), self.scoring.episodes
        baseline = None if voices else self.baseline(name)
        return Stream(name, self.models, baseline=baseline, voices=voices, episodes=episodes)
