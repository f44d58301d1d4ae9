"""The choices that apply to every recording of a call: models, speaker and channel."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict

import numpy as np
from msgspec import structs

from streamload import baselines
from streamload.api.speakers import VoicesChoice, choose_voices
from streamload.api.threads import Lookahead, one_blas_thread
from streamload.audio import EACH, Channel
from streamload.errors import InputError
from streamload.frontend.frames import Floats, Frames, no_frames, seconds
from streamload.messages import Message, Prosody, Result
from streamload.models.encoder import Encoder
from streamload.models.folder import load_all
from streamload.models.model import Model
from streamload.models.scoring import MeanEmbedding
from streamload.models.shipped import SPEC_FILE, find
from streamload.pipeline import prosody, recording
from streamload.pipeline.channel_turns import OWN, channel_talk, own_turns
from streamload.pipeline.enrolment import Baseline
from streamload.pipeline.envelopes import Envelopes
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule
from streamload.pipeline.turns import turn_taking

if TYPE_CHECKING:
    from streamload.pipeline.voices import Voices

ModelName = str | PathLike[str]
"""A model's folder, or the name of a shipped one."""


class Options(TypedDict, total=False):
    """The keywords of `Analysis.of`, which `predict` and each function of the API pass on."""

    model: ModelName | Sequence[ModelName]
    speaker: str | None
    speaking_task: str | None
    prior: str
    channel: Channel
    track: int | None
    episodes: EpisodeRule
    voices: VoicesChoice
    turns: str | PathLike[str] | None


@dataclass(frozen=True, eq=False)
class Analysis:
    """Small enough to send to a worker with each file: it names the models and holds none."""

    folders: tuple[Path, ...]
    versions: tuple[bytes, ...]  # each `model.json`, so that a retrained model is loaded again
    speaking_task: str | None
    baseline: Baseline | None
    prior: str
    channel: Channel
    track: int | None
    episodes: EpisodeRule
    voices: "Voices | None"

    @classmethod
    def of(
        cls,
        model: ModelName | Sequence[ModelName] = "emotion",
        speaker: str | None = None,
        speaking_task: str | None = None,
        *,
        prior: str = "everyday",
        channel: Channel = None,
        track: int | None = None,
        episodes: EpisodeRule = DEFAULT_RULE,
        voices: VoicesChoice = None,
        turns: str | PathLike[str] | None = None,
    ) -> "Analysis":
        names = [model] if isinstance(model, str | PathLike) else model
        if not names:
            raise InputError("give at least one model")
        folders = [find(name if isinstance(name, str) else Path(name)).absolute() for name in names]
        specs = [folder / SPEC_FILE for folder in folders]
        versions = [spec.read_bytes() if spec.is_file() else b"" for spec in specs]
        if speaker is not None and channel == EACH:
            raise InputError("--speaker is one person's baseline: choose their --channel")
        people = choose_voices(voices, turns, speaker)
        if people and channel == EACH:
            raise InputError(
                "--channel each takes a channel as one person: drop --voices and --turns"
            )
        baseline = None if speaker is None else baselines.load(speaker)
        analysis = cls(
            tuple(folders),
            tuple(versions),
            speaking_task,
            baseline,
            prior,
            channel,
            track,
            episodes,
            people,
        )
        analysis.models()  # a bad model is one error now, not one for each file
        return analysis

    @property
    def tells_people_apart(self) -> bool:
        return self.channel == EACH or self.voices is not None

    def models(self) -> list[Model]:
        return _loaded(self.folders, self.versions, self.speaking_task, self.prior)

    def classify(
        self, chunks: Iterable[Frames], name: str, embedding: MeanEmbedding | None = None
    ) -> list[Result]:
        with one_blas_thread:
            return recording.classify(
                chunks,
                self.models(),
                name=name,
                baseline=self.baseline,
                prefetcher=Lookahead,
                embedding=embedding,
            )

    def results(
        self,
        chunks: Iterable[Frames],
        name: str,
        *,
        prosody: bool,
        embedding: MeanEmbedding | None = None,
    ) -> list[Result | Prosody]:
        if self.voices:
            from streamload.pipeline import conversation

            with one_blas_thread:
                return conversation.classify(
                    chunks,
                    self.models(),
                    name=name,
                    voices=self.voices,
                    with_prosody=prosody,
                    prefetcher=Lookahead,
                )
        measured: list[Prosody] = []
        chunks = self.measuring(chunks, name, measured) if prosody else chunks
        classify = self._classify_channel if self.channel == EACH else self.classify
        return [*classify(chunks, name, embedding), *measured]

    def _classify_channel(
        self, chunks: Iterable[Frames], name: str, embedding: MeanEmbedding | None
    ) -> list[Result]:
        """The results of one person's channel, with how they take turns."""
        speech = [no_frames()["speech"]]

        def noted(frames: Frames) -> Frames:
            speech.append(frames["speech"].copy())
            return frames

        results = self.classify(map(noted, chunks), name, embedding)
        taking = turn_taking(channel_talk(np.concatenate(speech)), OWN)
        return [structs.replace(result, **taking) for result in results]

    def encoder(self) -> Encoder:
        if self.voices:
            raise InputError("an embedding is of all the speech: drop --voices and --turns")
        for model in self.models():
            if model.encoder:
                return model.encoder
        raise InputError(f"model {model.task} has no encoder, so it gives no embeddings")

    def embed(self, chunks: Iterable[Frames]) -> Floats | None:
        """The mean over the windows that a result pools, or None if there are none."""
        embedding = MeanEmbedding(self.encoder())
        with one_blas_thread:
            recording.classify(chunks, [], name="", embedding=embedding)
        return embedding.value

    def timeline(self, chunks: Iterable[Frames], name: str) -> Iterator[Message]:
        if self.voices:
            from streamload.pipeline import conversation

            play = partial(conversation.timeline, voices=self.voices)
        else:
            play = partial(recording.timeline, baseline=self.baseline)
        with one_blas_thread:
            yield from play(
                chunks, self.models(), name=name, episodes=self.episodes, prefetcher=Lookahead
            )

    def measuring(
        self, chunks: Iterable[Frames], name: str, measured: list[Prosody]
    ) -> Iterator[Frames]:
        """Pass `chunks` on, and add their prosody to `measured`."""
        envelopes, held, start = Envelopes(name), [no_frames()], 0

        def report(frames: Frames) -> None:
            end_s = seconds(start + len(frames))
            turns = own_turns(frames) if self.channel == EACH else [frames]
            measured.append(
                prosody.of_recording(turns, start, self.baseline, envelopes.stamp("", end_s))
            )
            measured[-1].end_s = end_s

        for frames in chunks:
            held.append(frames)
            while sum(map(len, held)) > prosody.PART_FRAMES:
                part, rest = np.split(np.concatenate(held), [prosody.PART_FRAMES])
                report(part)
                held, start = [rest], start + len(part)
            yield frames
        report(np.concatenate(held))


@lru_cache(maxsize=4)
def _loaded(
    folders: tuple[Path, ...], versions: tuple[bytes, ...], speaking_task: str | None, prior: str
) -> list[Model]:
    return load_all(folders, speaking_task=speaking_task, prior=prior)
