"""What other voices, rooms and microphones do to a recording: at random, or as fixed tests."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import soxr
from scipy import fft, ndimage

from streamload.frontend.frames import RATE_HZ, Floats

SPEEDS = (0.85, 1.15)
NOISE_SHARE, ROOM_SHARE, COLOUR_SHARE, BAND_SHARE = 0.5, 0.4, 0.8, 0.3
SNRS_DB = (3.0, 30.0)
MEASURED_ROOM_SHARE = 0.5  # of the rooms, if any were measured; the rest are made up
RT60S_S = (0.1, 0.8)
DIRECT_DB = (-3.0, 12.0)  # the direct sound above the reverberation
COLOUR_KNOTS_HZ = (0, 120, 250, 500, 1000, 2000, 3500, 5500, 8000)
COLOUR_DB = 4.0
GAINS_DB = (-20.0, 0.0)
SUPPRESSIONS_DB, KNEES_DB = (5.0, 25.0), (8.0, 25.0)
TELEPHONE_HZ = (300.0, 3400.0)
BEFORE_DIRECT_SAMPLES = 16

Rng = np.random.Generator


class Acoustics(NamedTuple):
    """Recordings that make the alterations real. Without them, noise and rooms are made up."""

    noises: Sequence[Floats] = ()
    rooms: Sequence[Floats] = ()  # impulse responses


def at_speed(samples: Floats, speed: float) -> Floats:
    """Play faster or slower, which moves pitch and formants as another speaker would."""
    return soxr.resample(samples, RATE_HZ * speed, RATE_HZ, quality="MQ")


def channel(samples: Floats, rng: Rng, acoustics: Acoustics) -> Floats:
    """A random room, background, microphone and gain. The length stays."""
    if rng.random() < ROOM_SHARE:
        if acoustics.rooms and rng.random() < MEASURED_ROOM_SHARE:
            samples = room(samples, rng, acoustics)
        else:
            samples = _reverberate(samples, rng, rng.uniform(*RT60S_S), rng.uniform(*DIRECT_DB))
    if rng.random() < NOISE_SHARE:
        # One time in five a plain hiss, the commonest noise of cheap microphones.
        sounds = acoustics.noises if rng.random() < 0.8 else ()
        samples = _add_noise(samples, rng, sounds, rng.uniform(*SNRS_DB))
    return microphone(samples, rng, acoustics)


def microphone(samples: Floats, rng: Rng, acoustics: Acoustics) -> Floats:
    """A random frequency response, band and gain."""
    knots_db = rng.normal(0, COLOUR_DB, len(COLOUR_KNOTS_HZ)) * (rng.random() < COLOUR_SHARE)
    band_hz = None
    if rng.random() < BAND_SHARE:
        band_hz = rng.uniform(20, 400), 3200 * 2.4 ** (rng.random() ** 2)

    def response(hz: Floats) -> Floats:
        gains_db = np.interp(hz, COLOUR_KNOTS_HZ, knots_db).astype(np.float32)
        gains = np.power(10, gains_db / 20, dtype=np.float32)
        return gains if band_hz is None else gains * _band(hz, *band_hz)

    return _filter(samples, response) * np.float32(10 ** (rng.uniform(*GAINS_DB) / 20))


def suppress(log_mel: Floats, rng: Rng) -> Floats:
    """Push down whatever lies near each band's floor, as a noise suppressor or a studio does.

    Within one corpus a high noise floor betrays a soft voice; this takes that cue away.
    """
    smooth = ndimage.uniform_filter(log_mel, (3, 5), mode="nearest")
    above_db = smooth - np.percentile(smooth, 10, axis=0)
    nearness = np.clip(1 - above_db / rng.uniform(*KNEES_DB), 0, 1)
    return (log_mel - rng.uniform(*SUPPRESSIONS_DB) * nearness).astype(np.float32)


def noise(samples: Floats, rng: Rng, acoustics: Acoustics) -> Floats:
    """One of the noises, or white noise if there are none, 10 dB below the clip."""
    return _add_noise(samples, rng, acoustics.noises, snr_db=10.0)


def room(samples: Floats, rng: Rng, acoustics: Acoustics) -> Floats:
    """One of the rooms or, if there are none, an RT60 of 0.5 s as loud as the direct sound."""
    if not acoustics.rooms:
        return _reverberate(samples, rng, rt60_s=0.5, direct_db=0.0)
    impulse = acoustics.rooms[int(rng.integers(len(acoustics.rooms)))]
    impulse = impulse[max(0, int(np.abs(impulse).argmax()) - BEFORE_DIRECT_SAMPLES) :]
    return _convolve(samples, impulse * _ratio(np.ones(1, np.float32), impulse, 0.0))


def telephone(samples: Floats, rng: Rng, acoustics: Acoustics) -> Floats:
    """The band of a line sampled at 8 kHz: 300 to 3400 Hz, and nothing above 4 kHz."""
    return _filter(samples, lambda hz: _band(hz, *TELEPHONE_HZ))


def quiet(samples: Floats, rng: Rng, acoustics: Acoustics) -> Floats:
    """20 dB quieter."""
    return samples * np.float32(0.1)


CONDITIONS: dict[str, Callable[[Floats, Rng, Acoustics], Floats]] = {
    "noise": noise,
    "room": room,
    "telephone": telephone,
    "quiet": quiet,
}


def _add_noise(samples: Floats, rng: Rng, noises: Sequence[Floats], snr_db: float) -> Floats:
    added = np.zeros_like(samples)
    if len(noises):
        sound = noises[int(rng.integers(len(noises)))]
        added = sound[(np.arange(len(samples)) - rng.integers(len(sound))) % len(sound)]
    if not added.any():  # recordings of short sounds are padded with digital silence
        added = rng.standard_normal(len(samples), dtype=np.float32)
    return samples + added * _ratio(samples, added, -snr_db)


def _reverberate(samples: Floats, rng: Rng, rt60_s: float, direct_db: float) -> Floats:
    taps = round(rt60_s * RATE_HZ)
    decay = 10 ** np.linspace(0, -3, taps, dtype=np.float32)
    impulse = rng.standard_normal(taps, dtype=np.float32) * decay
    impulse *= _ratio(np.ones(1, np.float32), impulse, -direct_db)
    impulse[0] = 1
    return _convolve(samples, impulse)


def _convolve(samples: Floats, impulse: Floats) -> Floats:
    size = fft.next_fast_len(len(samples) + len(impulse), real=True)
    return fft.irfft(fft.rfft(samples, size) * fft.rfft(impulse, size), size)[: len(samples)]


def _ratio(reference: Floats, other: Floats, level_db: float) -> np.float32:
    """The gain that puts `other`'s energy `level_db` above `reference`'s."""
    wanted, present = (np.square(part, dtype=np.float64).sum() for part in (reference, other))
    return np.float32(np.sqrt(wanted / max(present, 1e-30)) * 10 ** (level_db / 20))


def _band(hz: Floats, low_hz: float, high_hz: float) -> Floats:
    """A fourth-order high-pass, and a low-pass that closes within 400 Hz as resamplers do."""
    rise = (hz / low_hz) ** 4
    fall = np.clip((hz - high_hz) / 400, 0, 1)
    return rise / np.sqrt(1 + rise**2) * (0.5 + 0.5 * np.cos(np.pi * fall))


def _filter(samples: Floats, response: Callable[[Floats], Floats]) -> Floats:
    size = fft.next_fast_len(len(samples) + 512, real=True)  # room for the filter to ring
    hz = fft.rfftfreq(size, 1 / RATE_HZ).astype(np.float32)
    return fft.irfft(fft.rfft(samples, size) * response(hz), size)[: len(samples)]
