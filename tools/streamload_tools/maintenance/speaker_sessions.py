"""What the speaker network learns from: several people of one corpus, all in the same room."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy import fft, ndimage, signal

from streamload.frontend.blocks import blocks
from streamload.frontend.frames import BANDS, FRAME_SAMPLES, STEP_SAMPLES, Floats
from streamload.frontend.spectrum import MEL_FILTERS
from streamload.progress import track
from streamload_tools.extraction.augment import Rng, at_speed
from streamload_tools.extraction.conversations import rooms, spoken, training_speakers

SHARES = {"crema-d": 0.5, "speechocean": 0.22, "bangla": 0.13, "librispeech": 0.09, "emodb": 0.06}
SPEEDS = (0.86, 0.93, 1, 1.075, 1.16)  # each makes another speaker
PEOPLE, EXCERPTS, FRAMES = 8, 4, 150  # of a session, of a person, and of an excerpt
HEARD_SAMPLES = (FRAMES - 1) * STEP_SAMPLES + FRAME_SAMPLES
SAID_SAMPLES = 2**15  # what comes before the excerpt is heard as its echo

ROOM_SHARE, NEARER_SHARE = 0.8, 0.3
# Each use of a room scales it anew. Otherwise the few rooms' own resonances are learned.
ROOM_SCALES = (0.65, 1.5)
DIRECT_SAMPLES = 80
SNRS_DB = (15, 50)
# Some actors raise their pitch far more than those here do.
REPITCHED_SHARE, LOG_PITCH_CHANGES = 0.3, (0, 0.45)
ENVELOPE_SAMPLES, ENVELOPE_TERMS = 512, 30
FLOOR_DB, STEPS_A_DB = -70, 2  # bands are kept in a byte each


def sessions(
    corpora: Path, count: int, rng: Rng, *, everyone: bool
) -> tuple[NDArray[np.uint8], NDArray[np.intp]]:
    """Levels (count, PEOPLE, EXCERPTS, FRAMES, BANDS), and a number for each of those people."""
    talks: list[NDArray[np.float16]] = []
    by_corpus = {}
    for name in track(SHARES, "corpora", len(SHARES)):
        chosen = training_speakers(corpora / name, everyone=everyone)
        by_corpus[name] = len(talks) + np.arange(len(chosen))
        talks += [np.concatenate(list(map(spoken, own)), dtype=np.float16) for own in chosen]
    responses = rooms(corpora, test=False)
    levels = np.empty((count, PEOPLE, EXCERPTS, FRAMES, BANDS), np.uint8)
    people = np.empty((count, PEOPLE), np.intp)
    for index in track(range(count), "sessions", count):
        speakers = by_corpus[rng.choice(list(SHARES), p=list(SHARES.values()))]
        speeds = np.unique(
            np.clip(rng.integers(len(SPEEDS)) + np.arange(-1, 2), 0, len(SPEEDS) - 1)
        )
        candidates = np.add.outer(speakers * len(SPEEDS), speeds).ravel()
        people[index] = rng.choice(candidates, PEOPLE, replace=False)
        said = np.array([
            list(_excerpts(talks[speaker], SPEEDS[speed], rng))
            for speaker, speed in zip(*np.divmod(people[index], len(SPEEDS)), strict=True)
        ])  # fmt: skip
        bands_db = _bands_db(_heard(said / said.std(axis=(1, 2), keepdims=True), responses, rng))
        levels[index] = np.round(STEPS_A_DB * (bands_db - FLOOR_DB)).clip(0, 255)
    return levels, people


def some_room(responses: Sequence[Floats], rng: Rng) -> Floats:
    return at_speed(responses[int(rng.integers(len(responses)))], rng.uniform(*ROOM_SCALES))


def repitched(samples: Floats, ratio: float) -> Floats:
    """Higher and faster by `ratio`, but with the formants put back: the same person."""
    window = signal.get_window("hann", ENVELOPE_SAMPLES).astype(np.float32)
    half = ENVELOPE_SAMPLES // 2
    step = round(half * ratio)
    before = fft.rfft(blocks(samples, ENVELOPE_SAMPLES, step) * window)
    after = fft.rfft(blocks(at_speed(samples, step / half), ENVELOPE_SAMPLES, half) * window)
    size = min(len(before), len(after))
    log_gains = _log_envelopes(before[:size]) - _log_envelopes(after[:size])
    parts = fft.irfft(after[:size] * np.exp(log_gains.clip(-3.5, 3.5)))
    return (parts[1:, :half] + parts[:-1, half:]).ravel()


def _log_envelopes(spectra: NDArray[np.complex64]) -> Floats:
    """Smooth curves that rest on the harmonics."""
    peaks = ndimage.maximum_filter1d(np.abs(spectra), 7)
    cepstra = fft.dct(np.log(peaks + np.float32(1e-6)))[:, :ENVELOPE_TERMS]
    return fft.idct(cepstra, n=spectra.shape[1])


def _excerpts(talk: NDArray[np.float16], speed: float, rng: Rng) -> Iterator[Floats]:
    for _ in range(EXCERPTS):
        is_repitched = rng.random() < REPITCHED_SHARE
        ratio = np.exp(rng.uniform(*LOG_PITCH_CHANGES)) if is_repitched else 1
        size = round((SAID_SAMPLES + 3 * ENVELOPE_SAMPLES) * speed * ratio)
        start = rng.integers(len(talk) - size)
        samples = at_speed(talk[start : start + size].astype(np.float32), speed)
        yield (repitched(samples, ratio) if is_repitched else samples)[:SAID_SAMPLES]


def _heard(said: Floats, responses: Sequence[Floats], rng: Rng) -> Floats:
    """The ends of the excerpts, in one room and over one steady noise."""
    if rng.random() < ROOM_SHARE:
        room = some_room(responses, rng)[: SAID_SAMPLES - HEARD_SAMPLES]
        if rng.random() < NEARER_SHARE:
            room[DIRECT_SAMPLES:] *= rng.uniform(0.2, 1)
        said = fft.irfft(fft.rfft(said) * fft.rfft(room, SAID_SAMPLES))
    heard = said[..., -HEARD_SAMPLES:]
    white = fft.rfft(rng.standard_normal(2 * SAID_SAMPLES))
    noise = fft.irfft(white * (1 + np.arange(len(white)) / 400) ** -rng.uniform(0, 1.2))
    noise *= 10 ** (-rng.uniform(*SNRS_DB) / 20) / noise.std()
    noises = blocks(noise.astype(np.float32), HEARD_SAMPLES, 1200)[: PEOPLE * EXCERPTS]
    return heard / heard.std() + noises.reshape(heard.shape)


def _bands_db(samples: Floats) -> Floats:
    """The front end's bands for many excerpts at once, in single precision, which is faster."""
    framed = np.lib.stride_tricks.sliding_window_view(samples, FRAME_SAMPLES, axis=-1)
    window = signal.get_window("hann", FRAME_SAMPLES).astype(np.float32)
    spectra = fft.rfft(framed[..., ::STEP_SAMPLES, :] * window)
    return 10 * np.log10(np.square(np.abs(spectra)) @ MEL_FILTERS + np.float32(1e-10))
