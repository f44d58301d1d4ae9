"""The prosody measures against outside references, on speakers that they were not developed on.

python -m streamload_tools.studies.prosody CORPORA
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import parselmouth
import typer
from numpy.typing import NDArray

from streamload import corpora
from streamload.audio.files import read
from streamload.features.pauses import speech_runs, spoken
from streamload.features.syllables import count_syllables, vowel_level_db
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import FRAME_SAMPLES, RATE_HZ, STEP_SAMPLES, Floats

PITCH_TOLERANCE = 0.2
PAUSE_TOLERANCE_S = 0.04
PAUSES_S = (0.2, 0.3, 0.5, 1.0)
NOISE_DB = -30  # against the clip, so that a pause is not digital silence
SYLLABLES = {  # in each of CREMA-D's sentences
    **{"DFA": 6, "IEO": 6, "IOM": 8, "ITH": 10, "ITS": 7, "IWL": 8},
    **{"IWW": 8, "MTI": 9, "TAI": 7, "TIE": 8, "TSI": 5, "WSI": 9},
}


class PitchScore(NamedTuple):
    agreeing: float  # of the frames that both call voiced
    found: float  # of the frames that Praat calls voiced
    extra: float  # of the frames that Praat calls unvoiced


def pitch_score(clips: Iterable[Floats]) -> PitchScore:
    pairs = [(analyse(samples)["pitch_hz"], _praat_pitch(samples)) for samples in clips]
    ours_hz, praat_hz = np.concatenate(pairs, axis=1)
    ours, praat = ours_hz > 0, praat_hz > 0
    errors = np.abs(ours_hz[ours & praat] / praat_hz[ours & praat] - 1)
    return PitchScore(np.mean(errors <= PITCH_TOLERANCE), ours[praat].mean(), ours[~praat].mean())


def pauses_found(clips: Iterable[Floats], seed: int = 0) -> float:
    """Cut a pause into each clip: the share that are found with both ends in tolerance."""
    rng, hits = np.random.default_rng(seed), []
    for samples in clips:
        if len(places_s := _inside_vowels_s(samples)):
            start_s, length_s = rng.choice(places_s), rng.choice(PAUSES_S)
            cut = np.insert(samples, round(start_s * RATE_HZ), np.zeros(round(length_s * RATE_HZ)))
            cut += rng.normal(0, samples.std() * 10 ** (NOISE_DB / 20), len(cut))
            errors_s = [
                max(abs(before[1] - start_s), abs(after[0] - start_s - length_s))
                for before, after in pairwise(speech_runs(spoken(analyse(cut))))
            ]
            hits.append(min(errors_s, default=np.inf) <= PAUSE_TOLERANCE_S)
    return float(np.mean(hits))


def syllable_errors(clips: Iterable[Floats], sentences: Sequence[str]) -> NDArray[np.float64]:
    """Each clip's error, as a signed fraction of its sentence's syllables."""
    counts = [
        count_syllables(frames, spoken(frames), vowel_level_db(frames))
        for frames in map(analyse, clips)
    ]
    return np.divide(counts, [SYLLABLES[sentence] for sentence in sentences]) - 1


def _frame_times_s(samples: Floats) -> NDArray[np.float64]:
    starts = np.arange(0, len(samples) - FRAME_SAMPLES + 1, STEP_SAMPLES)
    return (starts + FRAME_SAMPLES / 2) / RATE_HZ


def _praat_pitch(samples: Floats) -> NDArray[np.float64]:
    """With Praat's default settings, at the time nearest to each of our frames."""
    pitch = parselmouth.Sound(samples.astype(float), RATE_HZ).to_pitch()
    nearest = np.rint((_frame_times_s(samples) - pitch.x1) / pitch.dx).astype(int)
    return pitch.selected_array["frequency"].take(nearest, mode="clip")


def _inside_vowels_s(samples: Floats) -> NDArray[np.float64]:
    """Times with speech on both sides: a pause cut beside a silence would have no true edge."""
    level_db = analyse(samples)["level_db"]
    is_vowel = (_praat_pitch(samples) > 0) & (level_db > level_db.max() - 20)
    return _frame_times_s(samples)[np.convolve(is_vowel, np.ones(7), "same") == 7]


def main(folder: Path) -> None:
    """FOLDER holds crema-d and librispeech."""
    for name, where in (("crema-d", "fold=1"), ("librispeech", "split=test")):
        rows = corpora.load([folder / name], label=None, where=[where]).rows
        clips = [read(row.path) for row in rows if row.path]
        pitch = pitch_score(clips)
        print(f"{name}, {where}: {len(clips)} clips")
        print(f"  pitch within {PITCH_TOLERANCE:.0%} of Praat's: {pitch.agreeing:.1%}")
        print(
            f"  voiced: {pitch.found:.1%} of Praat's voiced frames, {pitch.extra:.1%} of the rest"
        )
        print(f"  cut pauses found to {PAUSE_TOLERANCE_S * 1000:.0f} ms: {pauses_found(clips):.1%}")
        if name == "crema-d":
            errors = syllable_errors(clips, [row.value("sentence") for row in rows])
            print(
                f"  syllable count: {abs(errors).mean():.1%} mean error, {errors.mean():+.1%} bias"
            )


if __name__ == "__main__":
    typer.run(main)
