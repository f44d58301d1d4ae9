"""What streamload publishes: a topic, then one of these as a JSON object."""

from typing import Literal

import msgspec

PROTOCOL_VERSION = 1
AFFECT = ("arousal", "valence")  # from -1 to 1, in the `values` of a model that has labels too
HIGH_AROUSAL = "high_arousal"

StreamState = Literal["speech", "no_speech", "dead_input", "device_lost", "paused", "ended"]
ResultState = Literal["ok", "uncertain", "no_speech", "too_short"]
Reason = Literal["weak_evidence", "unfamiliar_sound", "no_baseline", "no_better_than_chance"]


class Envelope(msgspec.Struct, kw_only=True, tag_field="type", tag=str.lower):
    """The keys of every message."""

    version: int = PROTOCOL_VERSION  # of the protocol; new keys and topics do not change it
    stream: str  # the source's name, or `all` for a marker
    run: str  # changes whenever `seq` starts again
    seq: int  # counts within the topic
    time: float  # Unix seconds at which the newest audio was captured

    @property
    def type(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def topic(self) -> str:
        return f"{self.type}/{self.stream}/"


class Scored(Envelope, kw_only=True):
    """What one model makes of a span of speech."""

    task: str  # such as `emotion`
    start_s: float  # where the speech starts, in seconds of the stream's audio
    end_s: float  # where it ends
    state: ResultState  # `ok` or `uncertain`; the others are for whole recordings
    label: str | None  # the most probable class when `state` is `ok`
    reason: Reason | None = None  # why it is `uncertain`
    probabilities: dict[str, float] | None  # by label, in the model's order; they sum to 1
    values: dict[str, float] | None = None  # numbers by name, given when `uncertain` too
    cluster: int | None  # the k-means state
    selected_features: list[str] | None  # that state's top three
    members: dict[str, dict[str, float]] | None  # each member's own probabilities
    model: str  # the task and a digest, which changes with the model
    speaker: str | None = None  # an enrolled name, or `s1`, `s2` and so on; null if not known
    baseline: str | None = None  # the name of the baseline applied

    @property
    def topic(self) -> str:
        return f"{self.type}/{self.task}/{self.stream}/"


class Prediction(Scored, kw_only=True):
    """The newest window, every hop while someone speaks."""


class Utterance(Scored, kw_only=True):
    """A whole stretch of speech, once it has ended."""


class Result(Scored, kw_only=True):
    """A whole recording. Returned by `predict`, never published."""

    speech_s: float = 0.0  # how much speech it pools
    file: str | None = None  # as given
    row: str | None = None  # its name, if the file is a feature table
    speaking_s: float | None = None  # where people are told apart, how long this person spoke
    turns: int | None = None  # how many turns they took
    answer_gap_s: float | None = None  # the median gap before they answer; negative if they cut in


class Episode(Envelope, kw_only=True):
    """A label or high arousal that has held. Every start is followed by its end."""

    task: str  # such as `emotion`
    phase: Literal["start", "end"]  # an end repeats its start's `name`, `start_s` and `speaker`
    name: str  # a label, or `high_arousal`
    start_s: float  # where it first showed, in seconds of the stream's audio
    end_s: float | msgspec.UnsetType = msgspec.UNSET  # where it last showed; absent at the start
    peak: float  # the label's highest probability so far, or the highest arousal
    model: str  # the task and a digest, which changes with the model
    speaker: str | None = None  # an enrolled name, or `s1`, `s2` and so on; null if not known

    @property
    def topic(self) -> str:
        return f"{self.type}/{self.task}/{self.stream}/"


class Prosody(Envelope, kw_only=True):
    """How the speech sounds, every hop while someone speaks. Null where it cannot be measured."""

    start_s: float  # where the measured talk starts, in seconds of the stream's audio
    end_s: float  # where it ends
    pitch_hz: float | None  # the median
    pitch_range_st: float | None = None  # from the 10th to the 90th percentile, in semitones
    voiced_ratio: float | None = None  # the share of speech that has a pitch
    loudness_db: float | None  # the median level of speech, relative to full scale
    loudness_range_db: float | None = None  # from the 10th to the 90th percentile
    syllables_per_s: float | None  # pauses included
    articulation_per_s: float | None = None  # syllables a second between the pauses
    pause_ratio: float | None  # the share of the talk that is pauses of 200 ms or more
    pauses_per_min: float | None = None  # how often those pauses come
    pause_mean_s: float | None = None  # their mean length, or 0 without one
    pause_sd_s: float | None = None  # the standard deviation of their lengths
    pause_max_s: float | None = None  # the longest pause
    run_mean_s: float | None = None  # a run is the speech between two pauses
    run_sd_s: float | None = None  # the standard deviation of the runs' lengths
    run_max_s: float | None = None  # the longest run
    vs_baseline: dict[str, float | None] | None = None  # each minus the enrolled speaker's own
    speaker: str | None = None  # an enrolled name, or `s1`, `s2` and so on; null if not known
    baseline: str | None = None  # the name of the baseline applied

    @property
    def measures(self) -> dict[str, float | None]:
        keys = self.__struct_fields__
        names = keys[keys.index("pitch_hz") : keys.index("vs_baseline")]
        return {name: getattr(self, name) for name in names}


class Status(Envelope, kw_only=True):
    """A stream's health, on each change and every second."""

    state: StreamState  # what the input is doing
    level_db: float | None  # of the last half second, relative to full scale
    clipping: bool = False  # whether the input has hit full scale since the last status
    rate_hz: int | None = None  # the source's own sample rate
    frames_per_s: float | None = None  # 100 when all audio arrives at real speed
    delay_s: float | None = None  # from the capture of the newest audio to its results
    dropped_frames: int = 0  # 10 ms frames lost in this run, to overload or a restart
    hint: str | None = None  # what is wrong with the input, and what to do
    baseline: str | None = None  # the name of the baseline applied


class Marker(Envelope, kw_only=True):
    """A participant or trial marker, from `streamload mark`."""

    text: str  # as the user gave it


Message = Prediction | Utterance | Episode | Prosody | Status | Marker
