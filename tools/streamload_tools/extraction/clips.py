"""One row's frames, windows and features, as it is and in altered copies."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path

import numpy as np
import soxr

from streamload import paths
from streamload.audio.files import decode, read
from streamload.corpora import Row
from streamload.errors import InputError
from streamload.features.prosody import MODEL_MEASURES
from streamload.features.window import WINDOW_FRAMES, Window
from streamload.frontend.analyser import analyse, analyse_chunks
from streamload.frontend.frames import Floats, Frames, no_frames, seconds
from streamload.models.encoder import Encoder
from streamload.models.scoring import FeatureExtractor
from streamload.pipeline.file_windows import file_windows
from streamload.pipeline.frame_buffer import FrameBuffer
from streamload.pipeline.gate import Span, stretches
from streamload.pipeline.live_windows import SHORTEST_FRAMES, live_windows
from streamload_tools.extraction import augment
from streamload_tools.extraction.cache import cached, digest, file_digest, front_end_digest

SPEEDS = (0.9, 1.1)
FINGERPRINT_LENGTH = 10


@dataclass(frozen=True)
class Sounds:
    """The recordings that alter clips: noises to mix in, and rooms' impulse responses."""

    noises: Sequence[Row] = ()
    rooms: Sequence[Row] = ()

    @cached_property
    def acoustics(self) -> augment.Acoustics:
        return augment.Acoustics(*map(_samples_of_each, (self.noises, self.rooms)))

    @cached_property
    def digest(self) -> str:
        return digest(*map(_content, self.noises), "rooms", *map(_content, self.rooms))

    def __reduce__(self) -> tuple[type["Sounds"], tuple[Sequence[Row], Sequence[Row]]]:
        """A worker reads the files itself, if it finds that it needs them."""
        return Sounds, (self.noises, self.rooms)


@dataclass(frozen=True, eq=False)
class ClipFeatures:
    """One copy of a row: first the windows of a file's result, then a sample of its live ones."""

    row: Row
    fingerprint: str
    features: Floats  # (windows, features)
    file_window_count: int = 1
    spans: Sequence[Span] = (Span(0, 1),)  # a row of a table is one window, without frames
    frames: Frames = field(default_factory=no_frames)

    def windows(self) -> list[Window]:
        buffer = FrameBuffer(0)
        buffer.append(self.frames)
        return [buffer.window(*span) for span in self.spans]


@dataclass(frozen=True)
class ClipExtractor:
    """All that a worker needs to turn rows into features."""

    encoder: Encoder | None = None
    window_frames: int = WINDOW_FRAMES
    altered_copies: int = 0
    seed: int = 0
    sounds: Sounds = field(default_factory=Sounds)
    is_gated: bool = True  # if not, all sound counts as speech, as examples of noise need
    cache: Path = field(default_factory=paths.cache_dir)

    def extract(self, row: Row) -> list[ClipFeatures]:
        """The row as it is, then its altered copies. Raises `InputError` if it cannot be used."""
        copies = [self._measure(row, frames_of(row, self.cache))]
        for number in range(1, 1 + self.altered_copies):
            with suppress(InputError):  # a copy that drowned in its noise is no loss
                copies.append(self._measure(row, self._altered(row, number)))
        return copies

    def _altered(self, row: Row, number: int) -> Frames:
        draw = digest(_content(row), number, self.seed, self.sounds.digest)

        def alter() -> Frames:
            rng = np.random.default_rng(int(draw, 16))
            faster = augment.at_speed(samples_of(row), rng.uniform(*SPEEDS))
            return analyse(augment.channel(faster, rng, self.sounds.acoustics))

        return cached(self.cache, digest(draw, _augmentation_digest(), front_end_digest()), alter)

    def _measure(self, row: Row, frames: Frames) -> ClipFeatures:
        length, encoder, extractor = self.window_frames, self.encoder, FeatureExtractor()
        if not self.is_gated:
            frames["speech"] = frames["level_db"] > frames["level_db"].max(initial=-70) - 30
        in_file = file_windows(frames, length)
        if not in_file:
            least = f"{seconds(SHORTEST_FRAMES):g} s of speech"
            if length != WINDOW_FRAMES:
                least = f"{seconds(length // 2):g} s of speech, which is half the --window"
            raise InputError(f"under {least}" if stretches(frames) else "no speech")
        mark, live = fingerprint(frames), live_windows(frames, length)
        count = min(len(live), len(in_file) * length // WINDOW_FRAMES)
        chosen = np.random.default_rng(int(mark, 16)).choice(len(live), count, replace=False)
        windows = in_file + [live[index] for index in sorted(chosen)]
        spans = [Span(window.start, window.stop) for window in windows]
        if encoder:
            key = digest(frames["mfcc"], frames["speech"], spans, encoder.digest)
            embeddings = cached(
                self.cache,
                key,
                lambda: np.stack([extractor.embedding(w, encoder) for w in windows]),
            )
            for window, embedding in zip(windows, embeddings, strict=True):
                window.embeddings[encoder.digest] = embedding
        features = np.stack([extractor.features(w, encoder, MODEL_MEASURES) for w in windows])
        return ClipFeatures(row, mark, features, len(in_file), spans, frames)


def frames_of(row: Row, cache: Path | None = None) -> Frames:
    def analysed() -> Frames:
        assert row.path
        chunks = decode(row.path, start_s=row.start_s, end_s=row.end_s)
        return np.concatenate([no_frames(), *analyse_chunks(chunks)])

    return cached(cache or paths.cache_dir(), digest(_content(row), front_end_digest()), analysed)


@lru_cache(maxsize=2)
def _decoded(spans: tuple[tuple[Path, float | None, float | None, str], ...]) -> list[Floats]:
    return [read(path, start_s=start_s, end_s=end_s) for path, start_s, end_s, _ in spans]


def _samples_of_each(rows: Sequence[Row]) -> list[Floats]:
    """Each of a worker's jobs brings the same sounds, which may be hours long."""
    return _decoded(tuple((r.path, r.start_s, r.end_s, _content(r)) for r in rows if r.path))


def samples_of(row: Row) -> Floats:
    assert row.path
    return read(row.path, start_s=row.start_s, end_s=row.end_s)


def fingerprint(frames: Frames) -> str:
    """Equal for the same sound, whatever the file is called or wrapped in."""
    return digest(frames["level_db"].round().astype(np.int16))[:FINGERPRINT_LENGTH]


def row_fingerprint(values: Floats) -> str:
    """The same for a row of a feature table."""
    return digest(values)[:FINGERPRINT_LENGTH]


@cache
def _augmentation_digest() -> str:
    """Of the code itself, since no probe would take each of its random branches."""
    sources = (file_digest(Path(file)) for file in (__file__, augment.__file__))
    return digest(*sources, np.__version__, soxr.__version__)


def _content(row: Row) -> str:
    assert row.path
    try:
        return digest(file_digest(row.path), row.start_s, row.end_s)
    except OSError as error:
        raise InputError(f"{row.path}: {error.strerror}") from error
