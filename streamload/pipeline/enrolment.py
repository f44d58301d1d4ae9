"""Applying a speaker's baseline to a model."""

import hashlib

from streamload.errors import warn
from streamload.frontend.frames import Floats, Frames
from streamload.models.model import Model
from streamload.models.scoring import FeatureExtractor, WindowScorer, speaker_offset
from streamload.pipeline.file_windows import file_windows


def scorer_for(model: Model, extractor: FeatureExtractor, baseline: Frames | None) -> WindowScorer:
    """The baseline is cut like any recording, so it suits a model of any window length."""
    if baseline is None:
        return WindowScorer(model, extractor)
    # A baseline takes longer to score than most clips, so a folder's clips share one scoring.
    digest = hashlib.sha256(baseline.tobytes()).digest()
    if digest not in model.offsets:
        model.offsets[digest] = _offset(model, baseline)
    return WindowScorer(model, extractor, model.offsets[digest])


def _offset(model: Model, baseline: Frames) -> Floats:
    windows, cause = file_windows(baseline, model.spec.window_frames), None
    if model.spec.resting_label is None or not model.ensemble.labels:
        cause = "it has no resting label"
    elif not model.ensemble.labels.decision.enrolment_share:
        cause = "it was trained on too few resting clips of any one speaker"
    elif not windows:
        cause = f"it needs {model.spec.window_s / 2:g} s of talk without a long break: enrol again"
    if cause:
        message = f"the baseline has no effect on model {model.task}, because {cause}"
        warn(message)
    return speaker_offset(model, windows)
