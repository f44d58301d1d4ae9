"""Messages like a daemon's, with any field replaced."""

import time

from streamload.messages import Episode, Marker, Prediction, Prosody, Status, Utterance

PROBABILITIES = {"anger": 0.75, "neutral": 0.1875, "sadness": 0.0625}  # exact in float32


def _message(kind, defaults, fields):
    envelope = {"stream": "mic", "run": "r", "seq": 0, "time": time.time()}
    return kind(**envelope | defaults | fields)


def prediction(kind=Prediction, **fields):
    defaults = {
        "task": "emotion",
        "start_s": 1.5,
        "end_s": 4.5,
        "state": "ok",
        "label": "anger",
        "probabilities": PROBABILITIES,
        "cluster": 2,
        "selected_features": ["mfcc_2", "mfcc_1", "mfcc_9"],
        "members": {"svm": PROBABILITIES, "knn": {"anger": 0.1, "neutral": 0.3, "sadness": 0.6}},
        "model": "emotion@3f9a1c",
    }
    return _message(kind, defaults, fields)


def utterance(**fields):
    return prediction(Utterance, **fields)


def episode(**fields):
    """A start, or with `end_s` an end."""
    phase = "end" if "end_s" in fields else "start"
    defaults = {"task": "emotion", "name": "anger", "start_s": 1.5, "peak": 0.75}
    return _message(Episode, {"phase": phase, "model": "emotion@3f9a1c", **defaults}, fields)


def prosody(**fields):
    measures = {"pitch_hz": 212.0, "loudness_db": -24.0, "syllables_per_s": None}
    return _message(
        Prosody, {"start_s": 0.0, "end_s": 4.5, "pause_ratio": 0.25, **measures}, fields
    )


def status(**fields):
    return _message(Status, {"state": "speech", "level_db": -21.0}, fields)


def marker(text, **fields):
    return _message(Marker, {"stream": "all", "text": text}, fields)
