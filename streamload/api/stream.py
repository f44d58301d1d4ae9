"""The live pipeline inside the caller's own process."""

import time
from collections.abc import Sequence

import numpy as np

from streamload import baselines
from streamload.api.analysis import Analysis, ModelName
from streamload.api.audio import as_samples
from streamload.api.speakers import VoicesChoice, choose_voices
from streamload.api.threads import one_blas_thread
from streamload.audio import EACH, MAX_CHANNELS, Channel
from streamload.audio.resample import Conditioner, Samples
from streamload.errors import InputError
from streamload.frontend.analyser import samples_for
from streamload.frontend.crosstalk import ChannelAnalyser
from streamload.frontend.frames import Floats
from streamload.messages import Message
from streamload.names import channel_names, check_name
from streamload.pipeline import stream
from streamload.pipeline.episode_rule import DEFAULT_RULE, EpisodeRule

# Each pass through the pipeline has a fixed cost, so small chunks wait until they can bring a
# message. Where any frame could, they wait for a batch, which divides the hop and so delays no
# prediction.
BATCH_FRAMES = 10


class Stream:
    """Live audio, a chunk at a time. The size of the chunks changes no result.

    It is one person's unless `voices` gives a count of people, "auto" or enrolled names.
    With `channel="each"`, its two channels (or `channels`) are the streams NAME-1 and NAME-2.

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
        channel: Channel = None,
        channels: int | None = None,
        episodes: EpisodeRule = DEFAULT_RULE,
        name: str = "stream",
    ) -> None:
        analysis = Analysis.of(model, speaker, speaking_task, prior=prior, channel=channel)
        self._is_each, name = channel == EACH, check_name(name, "stream")
        if channels is not None and not (self._is_each and 1 <= channels <= MAX_CHANNELS):
            raise InputError(f'channels takes 1 to {MAX_CHANNELS}, and only with channel="each"')
        names = channel_names(name, channels or 2) if self._is_each else [name]
        self._conditioner = Conditioner(rate_hz, channel)
        self._analyser = ChannelAnalyser(len(names))
        self._voices = choose_voices(voices, speaker=speaker)
        with one_blas_thread:
            self._streams = {
                name: stream.Stream(
                    name,
                    analysis.models(),
                    baseline=analysis.baseline,
                    voices=self._voices,
                    episodes=episodes,
                )
                for name in names
            }
        self._frames_done = 0
        self._unsent: list[Message] = []
        self._held: list[Floats] = []
        self._held_at = 0.0  # when the newest of them came
        self._samples_taken = 0
        self._due = self._next_due()
        self._has_ended = False

    @property
    def speaking(self) -> bool:
        """Whether a stretch of speech is under way."""
        self._process_on_reaching(self._next_batch())
        return any(each.speaking for each in self._streams.values())

    def push(self, samples: Samples) -> list[Message]:
        """Take (samples,) or (samples, channels), captured just now; return what they complete."""
        if self._has_ended:
            raise InputError("this stream has been flushed: make a new one for more audio")
        samples, count = as_samples(samples), len(self._streams)
        if self._is_each and (samples.shape[1:] or (1,)) != (count,):
            raise InputError(f"expected (samples, {count}), not {samples.shape}: pass channels")
        self._conditioner.hold(samples)
        self._held_at = time.time()
        self._process_on_reaching(self._due)
        return self._take_unsent()

    def use(self, speaker: str | None, stream: str | None = None) -> None:
        """Apply this enrolled baseline, or none, to one channel's stream or to all.

        A new name is a new person, so the open utterance and episodes end, in the next messages.
        """
        if stream is not None and stream not in self._streams:
            raise InputError(f"no stream is called {stream}: they are {', '.join(self._streams)}")
        baseline = None if speaker is None else baselines.load(speaker)
        self._process_on_reaching(self._frames_done + 1)
        with one_blas_thread:
            for each in [self._streams[stream]] if stream else self._streams.values():
                if not self._voices and speaker != (each.baseline and each.baseline.name):
                    self._unsent += each.skip_to(self._frames_done)
                each.use_baseline(baseline)
        self._due = self._next_due()

    def flush(self) -> list[Message]:
        """End the stream, and with it any utterance under way."""
        if self._has_ended:
            return []
        self._has_ended = True
        self._hold(self._conditioner.flush())
        self._process()
        with one_blas_thread:
            return self._take_unsent() + [
                m for each in self._streams.values() for m in each.flush()
            ]

    def _hold(self, samples: Floats) -> None:
        self._held.append(samples)
        self._samples_taken += len(samples)

    def _next_batch(self) -> int:
        return (self._frames_done // BATCH_FRAMES + 1) * BATCH_FRAMES

    def _next_due(self) -> int:
        due = min(each.next_message for each in self._streams.values())
        return due if due > self._frames_done else self._next_batch()

    def _process_on_reaching(self, frame: int) -> None:
        wanted = samples_for(frame) - self._samples_taken
        if not self._has_ended and len(samples := self._conditioner.release(wanted)):
            self._hold(samples)
        if self._samples_taken >= samples_for(frame):
            self._process()

    def _process(self) -> None:
        samples = np.concatenate([part.reshape(-1, len(self._streams)) for part in self._held])
        self._held = []
        with one_blas_thread:
            channels = self._analyser.push(samples)
            self._frames_done += len(channels[0])
            for each, frames in zip(self._streams.values(), channels, strict=True):
                self._unsent += each.push(frames, self._held_at)
        self._due = self._next_due()

    def _take_unsent(self) -> list[Message]:
        messages, self._unsent = self._unsent, []
        return messages
