"""Learn the projection from a piece's features to its voice print, on development speakers.

python -m streamload_tools.maintenance.speaker_projection $STREAMLOAD_CORPORA

It is linear discriminant analysis: it keeps the directions in which speakers differ more than one
speaker does from word to word, from emotion to emotion and, for `IDENTITY`, from room to room.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import typer
from scipy.linalg import eigh

from streamload import paths
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ, STEP_SAMPLES, Floats
from streamload.progress import track
from streamload.voices.clustering import renumbered
from streamload.voices.prints import (
    EMBEDDING_WIDTH,
    ENCODER_FILE,
    NETWORK_FILE,
    PIECE_FRAMES,
    PROJECTION_FILE,
    SPECTRUM_FROM,
    WIDTH,
    Labels,
    Prints,
    piece_features,
)
from streamload_tools.extraction.augment import Acoustics, Rng, at_speed, microphone
from streamload_tools.extraction.cache import cached, digest, file_digest, front_end_digest
from streamload_tools.extraction.conversations import (
    Clip,
    recorded,
    rooms,
    shuffled,
    spoken,
    training_speakers,
)
from streamload_tools.maintenance.speaker_sessions import repitched, some_room

CLIPS = {"crema-d": 30, "bangla": 24, "emodb": 50, "librispeech": 8, "speechocean": 6}  # a speaker
EMOTION_WEIGHTS = {"emodb": 6}  # its few actors change their voices most
SPEEDS = (1, 0.9, 1.1)  # each makes another speaker
ROOM_SHARE, MICROPHONE_SHARE = 0.75, 0.5
SPAN_PIECES = 6
LEAST_EMOTION_WEIGHT = 8
TEST_S, ROOM_TESTS, RAISED_PITCH = 5, 4, 1.4
SPECTRUM_RIDGE = 0.03
SPECTRUM_WEIGHT, NETWORK_WEIGHT = 0.6, 1.2  # against the encoder

ENCODER = np.arange(EMBEDDING_WIDTH)
HERE, ANYWHERE = np.arange(EMBEDDING_WIDTH, SPECTRUM_FROM).reshape(2, WIDTH)


@dataclass
class Scatter:
    """Speakers' mean features, and departures from them by their cause."""

    speakers: list[Floats] = field(default_factory=list)
    words: list[Floats] = field(default_factory=list)
    emotions: list[Floats] = field(default_factory=list)
    rooms: list[Floats] = field(default_factory=list)
    pitches: list[Floats] = field(default_factory=list)

    def add_speaker(self, found: Prints, emotions: Sequence[str], emotion_weight: int) -> None:
        self.speakers.append(mean := _mean(found))
        self.words.append(found.means(np.arange(len(found)) // SPAN_PIECES)[0][:-1] - mean)
        means, totals = found.means(renumbered(np.array(emotions)))
        if len(means) > 1:
            self.emotions += [means[totals > LEAST_EMOTION_WEIGHT] - mean] * emotion_weight

    def projection(self) -> Floats:
        """(features, PARTS * WIDTH)."""
        spectrum = np.arange(SPECTRUM_FROM, len(self.speakers[0]))
        by_encoder = self.discriminants(ENCODER, emotion=2, room=0, ridge=1)
        by_spectrum = self.discriminants(spectrum, emotion=2, room=0, ridge=1)
        by_both = self.discriminants(np.r_[ENCODER, spectrum], emotion=4, room=3, ridge=0.5)
        here, anywhere = self.scaled(HERE, by_encoder), self.scaled(ANYWHERE, by_both)
        return np.hstack((by_encoder, SPECTRUM_WEIGHT * by_spectrum, here, anywhere, by_both))

    def discriminants(self, columns: Labels, emotion: float, room: float, ridge: float) -> Floats:
        """(features, WIDTH), each scaled by how much of its variance is the speaker's."""
        words, emotions, places, pitches = (
            _second_moment(np.vstack(rows))
            for rows in (self.words, self.emotions, self.rooms, self.pitches)
        )
        ridges = SPECTRUM_RIDGE * np.diag(words)
        ridges[ENCODER] = ridge * np.diag(words)[ENCODER].mean()
        within = words + emotion * emotions + pitches + room * places
        between, chosen = np.cov(self.speakers, rowvar=False), np.ix_(columns, columns)
        ratios, vectors = eigh(between[chosen], (within + np.diag(ridges))[chosen])
        ratios, matrix = ratios[-WIDTH:], np.zeros((len(words), WIDTH), np.float32)
        matrix[columns] = vectors[:, -WIDTH:] * np.sqrt(ratios / (1 + ratios))
        return matrix

    def scaled(self, columns: Labels, like: Floats) -> Floats:
        """The network has found its own directions, so they are only weighed against others."""
        words = np.vstack(self.words)
        matrix = np.eye(words.shape[1], dtype=np.float32)[:, columns]
        return matrix * (NETWORK_WEIGHT * (words @ like).std() / (words @ matrix).std())


def features_of(samples: Floats) -> Prints:
    """`piece_features`, kept in the cache."""

    def table() -> Floats:
        found = piece_features(analyse(samples))
        columns = found.places, found.weights, found.is_at_pause, found.rows
        return np.column_stack(columns).astype(np.float32)

    key = digest(front_end_digest(), *map(file_digest, (ENCODER_FILE, NETWORK_FILE)), samples)
    kept = cached(paths.cache_dir(), key, table)
    return Prints(kept[:, 0].astype(np.intp), kept[:, 3:], kept[:, 1], kept[:, 2] > 0)


def some_place(responses: Sequence[Floats], rng: Rng) -> Floats:
    """The impulse response of a room, and often of a microphone."""
    room = some_room(responses, rng)
    return microphone(room, rng, Acoustics()) if rng.random() < MICROPHONE_SHARE else room


def _departures(versions: Sequence[Prints]) -> Floats:
    means = np.stack([_mean(found) for found in versions if len(found)])
    return means - means.mean(axis=0)


def _mean(found: Prints) -> Floats:
    return np.average(found.rows, axis=0, weights=found.weights)


def _second_moment(rows: Floats) -> Floats:
    return (rows.T @ rows / len(rows)).astype(float)


def _add(
    scatter: Scatter, clips: Sequence[Clip], weight: int, responses: Sequence[Floats], rng: Rng
) -> None:
    def features(samples: Floats, is_in_room: bool) -> Prints:
        room = some_place(responses, rng) if is_in_room else None
        return features_of(recorded(samples, room, rng))

    said = [spoken(clip) for clip in clips]
    samples, ends = np.concatenate(said), np.cumsum([len(each) for each in said])
    for speed in SPEEDS:
        found = features(at_speed(samples, speed), rng.random() < ROOM_SHARE)
        middles = (found.places + 0.5) * PIECE_FRAMES * STEP_SAMPLES * speed
        emotions = [clips[index].emotion for index in np.searchsorted(ends, middles)]
        scatter.add_speaker(found, emotions, weight)
    opening = samples[: TEST_S * RATE_HZ]
    versions = [features(opening, test > 0) for test in range(ROOM_TESTS)]
    scatter.rooms.append(_departures(versions))
    raised = features(repitched(opening, RAISED_PITCH), False)
    scatter.pitches.append(_departures([versions[0], raised]))


def measured(corpora: Path, *, everyone: bool) -> Scatter:
    scatter, responses = Scatter(), rooms(corpora, test=False)
    chosen = [
        (name, own)
        for name in CLIPS
        for own in training_speakers(corpora / name, everyone=everyone)
    ]
    for seed, (name, own) in enumerate(track(chosen, "speakers", len(chosen))):
        rng = np.random.default_rng(seed)
        clips = shuffled(own, rng)[: CLIPS[name]]
        _add(scatter, clips, EMOTION_WEIGHTS.get(name, 1), responses, rng)
    return scatter


def main(corpora: Path, everyone: bool = False) -> None:
    """It takes about two minutes on one core. Give --everyone if the network had it."""
    scatter = measured(corpora, everyone=everyone)
    mean = np.mean(scatter.speakers, axis=0)
    np.savez(PROJECTION_FILE, mean=mean, matrix=scatter.projection(), everyone=everyone)


if __name__ == "__main__":
    typer.run(main)
