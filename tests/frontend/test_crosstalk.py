import numpy as np
import pytest

from streamload.frontend.analyser import analyse
from streamload.frontend.crosstalk import ChannelAnalyser, analyse_channels
from streamload.pipeline.channel_turns import OTHERS, channel_talk
from support.channels import TURN_S, two_people


def speech_by_turn(frames):
    """The share of each turn that is speech, away from its edges."""
    is_speech = np.resize(frames["speech"] > 0.5, (round(len(frames) / 100 / TURN_S), 100 * TURN_S))
    return is_speech[:, 30:-40].mean(axis=1)


@pytest.mark.parametrize("leak_db", [-10, -20, -200])
def test_speech_goes_to_its_own_channel_and_keeps_its_pitch(speech, leak_db):
    first, second = ChannelAnalyser(2).push(samples := two_people(speech, leak_db=leak_db))
    assert speech_by_turn(first) == pytest.approx([1, 0], abs=0.1)
    assert speech_by_turn(second) == pytest.approx([0, 1], abs=0.1)
    assert leak_db < -20 or speech_by_turn(analyse(samples[:, 0]))[1] > 0.8  # if left alone
    for frames, clean in zip((first, second), two_people(speech, leak_db=-200).T, strict=True):
        found, expected = frames["pitch_hz"], analyse(clean)["pitch_hz"]
        assert np.median(found[found > 0]) == pytest.approx(np.median(expected[expected > 0]), 0.03)


def test_two_who_talk_at_once_are_both_kept(speech):
    for frames in ChannelAnalyser(2).push(two_people(speech, at_once=True)):
        assert speech_by_turn(frames).min() > 0.6


def test_what_the_quieter_of_two_loses_is_not_the_others_turn(speech):
    clean = two_people(speech, turns=4, leak_db=-200, at_once=True) * np.float32([0.25, 1])
    quieter, _ = ChannelAnalyser(2).push(clean + 0.1 * np.roll(clean[:, ::-1], 50, axis=0))
    assert (quieter["speech"] > 0.5).mean() < 0.5
    assert OTHERS not in {turn.speaker for turn in channel_talk(quieter["speech"])}


def test_a_gain_that_makes_the_leak_the_louder_is_learnt(speech):
    samples = two_people(speech, turns=4, leak_db=-10) * np.float32([1, 0.2])
    first, second = ChannelAnalyser(2).push(samples)
    own = [speech_by_turn(analyse(samples[:, n]))[2 + n] for n in range(2)]
    assert min(own) > 0.8
    assert speech_by_turn(first)[2:] == pytest.approx([own[0], 0], abs=0.05)
    assert speech_by_turn(second)[2:] == pytest.approx([0, own[1]], abs=0.05)


def test_a_copy_a_silent_channel_and_loud_noise_take_no_speech_away(speech):
    speech = speech[:48_000]
    noise = np.random.default_rng(0).normal(0, 0.3, len(speech)).astype(np.float32)
    channels = ChannelAnalyser(4).push(np.stack([speech, -speech, 0 * speech, noise], axis=1))
    assert np.array_equal(channels[0], analyse(speech))
    assert (channels[1]["speech"] > 0.5).sum() > 100


@pytest.mark.parametrize("seed", range(3))
def test_any_chunking_gives_the_same_speech(speech, seed):
    samples = two_people(speech, leak_db=-10) * np.float32([1, 0.3])
    cuts = np.sort(np.random.default_rng(seed).integers(0, len(samples), 12))
    chunked = np.concatenate(list(analyse_channels(np.split(samples, [0, *cuts]))), axis=1)
    whole = np.stack(ChannelAnalyser(2).push(samples))
    np.testing.assert_allclose(chunked["speech"], whole["speech"], atol=1e-4)
