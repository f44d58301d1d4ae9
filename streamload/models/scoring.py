"""Scoring one stream's windows: its features, and each model applied to them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from streamload.features.window import Window
from streamload.frontend.frames import Floats
from streamload.models.encoder import Encoder
from streamload.models.model import Model
from streamload.models.score import Score


class FeatureExtractor:
    """Method B's input for the windows of one stream. All of the stream's models share it."""

    def features(self, window: Window, encoder: Encoder | None, measures: Sequence[str]) -> Floats:
        """The embedding, then the prosody statistics."""
        measured = np.array([window.prosody[name] for name in measures], np.float32)
        return np.concatenate((self.embedding(window, encoder), measured)) if encoder else measured

    def embedding(self, window: Window, encoder: Encoder) -> Floats:
        if encoder.digest not in window.embeddings:
            window.embeddings[encoder.digest] = self._embed(window, encoder)
        return window.embeddings[encoder.digest]

    def embed_ahead(self, window: Window, models: Sequence[Model]) -> None:
        """Safe on another thread. A window that pools others needs no pass of its own."""
        for model in models:
            if model.encoder and not window.parts:
                self.embedding(window, model.encoder)

    def _embed(self, window: Window, encoder: Encoder) -> Floats:
        if not window.parts:
            return encoder.embed(window.frames)
        sizes = np.array([part.size for part in window.parts], np.float32)
        return sizes / sizes.sum() @ np.stack([self.embedding(x, encoder) for x in window.parts])


class WindowScorer:
    """A model applied to one speaker's windows. `offset` shifts its logits for that speaker."""

    def __init__(
        self, model: Model, extractor: FeatureExtractor, offset: Floats | float = 0.0
    ) -> None:
        model.check_scores_audio()
        self.model, self._extractor = model, extractor
        self._offset = offset  # fixed, so that a lasting mood never becomes the new normal
        hmms = model.ensemble.method_a
        self._hmms = hmms.scorer() if hmms else None

    def score(self, window: Window) -> Score:
        features = self._extractor.features(window, self.model.encoder, self.model.spec.measures)
        hmm_scores = [self._hmms.score(window)] if self._hmms else []
        (score,) = self.model.ensemble.score(features[None], hmm_scores)
        return replace(score, logits=score.logits + self._offset, weight=window.size)


def speaker_offset(model: Model, baseline: Sequence[Window]) -> Floats:
    """The shift of the logits for the speaker whose ordinary speech `baseline` holds."""
    if not (baseline and model.ensemble.labels):
        return np.zeros(len(model.labels), np.float32)
    scorer = WindowScorer(model, FeatureExtractor())
    logits = [scorer.score(window).logits for window in baseline]
    at_rest = np.average(logits, axis=0, weights=[window.size for window in baseline])
    return model.ensemble.labels.decision.offset(at_rest).astype(np.float32)
