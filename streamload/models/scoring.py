"""Scoring one stream's windows: its features, and each model applied to them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from msgspec.structs import replace
from numpy.typing import ArrayLike

from streamload.features.window import Window
from streamload.frontend.frames import Floats
from streamload.models.encoder import Encoder
from streamload.models.model import Model, Reference
from streamload.models.score import Score
from streamload.steps import Steps, finish

KEPT_PIECES = 24  # the last few hops', even when other threads run ahead


class FeatureExtractor:
    """Method B's input for the windows of one stream. All of the stream's models share it."""

    def __init__(self) -> None:
        self._pieces: dict[tuple[str, int, int], Floats] = {}  # by encoder, start and stop

    def forget(self) -> None:
        self._pieces.clear()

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
        if window.parts:
            embeddings = np.stack([self.embedding(part, encoder) for part in window.parts])
            return _shares([part.size for part in window.parts]) @ embeddings
        spans = piece_spans(window.size, encoder.piece_frames)
        pieces = [self._piece(window, *span, encoder) for span in spans]
        return _pooled(np.array(pieces), _shares([stop - start for start, stop in spans]))

    def _piece(self, window: Window, start: int, stop: int, encoder: Encoder) -> Floats:
        key = encoder.digest, window.start + start, window.start + stop
        if (piece := self._pieces.get(key)) is None:
            piece = self._pieces[key] = encoder.embed(window.frames[start:stop])
            for old in list(self._pieces)[:-KEPT_PIECES]:
                self._pieces.pop(old, None)
        return piece


class MeanEmbedding:
    """The mean of a recording's windows, by their sizes."""

    def __init__(self, encoder: Encoder) -> None:
        self._encoder, self._total, self._frames = encoder, np.zeros(encoder.width), 0

    def add(self, window: Window, extractor: FeatureExtractor) -> None:
        self._total += window.size * extractor.embedding(window, self._encoder)
        self._frames += window.size

    @property
    def value(self) -> Floats | None:
        """None without any window."""
        return (self._total / self._frames).astype(np.float32) if self._frames else None


def piece_spans(size: int, piece_frames: int) -> list[tuple[int, int]]:
    """Counted back from a window's end, newest first, so live windows share all but the newest.

    A scrap at the start joins its neighbour.
    """
    cuts = range(size - piece_frames, piece_frames // 2 - 1, -piece_frames) if piece_frames else ()
    return [(start, stop) for stop, start in pairwise([size, *cuts, 0])]


def _shares(sizes: Sequence[int]) -> Floats:
    return np.array(sizes, np.float32) / np.float32(sum(sizes))


def _pooled(pieces: Floats, shares: Floats) -> Floats:
    """The mean and deviation of all pieces' hidden states, from those of each piece."""
    if len(pieces) == 1:
        return pieces[0]
    means, deviations = pieces.reshape(len(pieces), 2, -1).swapaxes(0, 1)
    mean = shares @ means
    return np.concatenate((mean, np.sqrt(shares @ (deviations**2 + (means - mean) ** 2))))


class WindowScorer:
    """A model applied to one speaker's windows, against their baseline's `reference` if any."""

    def __init__(
        self, model: Model, extractor: FeatureExtractor, reference: Reference | None = None
    ) -> None:
        model.check_scores_audio()
        self.model, self._extractor, self.reference = model, extractor, reference
        hmms = model.ensemble.method_a
        self._hmms = hmms.scorer() if hmms else None

    def score(self, window: Window) -> Score:
        return finish(self.scoring(window))

    def scoring(self, window: Window) -> Steps[Score]:
        ensemble, (shift, offset) = self.model.ensemble, self.reference or Reference(None)
        self._extractor.embed_ahead(window, [self.model])
        yield
        rows = self._extractor.features(window, self.model.encoder, self.model.spec.measures)[None]
        yield
        hmm_scores = [self._hmms.score(window)] if self._hmms else []
        yield
        if shift is None:
            (score,) = ensemble.score(rows, hmm_scores)
        else:
            (score,) = ensemble.score_change(rows, shift, hmm_scores)
        return replace(score, logits=score.logits + offset, weight=window.size)


def calibrate(model: Model, baseline: Sequence[Window]) -> Reference:
    """The reference for the speaker whose ordinary speech `baseline` holds."""
    extractor, sizes = FeatureExtractor(), [window.size for window in baseline]
    if model.ensemble.relative:
        rows = [extractor.features(each, model.encoder, model.spec.measures) for each in baseline]
        return Reference(np.float32(model.spec.baseline_share) * mean_features(rows, sizes))
    if not model.ensemble.labels:
        return Reference(None)
    scorer = WindowScorer(model, extractor)
    at_rest = np.average([scorer.score(window).logits for window in baseline], 0, sizes)
    return Reference(None, model.ensemble.labels.decision.offset(at_rest).astype(np.float32))


def mean_features(rows: ArrayLike, sizes: ArrayLike) -> Floats:
    """The mean of windows by their sizes. A feature is NaN only if no window could measure it."""
    weights = np.isfinite(rows) * np.asarray(sizes)[:, None]
    with np.errstate(invalid="ignore"):
        return ((np.nan_to_num(rows) * weights).sum(axis=0) / weights.sum(axis=0)).astype(
            np.float32
        )
