"""Applying a speaker's baseline to a model."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from streamload.errors import warn
from streamload.frontend.frames import Frames
from streamload.models.model import Model, Reference
from streamload.models.scoring import FeatureExtractor, WindowScorer, calibrate
from streamload.pipeline.file_windows import file_windows


@dataclass(frozen=True, eq=False)
class Baseline:
    """Someone's ordinary speech, under the name that messages give."""

    name: str
    frames: Frames

    @cached_property
    def digest(self) -> bytes:
        return hashlib.sha256(self.frames.tobytes()).digest()


def scorer_for(
    model: Model, extractor: FeatureExtractor, baseline: Baseline | None
) -> WindowScorer:
    if baseline is None:
        if model.spec.needs_baseline:
            warn(
                f"model {model.task} judges a speaker against their own baseline: "
                "make one with 'streamload enrol NAME', then pass --speaker NAME"
            )
        return WindowScorer(model, extractor)
    # A baseline takes longer to score than most clips, so a folder's clips share one scoring.
    if baseline.digest not in model.references:
        model.references[baseline.digest] = _reference(model, baseline)
    return WindowScorer(model, extractor, model.references[baseline.digest])


def familiar_share(model: Model, frames: Frames) -> float:
    """How much of what the detector took for speech also sounds like speech to `model`."""
    scorer = WindowScorer(model, FeatureExtractor())
    scores = [scorer.score(window) for window in file_windows(frames, model.spec.window_frames)]
    familiar = sum(score.weight for score in scores if score.strangeness <= 1)
    return familiar / sum(score.weight for score in scores) if scores else 1.0


def _reference(model: Model, baseline: Baseline) -> Reference | None:
    """The baseline is cut like any recording, so it suits a model of any window length."""
    windows, head = file_windows(baseline.frames, model.spec.window_frames), model.ensemble.labels
    if not windows:
        cause = f"it needs {model.spec.window_s / 2:g} s of speech: enrol again"
    elif model.ensemble.relative or (head and head.decision.enrolment_share):
        return calibrate(model, windows)
    elif model.spec.resting_label is None:
        cause = "it has no resting label"
    else:
        cause = "it was trained on too few resting clips of any one speaker"
    warn(f"the baseline has no effect on model {model.task}, because {cause}")
    return None
