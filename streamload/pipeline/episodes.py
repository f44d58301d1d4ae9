"""Episodes: a start once a label or high arousal has held, and an end once it has gone."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from msgspec import UNSET

from streamload.features.window import HOP_FRAMES, WINDOW_FRAMES
from streamload.frontend.frames import FRAMES_PER_S, seconds
from streamload.messages import HIGH_AROUSAL, Episode, Message, Prediction, Prosody, Scored
from streamload.models.model import Model
from streamload.pipeline.envelopes import Stamp
from streamload.pipeline.episode_rule import EpisodeRule
from streamload.pipeline.live_windows import FIRST_WINDOW_FRAMES

AROUSAL_SLACK = 0.15  # high arousal lasts while it stays within this of the threshold
MOST_NEW_FRAMES = FIRST_WINDOW_FRAMES + HOP_FRAMES  # a long window may hold silence besides


class _Sign(NamedTuple):
    """What one prediction shows of one name."""

    strength: float  # the label's probability, or the arousal
    is_clear: bool  # a clear sign counts towards a start; a faint one only keeps an episode going


@dataclass(eq=False)
class _Spell:
    """Signs of one name, from one speaker and model. It is an episode once it has held."""

    name: str
    first: Prediction
    start: int
    stop: int = 0
    deadline: int = 0  # it is over unless a sign comes by this frame
    clear_frames: int = 0
    peak: float = -float("inf")
    has_started: bool = False


class Episodes:
    """Puts episodes among a stream's messages. `stamp` takes a topic and its newest frame."""

    def __init__(
        self, models: Sequence[Model], rule: EpisodeRule, stamp: Callable[[str, int], Stamp]
    ) -> None:
        self.rule, self._stamp = rule, stamp
        self._spells: list[_Spell] = []
        self._scored_to: dict[tuple[str, str | None], int] = {}  # by task and speaker
        self._now = 0
        self.swap(models)

    @property
    def deadlines(self) -> list[int]:
        """Advancing past one of these frames may end an episode."""
        return [spell.deadline for spell in self._spells]

    def swap(self, models: Sequence[Model]) -> None:
        """The episodes of a model that has gone end before the next message."""
        self._specs = {model.id: model.spec for model in models}
        for spell in self._spells:
            if spell.first.model not in self._specs:
                spell.deadline = min(spell.deadline, self._now - 1)

    def follow(self, messages: Iterable[Message]) -> Iterator[Message]:
        """Pass `messages` on: each after the ends due by then, and before the starts it brings."""
        for message in messages:
            if isinstance(message, Scored | Prosody):
                yield from self.advance(_frames(message.end_s))
            yield message
            if isinstance(message, Prediction):
                yield from self._add(message)

    def advance(self, frame: int) -> list[Episode]:
        """Let time pass. No message that ends before `frame` may be still to come."""
        self._now = max(self._now, frame)
        due = [spell for spell in self._spells if spell.deadline < self._now]
        due.sort(key=lambda spell: spell.deadline)
        return [end for spell in due for end in self._end(spell, spell.deadline + 1)]

    def close(self, frame: int) -> list[Episode]:
        """End every episode, at a gap or the end of the stream."""
        ends = self.advance(frame)
        return ends + [end for spell in list(self._spells) for end in self._end(spell, frame)]

    def _add(self, prediction: Prediction) -> Iterator[Episode]:
        key, stop = (prediction.task, prediction.speaker), _frames(prediction.end_s)
        start = max(_frames(prediction.start_s), self._scored_to.get(key, 0))
        start, self._scored_to[key] = max(start, stop - MOST_NEW_FRAMES), stop
        signs = self._signs(prediction)
        own = {each.name: each for each in self._spells if _key(each) == key}
        for name, spell in own.items():
            if name not in signs and not spell.has_started:
                self._spells.remove(spell)
        # A model with a longer window spans longer pauses, and so do its episodes.
        longer = self._specs[prediction.model].window_frames - WINDOW_FRAMES
        for name, sign in signs.items():
            if name not in own:
                if not sign.is_clear:
                    continue
                own[name] = _Spell(name, prediction, start)
                self._spells.append(own[name])
            spell = own[name]
            spell.stop, spell.deadline = stop, stop + _frames(self.rule.release_s) + longer
            spell.clear_frames += (stop - start) * sign.is_clear
            spell.peak = max(spell.peak, sign.strength)
            if not spell.has_started and spell.clear_frames >= _frames(self.rule.hold_s):
                yield from self._start(spell)

    def _signs(self, prediction: Prediction) -> dict[str, _Sign]:
        signs: dict[str, _Sign] = {}
        # A model of numbers alone rates on its user's own scale, which has no known threshold.
        if prediction.reason not in (None, "weak_evidence") or not prediction.probabilities:
            return signs
        top = max(prediction.probabilities, key=prediction.probabilities.__getitem__)
        if top != self._specs[prediction.model].resting_label:
            signs[top] = _Sign(prediction.probabilities[top], top == prediction.label)
        arousal = (prediction.values or {}).get("arousal")
        if arousal is not None and arousal >= self.rule.arousal - AROUSAL_SLACK:
            signs[HIGH_AROUSAL] = _Sign(arousal, arousal >= self.rule.arousal)
        return signs

    def _start(self, spell: _Spell) -> Iterator[Episode]:
        """A speaker has one label at a time, so a new one's start ends the last one's episode."""
        for other in list(self._spells):
            is_rival = _key(other) == _key(spell) and HIGH_AROUSAL not in (other.name, spell.name)
            if is_rival and other is not spell:
                yield from self._end(other, spell.stop)
        spell.has_started = True
        yield self._message(spell, "start", spell.stop)

    def _end(self, spell: _Spell, frame: int) -> Iterator[Episode]:
        self._spells.remove(spell)
        if spell.has_started:
            yield self._message(spell, "end", frame)

    def _message(self, spell: _Spell, phase: Literal["start", "end"], frame: int) -> Episode:
        return Episode(
            **self._stamp(f"episode/{spell.first.task}", frame),
            task=spell.first.task,
            phase=phase,
            name=spell.name,
            start_s=seconds(spell.start),
            end_s=seconds(spell.stop) if phase == "end" else UNSET,
            peak=spell.peak,
            model=spell.first.model,
            speaker=spell.first.speaker,
        )


def _key(spell: _Spell) -> tuple[str, str | None]:
    return spell.first.task, spell.first.speaker


def _frames(time_s: float) -> int:
    return round(time_s * FRAMES_PER_S)
