import math
import subprocess

import numpy as np
import parselmouth
import pytest
import soxr
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal

from streamload.audio.files import read
from streamload.features.prosody import MEASURES, MODEL_MEASURES, measure, semitones
from streamload.frontend.analyser import analyse
from streamload.frontend.frames import RATE_HZ


@pytest.fixture(scope="module")
def frames(speech):
    return analyse(speech)


def test_only_loudness_depends_on_gain(speech, frames):
    loud, faint = measure(frames), analyse(speech / 10)
    assert measure(faint)["pause_ratio"] == pytest.approx(loud["pause_ratio"], abs=0.02)
    faint["speech"] = frames["speech"]  # the detector alone hears the level, a little
    quiet = measure(faint)
    assert loud["loudness_db"] - quiet["loudness_db"] == pytest.approx(20, abs=0.1)
    for name in MODEL_MEASURES:
        assert quiet[name] == pytest.approx(loud[name], rel=0.03), name


def test_faster_playback_raises_pitch_and_rate(speech, frames):
    usual, fast = measure(frames), measure(analyse(soxr.resample(speech, 1.2, 1)))
    assert fast["pitch_hz"] / usual["pitch_hz"] == pytest.approx(1.2, rel=0.03)
    assert fast["syllables_per_s"] / usual["syllables_per_s"] == pytest.approx(1.2, rel=0.1)


def test_silence_around_speech_is_not_a_pause(speech, frames):
    padded = measure(analyse(np.pad(speech, 2 * RATE_HZ)))
    for name in ("pause_ratio", "pause_max_s", "syllables_per_s"):
        assert padded[name] == pytest.approx(measure(frames)[name], rel=0.1), name


@pytest.mark.parametrize("scale", [0, 0.1], ids=["silence", "noise"])
def test_nothing_is_measured_without_speech(scale):
    sound = np.random.default_rng(0).normal(0, scale, 3 * RATE_HZ).astype(np.float32)
    assert all(map(math.isnan, measure(analyse(sound)).values()))


def test_a_whisper_has_pauses_but_no_pitch_or_rate(speech):
    _, _, spectra = signal.stft(np.diff(speech), nperseg=64)  # too short to hold a period
    phases = np.exp(2j * np.pi * np.random.default_rng(0).random(spectra.shape))
    hiss, formant = signal.istft(abs(spectra) * phases)[1], signal.iirpeak(450, 2, RATE_HZ)
    whispered = analyse(on_the_telephone(signal.lfilter(*formant, hiss) * 5))
    assert np.count_nonzero(whispered["pitch_hz"]) > 20
    measures = measure(whispered)
    assert measures["pause_ratio"] > 0 == measures["voiced_ratio"]
    assert np.isnan([measures["pitch_hz"], measures["syllables_per_s"]]).all()


@pytest.mark.parametrize("offset", [-0.3, 0.01])
def test_an_offset_moves_no_measure(speech, frames, offset):
    assert measure(analyse(speech + np.float32(offset))) == pytest.approx(measure(frames), rel=0.03)


def on_the_telephone(samples):
    band = signal.butter(6, (300, 3400), "band", fs=RATE_HZ, output="sos")
    return signal.sosfilt(band, samples).astype(np.float32)


def over_tones(samples, pitches_hz):
    """A sawtooth 15 dB down, which steps through `pitches_hz`."""
    pitch_hz = np.resize(np.repeat(pitches_hz, RATE_HZ // 3), len(samples))
    phase = 2 * np.pi * pitch_hz.cumsum() / RATE_HZ
    tones = sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 12))
    return (samples + tones * samples.std() / tones.std() / 5.6).astype(np.float32)


@pytest.fixture(scope="module")
def readers(corpora):
    """Ten seconds each of two low and two high voices."""
    folder = corpora / "librispeech/audio"
    clips = (sorted(folder.glob(f"{name}-*"))[:3] for name in (1320, 8455, 4970, 6829))
    return [np.concatenate(list(map(read, own)))[: 10 * RATE_HZ] for own in clips]


@pytest.mark.parametrize(
    "spoil",
    [
        pytest.param(on_the_telephone, id="telephone"),
        pytest.param(lambda samples: over_tones(samples, [100]), id="50 Hz mains"),
        pytest.param(lambda samples: over_tones(samples, [120]), id="60 Hz mains"),
        pytest.param(lambda samples: over_tones(samples, [82, 330, 98, 440]), id="music"),
    ],
)
def test_pitch_is_the_speakers_own(readers, spoil):
    for samples in readers:
        clean, spoiled = measure(analyse(samples)), measure(analyse(spoil(samples)))
        assert spoiled["pitch_hz"] == pytest.approx(clean["pitch_hz"], rel=0.05)
        assert spoiled["pitch_range_st"] == pytest.approx(clean["pitch_range_st"], abs=3)


def test_a_voice_that_goes_from_calm_to_anger_keeps_its_range(corpora):
    samples = np.concatenate(
        [read(corpora / f"emodb/audio/03a01{mood}.opus") for mood in ("Nc", "Wa")]
    )
    praat_hz = parselmouth.Sound(samples, RATE_HZ).to_pitch().selected_array["frequency"]
    expected = semitones(*np.percentile(praat_hz[praat_hz > 0], [90, 10]))
    assert expected > 12
    assert measure(analyse(samples))["pitch_range_st"] == pytest.approx(expected, abs=1)


def test_a_shout_hides_no_softer_speech(speech, frames):
    shouted = np.concatenate((speech[: 2 * RATE_HZ], speech / 8, speech / 8))
    assert measure(analyse(shouted))["pitch_hz"] == pytest.approx(measure(frames)["pitch_hz"], 0.05)


@pytest.mark.parametrize("tempo", [0.75, 1.3])
def test_the_rate_follows_the_tempo(readers, tempo):
    samples = np.concatenate(readers)
    command = f"ffmpeg -v error -f f32le -ar {RATE_HZ} -i - -af atempo={tempo} -f f32le -"
    paced = np.frombuffer(subprocess.check_output(command.split(), input=samples.tobytes()), "<f4")
    usual, changed = (measure(analyse(each))["syllables_per_s"] for each in (samples, paced))
    assert changed / usual == pytest.approx(tempo, rel=0.06)


@given(start=st.integers(0, 1300), size=st.integers(0, 60) | st.integers(0, 1300))
def test_any_span_gives_every_measure_within_its_bounds(frames, start, size):
    span = frames[start : start + size]
    before = span.copy()
    measures = measure(span)
    assert tuple(measures) == MEASURES
    assert not any(value < 0 or math.isinf(value) for value in map(measures.get, MODEL_MEASURES))
    assert not measures["pause_ratio"] >= 1
    assert span.tobytes() == before.tobytes()
