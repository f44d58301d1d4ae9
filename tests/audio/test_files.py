import os
import signal
import socket
import subprocess
import warnings
from contextlib import suppress

import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

import streamload
from streamload.audio import headers
from streamload.audio.files import CHUNK_S, decode, duration_s, read
from streamload.errors import InputError, StreamloadWarning
from support.media import error_db, ffmpeg, write_wav

pytestmark = pytest.mark.filterwarnings("error::streamload.errors.StreamloadWarning")

LOSSLESS = {
    "16.wav": "",
    "24.wav": "-c:a pcm_s24le",
    "32.wav": "-c:a pcm_s32le",
    "float.wav": "-c:a pcm_f32le",
    "double.wav": "-c:a pcm_f64le",
    "rf64.wav": "-rf64 always",
    "aiff.wav": "-f aiff",
    "streamed.wav": "-seekable 0",
    "a.flac": "",
    **{f"{rate_hz}.wav": f"-ar {rate_hz}" for rate_hz in (22_050, 44_100, 48_000, 96_000)},
    "stereo.wav": "-af pan=stereo|c0=c0|c1=c0 -ar 48000",
    "left-silent.wav": "-af pan=stereo|c1=c0",
    "inverted.flac": "-af pan=stereo|c0=c0|c1=-1*c0 -ar 44100",
    "surround.wv": "-af pan=7.1|FC=c0",
}
LOSSY = {
    "8.wav": "-c:a pcm_u8",
    "mu-law.wav": "-c:a pcm_mulaw",
    "a.mp3": "-ar 44100 -b:a 128k",
    "no-header.mp3": "-ar 44100 -q:a 2 -write_xing 0",
    "a.m4a": "-ar 44100 -b:a 128k",
    "fast.m4a": "-ar 44100 -b:a 128k -movflags faststart",
    "a.opus": "-b:a 64k",
    "a.ogg": "-ar 44100 -q:a 6",
    "a.webm": "-ar 48000 -b:a 64k",
    "video.mp4": "-map 1:v -map 0:a -c:v mpeg4 -ar 48000 -b:a 128k",
    "video.mkv": "-map 1:v -map 0:a -c:v mpeg4 -c:a libopus -ar 48000 -b:a 64k",
}
FORMATS = LOSSLESS | LOSSY | {"8000.wav": "-ar 8000"}


def in_every_format(samples, folder):
    """The video outlasts its sound, which must not count as a cut."""
    source = write_wav(folder / "source.wav", 0.9 * samples / np.abs(samples).max())
    outputs = []
    for name, options in FORMATS.items():
        outputs += [*([] if "-map" in options else ["-map", "0:a"]), *options.split()]
        outputs.append(folder / name)
    ffmpeg("-i", source, "-f", "lavfi", "-i", "color=size=32x32:rate=2:duration=9", *outputs)
    return folder


@pytest.fixture(scope="module")
def formats(speech, tmp_path_factory):
    return in_every_format(speech[48_000:160_000], tmp_path_factory.mktemp("formats"))


def distance(result, other):
    return max(abs(p - other.probabilities[label]) for label, p in result.probabilities.items())


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_gives_the_same_speech(formats, name):
    heard, truth = read(formats / name), read(formats / "source.wav")
    assert len(heard) == pytest.approx(len(truth), abs=1000)
    if name != "no-header.mp3":  # which cannot say how late its encoder started
        assert error_db(heard, truth) < (-35 if name in LOSSLESS else -10)


def test_every_format_gives_real_speech_the_same_label(corpora, tmp_path):
    clip = corpora / "emodb" / "audio" / "03b01Wa.opus"
    folder = in_every_format(read(clip), tmp_path)
    truth = streamload.classify(folder / "source.wav")
    assert truth.state == "ok"
    for name in LOSSLESS | LOSSY:
        result = streamload.classify(folder / name)
        assert result.label == truth.label, name
        assert distance(result, truth) < (0.05 if name in LOSSLESS else 0.15), name
    assert streamload.classify(folder / "8000.wav").probabilities


@pytest.mark.parametrize("stated", [b"\0\0\0\0", b"\xff\xff\xff\x7f", b"\xff\xff\xff\xff"])
def test_a_wav_whose_sizes_were_never_filled_in(speech, tmp_path, stated):
    whole = write_wav(tmp_path / "whole.wav", speech)
    data = bytearray(whole.read_bytes())
    data[4:8] = data[40:44] = stated
    (tmp_path / "a.wav").write_bytes(data)
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), read(whole))


@pytest.mark.parametrize(
    "name",
    ["a b.wav", "take:1.wav", "été ñ 声.wav", "pipe:0", "%03d.wav", "-", os.fsdecode(b"\xe9")],
)
def test_a_name_is_only_a_name(speech, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / name, speech[:8000])
    assert len(read(name)) == 8000


def test_tags_need_not_be_utf8(formats, tmp_path):
    ffmpeg("-i", formats / "16.wav", "-metadata", "title=XXXX", tmp_path / "a.wav")
    tagged = tmp_path / "a.wav"
    tagged.write_bytes(tagged.read_bytes().replace(b"XXXX", b"\xe9t\xe9!"))
    np.testing.assert_array_equal(read(tagged), read(formats / "16.wav"))


def test_a_pipe_is_read_like_a_file(formats):
    with subprocess.Popen(["cat", formats / "a.flac"], stdout=subprocess.PIPE) as cat:
        heard = read(f"/dev/fd/{cat.stdout.fileno()}", start_s=2)
    np.testing.assert_array_equal(heard, read(formats / "a.flac")[32_000:])


@pytest.mark.parametrize(
    "name", ["16.wav", "rf64.wav", "aiff.wav", "a.flac", "a.mp3", "fast.m4a", "a.opus", "a.webm"]
)
def test_a_cut_file_gives_what_it_has_with_a_warning(formats, tmp_path, name):
    data = (formats / name).read_bytes()
    (tmp_path / name).write_bytes(data[: len(data) * 6 // 10])
    with pytest.warns(StreamloadWarning, match=f"{name}: the file is cut short"):
        heard = read(tmp_path / name)
    whole = read(formats / name)
    assert 0.4 < len(heard) / len(whole) < 0.7
    assert error_db(whole, heard[:-1000]) < -40


def test_a_late_first_timestamp_is_no_cut(formats, tmp_path):
    ffmpeg("-itsoffset", 5, "-i", formats / "a.flac", "-copyts", "-c", "copy", tmp_path / "a.mka")
    np.testing.assert_array_equal(read(tmp_path / "a.mka"), read(formats / "a.flac"))


def test_damage_in_the_middle_is_skipped(formats, tmp_path):
    data = bytearray((formats / "a.flac").read_bytes())
    data[40_000:41_000] = bytes(1000)
    (tmp_path / "a.flac").write_bytes(data)
    with pytest.warns(StreamloadWarning, match="damaged"):
        heard = read(tmp_path / "a.flac")
    np.testing.assert_array_equal(heard[-32_000:], read(formats / "a.flac")[-32_000:])


@given(st.sampled_from(["16.wav", "a.flac", "fast.m4a", "a.opus", "a.webm"]), st.data())
def test_a_mangled_file_gives_sound_or_an_input_error(formats, name, data):
    content = bytearray((formats / name).read_bytes()[:20_000])
    for place in data.draw(st.lists(st.integers(0, 700), min_size=1, max_size=6)):
        content[place] = data.draw(st.integers(0, 255))
    (formats / "mangled").write_bytes(content)
    with warnings.catch_warnings(action="ignore"), suppress(InputError):
        assert np.isfinite(read(formats / "mangled")).all()


def test_a_stream_that_begins_late_in_the_file_does_no_harm(formats, tmp_path):
    encode = ["-i", formats / "16.wav", "-af", "apad=whole_dur=20", "-f", "mpegts"]
    parts = ffmpeg(*encode, "-"), ffmpeg(*encode, "-mpegts_start_pid", 999, "-")
    (tmp_path / "a.ts").write_bytes(parts[0] + parts[1][:20_000] + parts[0] * 2)
    assert len(read(tmp_path / "a.ts", track=1)) / 16_000 == pytest.approx(60, abs=0.5)


def test_nan_samples_become_silence_with_a_warning(formats, tmp_path):
    data = bytearray((formats / "float.wav").read_bytes())
    data[-40_000:-39_960] = np.full(10, np.nan, "<f4").tobytes()
    (tmp_path / "a.wav").write_bytes(data)
    with pytest.warns(StreamloadWarning, match="10 samples are NaN"):
        heard = read(tmp_path / "a.wav")
    truth = read(formats / "float.wav")
    truth[-10_000:-9_990] = 0
    np.testing.assert_array_equal(heard, truth)


@pytest.mark.parametrize(
    ("codec", "wrapping", "zeros"), [("ac3", "spdif", 0), ("dca", "dts", 0), ("dca", "dts", 96_000)]
)
def test_surround_sound_in_a_wav_that_claims_plain_samples(
    formats, tmp_path, codec, wrapping, zeros
):
    stereo, raw = ["-ar", "48000", "-ac", "2"], tmp_path / "raw"
    ffmpeg("-i", formats / "16.wav", *stereo, "-c:a", codec, "-strict", "-2", "-f", wrapping, raw)
    raw.write_bytes(bytes(zeros) + raw.read_bytes())
    ffmpeg("-f", "s16le", *stereo, "-i", raw, "-c", "copy", tmp_path / "a.wav")
    heard, truth = read(tmp_path / "a.wav"), read(formats / "16.wav")
    assert heard.std() == pytest.approx(truth.std(), rel=0.4)
    assert np.corrcoef(*(np.abs(np.fft.rfft(x, len(truth))) for x in (heard, truth)))[0, 1] > 0.9


@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24", "FLOAT"])
def test_a_big_endian_wav(formats, tmp_path, subtype):
    truth = read(formats / "16.wav")
    soundfile.write(tmp_path / "a.wav", np.c_[truth, truth], 16_000, subtype, endian="BIG")
    np.testing.assert_allclose(read(tmp_path / "a.wav"), truth, atol=1e-4)
    np.testing.assert_allclose(read(tmp_path / "a.wav", start_s=5), truth[80_000:], atol=1e-4)


def test_a_rate_that_changes_part_of_the_way_in(formats, tmp_path):
    encode = ["-i", formats / "16.wav", "-f", "adts"]
    parts = ffmpeg(*encode, "-ar", "44100", "-ac", "2", "-"), ffmpeg(*encode, "-ar", "22050", "-")
    (tmp_path / "a.aac").write_bytes(b"".join(parts))
    assert len(read(tmp_path / "a.aac")) / 16_000 == pytest.approx(14, abs=0.3)


@pytest.mark.parametrize("name", ["16.wav", "44100.wav", "a.flac", "a.mp3", "a.opus", "video.mp4"])
@pytest.mark.parametrize(("start_s", "end_s"), [(None, 1.5), (0.3, 2), (4.25, 6), (5, None)])
def test_a_segment_is_that_part_of_the_whole(formats, name, start_s, end_s):
    part = slice(int((start_s or 0) * 16_000), end_s and int(end_s * 16_000))
    heard, truth = read(formats / name, start_s=start_s, end_s=end_s), read(formats / name)[part]
    assert len(heard) == len(truth)
    assert error_db(heard, truth) < -30


def test_chunks_stay_small(demo_clip):
    sizes = [len(chunk) / 16_000 for chunk in decode(demo_clip)]
    assert max(sizes) < CHUNK_S + 0.2 < sum(sizes) == pytest.approx(duration_s(demo_clip), abs=0.1)


@pytest.mark.parametrize(
    ("name", "options", "cause"),
    [
        ("absent.wav", {}, "no such file"),
        (".", {}, "is a directory"),
        ("empty.wav", {}, "empty"),
        ("text.wav", {}, "not an audio or video file"),
        ("header.wav", {}, "holds no audio"),
        ("mute.mp4", {}, "no audio track"),
        ("a.wav", {"channel": 2}, "no channel 2"),
        ("a.wav", {"start_s": 5}, "no audio after 5 s"),
        ("a.wav", {"start_s": 0.5, "end_s": 0.2}, "not a span"),
    ],
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, name, options, cause):
    (tmp_path / "empty.wav").touch()
    (tmp_path / "text.wav").write_text("file,speaker\n")
    write_wav(tmp_path / "header.wav", np.zeros(0))
    write_wav(tmp_path / "a.wav", np.zeros(16_000))
    if name == "mute.mp4":
        ffmpeg("-f", "lavfi", "-i", "color=size=32x32:duration=0.1", tmp_path / name)
    with pytest.raises(InputError, match=cause) as refusal:
        read(tmp_path / name, **options)
    assert str(refusal.value).startswith(str(tmp_path / name))


HLS = "#EXTM3U\n#EXT-X-TARGETDURATION:9\n#EXTINF:7,\n{}\n#EXT-X-ENDLIST\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [("list.wav", "ffconcat version 1.0\nfile a.mp3\n"), ("list.m3u8", HLS.format("a.mp3"))],
)
def test_a_playlist_cannot_open_another_file(formats, monkeypatch, name, text):
    monkeypatch.chdir(formats)
    (formats / name).write_text(text)
    assert ffmpeg("-i", name, "-f", "s16le", "-"), "left to itself, FFmpeg follows it"
    with pytest.raises(InputError):
        read(formats / name)


def test_a_playlist_cannot_open_a_connection(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        url = f"http://127.0.0.1:{server.getsockname()[1]}/a.mp3"
        (tmp_path / "list.m3u8").write_text(HLS.format(url))
        with pytest.raises(InputError):
            read(tmp_path / "list.m3u8")
        with pytest.raises(BlockingIOError):
            server.accept()


@pytest.mark.parametrize("call", ["seek", "read"])
def test_ctrl_c_is_kept_when_it_lands_inside_ffmpeg(tmp_path, monkeypatch, call):
    file = write_wav(tmp_path / "a.wav", np.zeros(16_000 * 20))
    file.write_bytes(file.read_bytes() + bytes(4_000))  # more than its header states
    usual = getattr(headers._Patched, call)

    def interrupted(*arguments):
        monkeypatch.undo()
        signal.raise_signal(signal.SIGINT)
        return usual(*arguments)

    monkeypatch.setattr(headers._Patched, call, interrupted)
    with pytest.raises(KeyboardInterrupt):
        read(file, start_s=10)
