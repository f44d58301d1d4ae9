"""Applying a speaker's baseline to a model."""

import hashlib

from streamload.frontend.frames import Frames
from streamload.models.model import Listener, Model, speaker_offset
from streamload.pipeline.tiles import tiles


def listener(model: Model, baseline: Frames | None) -> Listener:
    """The baseline is cut like any recording, so it suits a model of any window length."""
    if baseline is None:
        return Listener(model)
    # A baseline takes longer to score than most clips, so a folder's clips share one scoring.
    digest = hashlib.sha256(baseline.tobytes()).digest()
    if digest not in model.offsets:
        model.offsets[digest] = speaker_offset(model, tiles(baseline, model.spec.window_frames))
    return Listener(model, model.offsets[digest])
