import librosa
import numpy as np
import pytest
from hypothesis import given

from streamload.audio.files import read
from streamload.frontend.analyser import Analyser, analyse, analyse_chunks, samples_for
from streamload.frontend.spectrum import DCT, MEL_FILTERS
from streamload.pipeline.file_windows import file_windows
from streamload.pipeline.gate import stretches
from streamload_tools.extraction.augment import Acoustics, telephone
from support.chunking import chunked, cuts


def librosa_bands_db(samples):
    power = librosa.feature.melspectrogram(
        y=samples, sr=16000, n_fft=400, hop_length=160, n_mels=80, center=False
    )
    return librosa.power_to_db(power, top_db=None)


def test_the_first_13_mfccs_match_librosa(speech):
    expected = librosa.feature.mfcc(S=librosa_bands_db(speech), n_mfcc=13).T
    np.testing.assert_allclose(analyse(speech)["mfcc"][:, :13], expected, atol=2e-3)


def test_the_inverse_dct_gives_the_bands_back(speech):
    bands = analyse(speech)["mfcc"] @ DCT.T
    np.testing.assert_allclose(bands, librosa_bands_db(speech).T, atol=2e-3)


def test_the_stored_filters_are_librosas():
    expected = librosa.filters.mel(sr=16000, n_fft=400, n_mels=80)
    np.testing.assert_allclose(MEL_FILTERS, expected.T, atol=1e-8)


@given(cuts)
def test_any_chunking_gives_the_same_frames(speech, fractions):
    clip = np.concatenate((speech[:24000], np.zeros(20000, np.float32), speech[8000:20000]))
    whole, parts = analyse(clip), np.concatenate(list(analyse_chunks(chunked(clip, fractions))))
    np.testing.assert_allclose(parts["mfcc"], whole["mfcc"], rtol=2e-7, atol=1e-9)
    for field in ("pitch_hz", "voicing", "level_db", "speech"):
        np.testing.assert_allclose(parts[field], whole[field], rtol=1e-5, atol=1e-5)


def test_a_frame_comes_out_with_its_last_sample(speech):
    analyser, needed = Analyser(), samples_for(50)
    assert len(analyser.push(speech[: needed - 1])) == 49
    assert len(analyser.push(speech[needed - 1 : needed])) == 1


@pytest.mark.parametrize("bad", [np.nan, np.inf, -3e38])
def test_a_bad_sample_poisons_nothing(speech, bad):
    spoiled = speech.copy()
    spoiled[1000] = bad
    frames = analyse(spoiled)
    assert all(np.isfinite(frames[field]).all() for field in frames.dtype.names)
    assert stretches(frames) == stretches(analyse(speech))


def test_quiet_speech_is_still_speech(speech):
    loud, quiet = (analyse(speech * np.float32(gain))["speech"] > 0.5 for gain in (1, 0.01))
    assert loud.mean() > 0.6
    assert (loud == quiet).mean() > 0.97


@pytest.mark.parametrize("level", [0, 1e-3, 0.3])
@pytest.mark.parametrize("sound", ["hiss", "tone"])
def test_noise_and_tones_give_nothing_to_score(sound, level):
    hiss = np.random.default_rng(0).standard_normal(80000)
    tone = np.sin(2 * np.pi * 220 * np.arange(80000) / 16000)
    samples = level * {"hiss": hiss, "tone": tone}[sound]
    assert file_windows(analyse(samples.astype(np.float32))) == []


def test_telephone_speech_is_still_speech(corpora):
    rng, paths = np.random.default_rng(0), sorted((corpora / "crema-d/audio").glob("10[02][35]_*"))
    calls = [telephone(read(path), rng, Acoustics()) for path in paths[::3]]
    heard = [bool(stretches(analyse(call))) for call in calls]
    assert np.mean(heard) > 0.95
