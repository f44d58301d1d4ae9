import pytest

from streamload.audio.microphone import Device, UnknownDevice, choose
from streamload.audio.sources import SourceSpec, parse
from streamload.errors import InputError


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mic", SourceSpec("mic", "mic")),
        ("mic:hw:CARD=USB", SourceSpec("mic", "mic", "hw:CARD=USB")),
        ("host=mic:USB", SourceSpec("host", "mic", "USB")),
        ("-", SourceSpec("stdin", "stdin")),
        ("microphone test.wav", SourceSpec("microphone_test", "file", "microphone test.wav")),
        ("guest=a=b.wav", SourceSpec("guest", "file", "a=b.wav")),
    ],
)
def test_how_a_source_is_written(text, expected):
    assert parse([text]) == [expected]


def test_default_names_make_way_for_given_ones():
    names = [spec.name for spec in parse(["a/take.wav", "b/take.wav", "take=mic", "take-2.wav"])]
    assert names == ["take-3", "take-4", "take", "take-2"]


@pytest.mark.parametrize("texts", [["a=mic", "a=-"], ["a=-", "b=-"], ["a/b=mic"], ["=mic"]])
def test_sources_that_cannot_be(texts):
    with pytest.raises(InputError):
        parse(texts)


def test_choosing_a_device_by_name():
    names = ["USB Audio", "USB Audio 2", "Built-in"]
    known = [Device(n, name, "ALSA", 1, 48_000, n == 2) for n, name in enumerate(names)]
    assert [choose(name, known).number for name in (None, "usb audio", "o 2")] == [2, 0, 1]
    with pytest.raises(InputError, match="could be any of"):
        choose("USB", known)
    with pytest.raises(UnknownDevice, match="Built-in"):
        choose("headset", known)
