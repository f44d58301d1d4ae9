"""One hearing of a clip, as it is or altered: its frames, windows and features."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

import numpy as np
import soxr

from streamload import paths
from streamload.audio.files import decode, read
from streamload.corpora.dataset import Row
from streamload.errors import InputError
from streamload.features.window import WINDOW_FRAMES, Window
from streamload.frontend.analyser import analyse, analyse_chunks
from streamload.frontend.frames import Floats, Frames, no_frames, seconds
from streamload.models.encoder import Encoder
from streamload.models.model import window_features
from streamload.pipeline.file_windows import file_windows
from streamload.pipeline.frame_buffer import FrameBuffer
from streamload.pipeline.gate import Span, stretches
from streamload.pipeline.live_windows import SHORTEST_FRAMES, live_windows
from streamload_tools.extraction import augment
from streamload_tools.extraction.cache import cached, digest, file_digest, front_end_digest

SPEEDS = (0.9, 1.1)
FINGERPRINT_LENGTH = 10


@dataclass(frozen=True)
class Noises:
    """Sounds to mix into altered copies."""

    rows: Sequence[Row] = ()

    @cached_property
    def samples(self) -> list[Floats]:
        return [samples_of(row) for row in self.rows]

    @cached_property
    def digest(self) -> str:
        return digest(*map(_content, self.rows))

    def __reduce__(self) -> tuple[type["Noises"], tuple[Sequence[Row]]]:
        """A worker reads the files itself, if it finds that it needs them."""
        return Noises, (self.rows,)


@dataclass(frozen=True)
class Take:
    row: Row
    copy: int = 0  # 0 is the clip as it is
    seed: int = 0
    noises: Noises = field(default_factory=Noises)
    cache: Path = field(default_factory=paths.cache_dir)  # travels with it to any worker

    def frames(self) -> Frames:
        content = _content(self.row)
        if not self.copy:
            return cached(self.cache, digest(content, front_end_digest()), self._plain)
        draw = digest(content, self.copy, self.seed, self.noises.digest)
        key = digest(draw, _augmentation_digest(), front_end_digest())
        return cached(self.cache, key, lambda: self._altered(draw))

    def _plain(self) -> Frames:
        assert self.row.path
        chunks = decode(self.row.path, start_s=self.row.start_s, end_s=self.row.end_s)
        return np.concatenate([no_frames(), *analyse_chunks(chunks)])

    def _altered(self, draw: str) -> Frames:
        rng = np.random.default_rng(int(draw, 16))
        faster = augment.at_speed(samples_of(self.row), rng.uniform(*SPEEDS))
        return analyse(augment.channel(faster, rng, self.noises.samples))


@dataclass(frozen=True, eq=False)
class Heard:
    """The training windows of one take: first its tiles, then a sample of its live windows."""

    take: Take
    fingerprint: str
    spans: list[Span]
    tiles: int
    features: Floats  # (windows, features)

    def windows(self) -> list[Window]:
        frames, buffer = self.take.frames(), FrameBuffer(0)
        buffer.append(frames)
        return [buffer.window(*span) for span in self.spans]


def samples_of(row: Row) -> Floats:
    assert row.path
    return read(row.path, start_s=row.start_s, end_s=row.end_s)


def fingerprint(frames: Frames) -> str:
    """Equal for the same sound, whatever the file is called or wrapped in."""
    return digest(frames["level_db"].round().astype(np.int16))[:FINGERPRINT_LENGTH]


def row_fingerprint(values: Floats) -> str:
    """The same for a row of a feature table."""
    return digest(values)[:FINGERPRINT_LENGTH]


def hear(
    take: Take, encoder: Encoder | None, measures: Sequence[str], length: int, *, gated: bool = True
) -> Heard:
    """Cut and measure a take. Ungated, all of it counts as speech, as noise examples need."""
    frames = take.frames()
    if not gated:
        frames["speech"] = frames["level_db"] > frames["level_db"].max(initial=-70) - 30
    tiled = file_windows(frames, length)
    if not tiled:
        least = f"{seconds(SHORTEST_FRAMES):g} s of speech"
        if length != WINDOW_FRAMES:
            least = f"{seconds(length // 2):g} s of speech, which is half the --window"
        raise InputError(f"under {least}" if stretches(frames) else "no speech")
    mark, live = fingerprint(frames), live_windows(frames, length)
    count = min(len(live), len(tiled) * length // WINDOW_FRAMES)
    chosen = np.random.default_rng(int(mark, 16)).choice(len(live), count, replace=False)
    windows = tiled + [live[index] for index in sorted(chosen)]
    spans = [Span(window.start, window.stop) for window in windows]
    if encoder:
        key = digest(frames["mfcc"], frames["speech"], spans, encoder.digest)
        embeddings = cached(
            take.cache, key, lambda: np.stack([w.embedding(encoder) for w in windows])
        )
        for window, embedding in zip(windows, embeddings, strict=True):
            window.embeddings[encoder.digest] = embedding
    features = np.stack([window_features(window, encoder, measures) for window in windows])
    return Heard(take, mark, spans, len(tiled), features)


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
