"""Files and arrays in, results out. Each function takes the keywords of `Options`."""

from collections.abc import Iterable, Iterator
from os import PathLike
from typing import Unpack

from streamload.api import batch
from streamload.api.analysis import Analysis, Options
from streamload.api.audio import Audio, as_text, frames_of, stream_name, streams_of
from streamload.audio.files import File
from streamload.errors import InputError, warn
from streamload.frontend.frames import Floats, Frames
from streamload.messages import Message, Result


def classify(audio: Audio, rate_hz: float | None = None, **options: Unpack[Options]) -> Result:
    """One result for a whole file, or for an array of (samples,) or (samples, channels).

    An array needs `rate_hz`, and its integers are scaled by their type. `speaker` names an
    enrolled baseline. `channel` counts from 1; without it all are mixed. `track` is a file's
    audio track, from 1; without it a warning says which of several was used.

    >>> classify("interview.wav").probabilities["anger"]
    >>> classify(samples, 48_000).label
    """
    if not isinstance(options.get("model", ""), str | PathLike):
        raise InputError("classify takes one model: for several, use classify_files or timeline")
    analysis = Analysis.of(**options)
    if analysis.voices:
        raise InputError("classify gives one result: for one for each voice, use classify_files")
    (result,) = analysis.classify(_frames(analysis, audio, rate_hz), stream_name(audio))
    result.file = as_text(audio) if isinstance(audio, str | PathLike) else None
    return result


def classify_files(paths: File | Iterable[File], **options: Unpack[Options]) -> Iterator[Result]:
    """A result for each file and model, in order, on all cores. Folders are searched.

    A file that cannot be read is left out with a warning.

    >>> {result.file: result.label for result in classify_files("recordings")}
    """
    predictor = batch.Predictor(Analysis.of(**options))
    recordings = batch.recordings([paths] if isinstance(paths, str | PathLike) else paths)
    predictor.check(recordings)
    for _, findings in predictor.run(recordings):
        try:
            yield from (each.message for each in findings if isinstance(each.message, Result))
        except InputError as error:
            warn(f"left out {error}")


def timeline(
    audio: Audio, rate_hz: float | None = None, **options: Unpack[Options]
) -> Iterator[Message]:
    """The messages that the daemon would publish for this audio, but for its status.

    Their `time` counts from the start of the audio.

    >>> [each.label for each in timeline("interview.wav") if isinstance(each, Utterance)]
    """
    analysis = Analysis.of(**options)
    streams = streams_of(audio, stream_name(audio), rate_hz, analysis.channel, analysis.track)
    return (each for name, chunks in streams for each in analysis.timeline(chunks, name))


def embed(audio: Audio, rate_hz: float | None = None, **options: Unpack[Options]) -> Floats | None:
    """The encoder's vector for the speech in a file or an array, or None if there is too little.

    >>> embed("interview.wav").shape
    """
    analysis = Analysis.of(**options)
    return analysis.embed(_frames(analysis, audio, rate_hz))


def _frames(analysis: Analysis, audio: Audio, rate_hz: float | None) -> Iterator[Frames]:
    return frames_of(audio, rate_hz, analysis.channel, analysis.track)
