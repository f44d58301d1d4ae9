from types import SimpleNamespace

import numpy as np
import pytest

from streamload.audio import microphone
from streamload.audio.microphone import (
    CALLBACK_SAMPLES,
    CALLBACKS_PER_S,
    UnknownDevice,
    choose,
    held_back_s,
)
from streamload.audio.resample import Conditioner
from streamload.errors import InputError

YETI = "Microphone (Yeti Stereo Microphone)"


@pytest.mark.parametrize("rate_hz", [16_000, 22_050, 32_000, 44_100, 48_000, 96_000])
def test_the_resampler_never_makes_a_window_wait_for_another_callback(rate_hz):
    conditioner, callback = Conditioner(rate_hz), np.zeros(rate_hz // CALLBACKS_PER_S, np.float32)
    owed = np.cumsum([CALLBACK_SAMPLES - len(conditioner.push(callback)) for _ in range(1000)])
    assert owed.max() <= held_back_s(rate_hz) * 16_000


@pytest.fixture
def on_windows(monkeypatch):
    """The devices when microphones of these names are plugged in, as PortAudio lists them."""

    def plug_in(*names):
        systems = {
            "MME": ["Microsoft Sound Mapper - Input", *(name[:31] for name in names)],
            "Windows DirectSound": ["Primary Sound Capture Driver", *names],
            "Windows WASAPI": names[::-1],
            "Windows WDM-KS": [f"Pin {pin} of {name}" for name in names for pin in (1, 2)],
        }
        listed = [(system, name) for system, names in systems.items() for name in names]
        same = {"max_input_channels": 2, "default_samplerate": 44_100.0}
        sound = SimpleNamespace(
            default=SimpleNamespace(device=(1, -1)),
            query_hostapis=lambda system: {"name": system},
            query_devices=lambda: [
                {"index": index, "name": name, "hostapi": system, **same}
                for index, (system, name) in enumerate(listed)
            ],
        )
        monkeypatch.setattr(microphone, "_portaudio", lambda: sound)
        return microphone.devices()

    return plug_in


@pytest.mark.parametrize("name", ["Yeti", YETI, YETI[:31], "Stereo Microphone)"])
def test_one_microphone_under_several_sound_systems_is_not_ambiguous(on_windows, name):
    known = on_windows("Headset (Jabra)", YETI)
    assert choose(name, known)[:3] == (2, YETI, "MME")


def test_names_that_differ_only_past_the_cut_are_told_apart(on_windows):
    known = on_windows(YETI, other := YETI.replace("phone)", "phone X)"))
    assert [choose(name, known).name for name in (YETI, "phone X")] == [YETI, other]
    with pytest.raises(InputError, match="could be any of"):
        choose("Yeti", known)


def test_microphones_of_one_name_are_numbered_and_never_take_each_others_place(on_windows):
    known = on_windows(YETI, YETI)
    assert [choose(name, known).number for name in (f"{YETI} (1 of 2)", "2 of 2")] == [1, 2]
    with pytest.raises(InputError, match=r"could be any of .*1 of 2.*2 of 2"):
        choose(YETI, known)
    with pytest.raises(UnknownDevice):
        choose("1 of 2", on_windows(YETI))
