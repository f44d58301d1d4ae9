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

from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ, STEP_SAMPLES, Floats
from streamload.progress import track
from streamload.voices.clustering import renumbered
from streamload.voices.prints import (
    EMBEDDING_WIDTH,
    PIECE_FRAMES,
    PROJECTION_FILE,
    WIDTH,
    Prints,
    piece_features,
)
from streamload_tools.extraction.augment import Acoustics, Rng, at_speed, microphone
from streamload_tools.extraction.conversations import Clip, recorded, rooms, speakers, spoken

CLIPS = {"crema-d": 36, "emodb": 50, "librispeech": 10, "speechocean": 8}  # of each speaker
EMOTION_WEIGHTS = {"emodb": 4}  # its few actors change their voices most
SPEEDS = (1, 0.9, 1.1)  # each makes another speaker
ROOM_SHARE = 0.75
SPAN_PIECES = 6
LEAST_EMOTION_WEIGHT = 8
ROOM_TEST_S, ROOM_TESTS = 5, 5
# Each use of a room scales it anew. Otherwise the projection learns the few rooms' own resonances.
ROOM_SCALES = (0.65, 1.5)
MICROPHONE_SHARE = 0.5
SPECTRUM_RIDGE = 0.03


@dataclass
class Scatter:
    """Speakers' mean features, and departures from them by their cause."""

    speakers: list[Floats] = field(default_factory=list)
    words: list[Floats] = field(default_factory=list)
    emotions: list[Floats] = field(default_factory=list)
    rooms: list[Floats] = field(default_factory=list)

    def add_speaker(self, found: Prints, emotions: Sequence[str], emotion_weight: int) -> None:
        self.speakers.append(mean := _mean(found))
        self.words.append(found.means(np.arange(len(found)) // SPAN_PIECES)[0][:-1] - mean)
        means, totals = found.means(renumbered(np.array(emotions)))
        if len(means) > 1:
            self.emotions += [means[totals > LEAST_EMOTION_WEIGHT] - mean] * emotion_weight

    def add_rooms(self, versions: Sequence[Prints]) -> None:
        means = np.stack([_mean(found) for found in versions if len(found)])
        self.rooms.append(means - means.mean(axis=0))

    def discriminants(self, columns: slice, emotion: float, room: float, ridge: float) -> Floats:
        """(features, WIDTH), each scaled by how much of its variance is the speaker's."""
        words, emotions, places = (
            _second_moment(np.vstack(rows)) for rows in (self.words, self.emotions, self.rooms)
        )
        ridges = SPECTRUM_RIDGE * np.diag(words)
        ridges[:EMBEDDING_WIDTH] = ridge * np.diag(words)[:EMBEDDING_WIDTH].mean()
        within = words + emotion * emotions + room * places + np.diag(ridges)
        between = np.cov(self.speakers, rowvar=False)
        ratios, vectors = eigh(between[columns, columns], within[columns, columns])
        ratios, matrix = ratios[-WIDTH:], np.zeros((len(words), WIDTH), np.float32)
        matrix[columns] = vectors[:, -WIDTH:] * np.sqrt(ratios / (1 + ratios))
        return matrix


def _mean(found: Prints) -> Floats:
    return np.average(found.rows, axis=0, weights=found.weights)


def _second_moment(rows: Floats) -> Floats:
    return (rows.T @ rows / len(rows)).astype(float)


def _add(
    scatter: Scatter, clips: Sequence[Clip], weight: int, responses: Sequence[Floats], rng: Rng
) -> None:
    def features(samples: Floats, is_in_room: bool) -> Prints:
        room = None
        if is_in_room:
            room = at_speed(responses[int(rng.integers(len(responses)))], rng.uniform(*ROOM_SCALES))
            room = microphone(room, rng, Acoustics()) if rng.random() < MICROPHONE_SHARE else room
        return piece_features(analyse(recorded(samples, room, rng)))

    said = [spoken(clip) for clip in clips]
    samples, ends = np.concatenate(said), np.cumsum([len(each) for each in said])
    for speed in SPEEDS:
        found = features(at_speed(samples, speed), rng.random() < ROOM_SHARE)
        middles = (found.places + 0.5) * PIECE_FRAMES * STEP_SAMPLES * speed
        emotions = [clips[index].emotion for index in np.searchsorted(ends, middles)]
        scatter.add_speaker(found, emotions, weight)
    opening = samples[: ROOM_TEST_S * RATE_HZ]
    scatter.add_rooms([features(opening, test > 0) for test in range(ROOM_TESTS)])


def main(corpora: Path) -> None:
    """It takes about three minutes on one core."""
    scatter, responses = Scatter(), rooms(corpora, test=False)
    everyone = [(name, own) for name in CLIPS for own in speakers(corpora / name, test=False)]
    for seed, (name, own) in enumerate(track(everyone, "speakers", len(everyone))):
        rng = np.random.default_rng(seed)
        clips = [own[index] for index in rng.permutation(len(own))[: CLIPS[name]]]
        _add(scatter, clips, EMOTION_WEIGHTS.get(name, 1), responses, rng)
    parts = (
        scatter.discriminants(slice(EMBEDDING_WIDTH), emotion=2, room=0, ridge=1),
        scatter.discriminants(slice(EMBEDDING_WIDTH, None), emotion=2, room=0, ridge=1),
        scatter.discriminants(slice(None), emotion=4, room=3, ridge=0.5),
    )
    np.savez(PROJECTION_FILE, mean=np.mean(scatter.speakers, axis=0), matrix=np.hstack(parts))


if __name__ == "__main__":
    typer.run(main)
