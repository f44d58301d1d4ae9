"""Applying a speaker's baseline to a model."""

from streamload.frontend.frames import Frames
from streamload.models.model import Listener, Model
from streamload.pipeline.tiles import tiles


def listener(model: Model, baseline: Frames | None) -> Listener:
    """The baseline is cut like any recording, so it suits a model of any window length."""
    return Listener(model, [] if baseline is None else tiles(baseline, model.spec.window_frames))
