"""Live vocal emotion, cognitive load and physical load from speech.

>>> import streamload
>>> result = streamload.classify("interview.wav")

Each name is imported when it is first used, so that importing the package costs nothing.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING

from streamload.errors import InputError, StreamloadError, StreamloadWarning

if TYPE_CHECKING:
    from streamload.api.enrolment import enrol
    from streamload.api.learning import evaluate, train
    from streamload.api.prediction import predict, table
    from streamload.api.recordings import classify, classify_files, embed, timeline
    from streamload.api.stream import Stream
    from streamload.messages import Episode, Marker, Prediction, Prosody, Result, Status, Utterance
    from streamload.outputs.exports import export
    from streamload.pipeline.episode_rule import EpisodeRule
    from streamload.study import read_log, summarise
    from streamload.transport.subscriber import AsyncSubscriber, Subscriber

# onnxruntime reports its use to its maker, unless this is set before it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

__all__ = [
    "AsyncSubscriber",
    "Episode",
    "EpisodeRule",
    "InputError",
    "Marker",
    "Prediction",
    "Prosody",
    "Result",
    "Status",
    "Stream",
    "StreamloadError",
    "StreamloadWarning",
    "Subscriber",
    "Utterance",
    "classify",
    "classify_files",
    "embed",
    "enrol",
    "evaluate",
    "export",
    "predict",
    "read_log",
    "summarise",
    "table",
    "timeline",
    "train",
]

_MODULES = {
    "api.enrolment": ("enrol",),
    "api.learning": ("evaluate", "train"),
    "api.prediction": ("predict", "table"),
    "api.recordings": ("classify", "classify_files", "embed", "timeline"),
    "api.stream": ("Stream",),
    "messages": ("Episode", "Marker", "Prediction", "Prosody", "Result", "Status", "Utterance"),
    "outputs.exports": ("export",),
    "pipeline.episode_rule": ("EpisodeRule",),
    "study": ("read_log", "summarise"),
    "transport.subscriber": ("AsyncSubscriber", "Subscriber"),
}


def __getattr__(name: str) -> object:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"streamload.{module}"), name)
    raise AttributeError(f"module 'streamload' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
