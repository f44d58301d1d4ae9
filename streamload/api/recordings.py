"""Files and arrays in, results out."""

from collections.abc import Iterable, Iterator, Sequence
from os import PathLike

from streamload.api import batch
from streamload.api.analysis import Analysis, ModelName
from streamload.api.audio import Audio, as_text, frames_of, stream_name
from streamload.audio.files import File
from streamload.errors import InputError, warn
from streamload.messages import Message, Result


def classify(
    audio: Audio,
    rate_hz: float | None = None,
    *,
    model: ModelName = "emotion",
    speaker: str | None = None,
    speaking_task: str | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Result:
    """One result for a whole file, or for an array of (samples,) or (samples, channels).

    An array needs `rate_hz`, and its integers are scaled by their type. `speaker` names an
    enrolled baseline. `channel` counts from 1; without it all are mixed. `track` is a file's
    audio track, from 1; without it a warning says which of several was used.

    >>> classify("interview.wav").probabilities["anger"]
    >>> classify(samples, 48_000).label
    """
    if not isinstance(model, str | PathLike):
        raise InputError("classify takes one model: for several, use classify_files or timeline")
    analysis = Analysis.of(model, speaker, speaking_task)
    (result,) = analysis.classify(frames_of(audio, rate_hz, channel, track), stream_name(audio))
    result.file = as_text(audio) if isinstance(audio, str | PathLike) else None
    return result


def classify_files(
    paths: File | Iterable[File],
    *,
    model: ModelName | Sequence[ModelName] = "emotion",
    speaker: str | None = None,
    speaking_task: str | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Iterator[Result]:
    """A result for each file and model, in order, on all cores. Folders are searched.

    A file that cannot be read is left out with a warning.

    >>> {result.file: result.label for result in classify_files("recordings")}
    """
    predictor = batch.Predictor(Analysis.of(model, speaker, speaking_task), channel, track)
    recordings = batch.recordings([paths] if isinstance(paths, str | PathLike) else paths)
    for _, messages in predictor.run(recordings):
        try:
            yield from (message for message in messages if isinstance(message, Result))
        except InputError as error:
            warn(f"left out {error}")


def timeline(
    audio: Audio,
    rate_hz: float | None = None,
    *,
    model: ModelName | Sequence[ModelName] = "emotion",
    speaker: str | None = None,
    speaking_task: str | None = None,
    channel: int | None = None,
    track: int | None = None,
) -> Iterator[Message]:
    """The predictions, utterances and prosody that the daemon would publish for this audio.

    Their `time` counts from the start of the audio.

    >>> [each.label for each in timeline("interview.wav") if isinstance(each, Utterance)]
    """
    analysis = Analysis.of(model, speaker, speaking_task)
    return analysis.timeline(frames_of(audio, rate_hz, channel, track), stream_name(audio))
