"""The live pipeline inside the caller's own process."""

import time
from collections.abc import Sequence

import numpy as np

from streamload import baselines
from streamload.api.analysis import Analysis, ModelName
from streamload.api.audio import as_samples
from streamload.api.speakers import VoicesChoice, choose_voices
from streamload.api.threads import one_blas_thread
from streamload.audio.resample import Conditioner, Samples
from streamload.errors import InputError
from streamload.frontend.analyser import Analyser, samples_for
from streamload.frontend.frames import STEP_SAMPLES, Floats
from streamload.messages import Message
from streamload.names import check_name
from streamload.pipeline import stream
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule

# Each pass through the pipeline has a fixed cost, so small chunks wait for this many frames.
# It divides the hop, so no prediction waits.
BATCH_FRAMES = 10


class Stream:
    """Live audio, a chunk at a time. The size of the chunks changes no result.

    It is one person's unless `voices` gives a count of people, "auto" or enrolled names.

    >>> stream = Stream(48_000)
    >>> for chunk in chunks:
    ...     for message in stream.push(chunk):
    ...         print(message)
    >>> last = stream.flush()
    """

    def __init__(
        self,
        rate_hz: float,
        *,
        model: ModelName | Sequence[ModelName] = "emotion",
        speaker: str | None = None,
        voices: VoicesChoice = None,
        speaking_task: str | None = None,
        prior: str = "everyday",
        channel: int | None = None,
        episodes: EpisodeRule = DEFAULT_RULE,
        name: str = "stream",
    ) -> None:
        analysis = Analysis.of(model, speaker, speaking_task, prior=prior)
        self._conditioner = Conditioner(rate_hz, channel)
        self._analyser = Analyser()
        with one_blas_thread:
            self._stream = stream.Stream(
                check_name(name, "stream"),
                analysis.models(),
                baseline=analysis.baseline,
                voices=choose_voices(voices, speaker=speaker),
                episodes=episodes,
            )
        self._held: list[Floats] = []
        self._samples_to_batch = samples_for(BATCH_FRAMES)
        self._has_ended = False

    @property
    def speaking(self) -> bool:
        """Whether a stretch of speech is under way."""
        return self._stream.speaking

    def push(self, samples: Samples) -> list[Message]:
        """Take (samples,) or (samples, channels), captured just now; return what they complete."""
        if self._has_ended:
            raise InputError("this stream has been flushed: make a new one for more audio")
        self._held.append(self._conditioner.push(as_samples(samples)))
        self._samples_to_batch -= len(self._held[-1])
        if self._samples_to_batch > 0:
            return []
        batch_samples = BATCH_FRAMES * STEP_SAMPLES
        self._samples_to_batch = self._samples_to_batch % batch_samples or batch_samples
        with one_blas_thread:
            return self._process()

    def use(self, speaker: str | None) -> None:
        """Compare with this enrolled baseline, or with none, from the next window on."""
        with one_blas_thread:
            self._stream.use_baseline(None if speaker is None else baselines.load(speaker))

    def flush(self) -> list[Message]:
        """End the stream, and with it any utterance under way."""
        if self._has_ended:
            return []
        self._has_ended = True
        self._held.append(self._conditioner.flush())
        with one_blas_thread:
            return self._process() + self._stream.flush()

    def _process(self) -> list[Message]:
        mono, self._held = np.concatenate(self._held), []
        return self._stream.push(self._analyser.push(mono), time.time())
