"""A sound is at the same time in a whole read, in a segment and in a player."""

import io
import subprocess
import warnings
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
import pytest
import soundfile
from hypothesis import given
from hypothesis import strategies as st

from streamload.audio import frame_index
from streamload.audio.files import read
from streamload.audio.playback import FileSource
from streamload.errors import InputError, StreamloadWarning
from support.media import error_db, ffmpeg, write_wav

pytestmark = pytest.mark.filterwarnings("error::streamload.errors.StreamloadWarning")

RATE_HZ = 16_000
VIDEO = ("-f", "lavfi", "-i", "color=size=32x32:rate=5:duration=20")
GAPS = "-af aselect=not(between(t\\,3\\,5)+between(t\\,8\\,8.1))"
FORMATS = {
    "ima.wav": "-c:a adpcm_ima_wav",
    "ms.wav": "-c:a adpcm_ms -ar 22050",
    "ima.w64": "-c:a adpcm_ima_wav",
    "ima.avi": "-c:a adpcm_ima_wav",
    "a.mp3": "-q:a 5",
    "8000.mp3": "-q:a 5 -ar 8000",
    "bare.mp3": "-ar 44100 -write_xing 0",
    "a.aac": "-aac_coder fast",
    "a.mpeg": "-ar 44100",
    "a.ts": "-ar 48000",
    "a.wma": "",
    "a.ogg": "-c:a libvorbis",
    "a.opus": "",
    "stereo.wav": "-af pan=stereo|c0=c0|c1=-0.3*c0",
    "gaps.webm": GAPS,
    "gaps.mka": f"{GAPS} -c:a flac",
    "gaps.ts": f"{GAPS} -ar 48000",
}
JOINED = ["a.mp3", "a.aac", "a.ts", "a.opus"]


@pytest.fixture(scope="module")
def sound(speech):
    return 0.5 * speech[: 12 * RATE_HZ] / np.abs(speech).max()


@pytest.fixture(scope="module")
def folder(sound, tmp_path_factory):
    folder = tmp_path_factory.mktemp("time")
    outputs = [each for name, how in FORMATS.items() for each in (*how.split(), folder / name)]
    ffmpeg("-i", write_wav(folder / "source.wav", sound), *outputs)
    for name in JOINED:
        ffmpeg("-ss", 2, "-i", folder / "source.wav", "-ar", 48_000, second := folder / f"2{name}")
        (folder / f"joined-{name}").write_bytes((folder / name).read_bytes() + second.read_bytes())
    return folder


def lag_s(heard, truth, at_s):
    """How much later the second of `truth` from `at_s` comes in `heard`."""
    size = len(heard) + RATE_HZ
    piece = truth[int(at_s * RATE_HZ) :][:RATE_HZ]
    match = np.fft.irfft(np.fft.rfft(heard, size) * np.fft.rfft(piece, size).conj())
    return match.argmax() / RATE_HZ - at_s


def restamped(path, sound, shift_ms):
    """Exact samples in packets of 20 ms, each stamped `shift_ms(number)` late."""
    with av.open(str(path), "w") as container:
        stream = container.add_stream("pcm_f32le", RATE_HZ, layout="mono")
        for number, samples in enumerate(sound.astype("<f4").reshape(-1, 320)):
            packet = av.Packet(samples.tobytes())
            packet.stream, packet.time_base = stream, Fraction(1, 1000)
            packet.pts = packet.dts = 20 * number + shift_ms(number)
            container.mux(packet)
    return path


@pytest.mark.parametrize("name", [*FORMATS, *(f"joined-{name}" for name in JOINED)])
def test_a_segment_is_that_span_of_the_whole(folder, name):
    warnings.filterwarnings("ignore", ".*joined-a.mp3.*damaged")  # the second tag spoils a frame
    whole = read(folder / name)
    assert len(whole) / RATE_HZ == pytest.approx(22 if "joined" in name else 12, abs=0.3)
    for first in np.random.default_rng(0).integers(0, len(whole) - RATE_HZ, 8):
        heard = read(folder / name, start_s=first / RATE_HZ, end_s=first / RATE_HZ + 3)
        truth = whole[first:][: 3 * RATE_HZ]
        assert len(heard) == pytest.approx(len(truth), abs=16)
        if name.endswith((".webm", ".mka")):  # whose timestamps are whole milliseconds
            assert abs(lag_s(heard, truth, truth[: -RATE_HZ // 2].argmax() / RATE_HZ)) <= 0.002
        else:
            assert error_db(heard, truth) < -30, first


@pytest.mark.parametrize("name", ["gaps.webm", "gaps.mka", "gaps.ts"])
def test_a_gap_is_silence(folder, sound, name):
    heard = read(folder / name)
    assert not heard[int(3.5 * RATE_HZ) : int(4.5 * RATE_HZ)].any()
    assert not read(folder / name, start_s=3.5, end_s=4.5).any()
    for at_s in (1, 6, 10):
        assert lag_s(heard, sound, at_s) == pytest.approx(0, abs=0.016)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
def test_audio_that_starts_after_the_video(folder, sound, tmp_path, name):
    source = ("-itsoffset", 8, "-i", folder / "source.wav")
    ffmpeg(*VIDEO, *source, "-c:v", "mpeg2video", "-ar", 48_000, late := tmp_path / name)
    assert lag_s(read(late), sound, 6) == pytest.approx(8, abs=0.016)
    assert lag_s(read(late, start_s=13), sound, 6) == pytest.approx(-5, abs=0.016)
    assert not read(late, start_s=2, end_s=4).any()
    assert not FileSource(late, replay_s=9).read(7 * RATE_HZ).samples.any()


def test_jitter_leaves_the_sound_whole(sound, tmp_path):
    bursts = restamped(tmp_path / "a.mka", sound, lambda number: -number % 4 * 19)
    np.testing.assert_array_equal(read(bursts), sound)
    np.testing.assert_array_equal(read(bursts, start_s=8), sound[8 * RATE_HZ :])


@pytest.mark.parametrize(("after", "gap_ms"), [(1, 5000), (100, 20), (100, 600_000)])
def test_a_gap_has_its_exact_length(sound, tmp_path, after, gap_ms):
    path = restamped(tmp_path / "a.mka", sound, lambda number: gap_ms * (number >= after))
    truth = np.r_[sound[: 320 * after], np.zeros(16 * gap_ms, "f"), sound[320 * after :]]
    np.testing.assert_array_equal(read(path), truth)
    np.testing.assert_array_equal(read(path, start_s=8, end_s=9), truth[128_000:144_000])


def test_a_recorder_with_a_fast_clock_stays_on_time(sound, tmp_path):
    heard = read(restamped(tmp_path / "a.mka", sound, lambda number: -number // 5))
    assert lag_s(heard, sound, 10) == pytest.approx(-0.105, abs=0.02)


def test_an_absurd_jump_is_left_out(sound, tmp_path):
    path = restamped(tmp_path / "a.mka", sound, lambda number: 10**10 * (number >= 100))
    for start_s in (0, 6):
        with pytest.warns(StreamloadWarning, match="jump by hours at 2.0 s"):
            np.testing.assert_array_equal(read(path, start_s=start_s), sound[start_s * RATE_HZ :])


def test_many_gaps_cannot_make_endless_silence(sound, tmp_path, monkeypatch):
    monkeypatch.setattr("streamload.audio.track.MAX_GAPS_S", 60)
    path = restamped(tmp_path / "a.mka", sound, lambda number: 50_000 * number)
    with pytest.warns(StreamloadWarning, match="jump"):
        assert len(read(path)) == pytest.approx(62 * RATE_HZ, abs=400)


@pytest.mark.parametrize("name", ["a.mp3", "a.aac", "ima.wav", "a.opus", "a.ts"])
def test_a_late_segment_reads_little_of_a_long_file(folder, tmp_path, monkeypatch, name):
    ffmpeg("-stream_loop", 99, "-i", folder / name, "-c", "copy", long := tmp_path / name)
    read(long, start_s=100, end_s=101)
    sizes = []

    class Counted(io.BufferedReader):
        def read(self, size=-1):
            sizes.append(len(data := super().read(size)))
            return data

    monkeypatch.setattr(Path, "open", lambda path, _: Counted(io.FileIO(path)))
    assert len(read(long, start_s=1100, end_s=1101)) == RATE_HZ
    assert 0 < sum(sizes) < long.stat().st_size / 3


@pytest.mark.parametrize("name", ["a.mp3", "8000.mp3", "bare.mp3", "a.aac"])
@given(block_bytes=st.integers(2000, 50_000))
def test_frames_are_found_where_ffmpeg_finds_them(folder, name, block_bytes):
    with av.open(str(folder / name)) as container:
        places = [packet.pos for packet in islice(container.demux(), 0, None, 8) if packet.size]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(frame_index, "BLOCK_BYTES", block_bytes)
        assert frame_index.frame_index(folder / name, name[-3:], places[0]).tolist() == places


def test_a_replaced_file_is_counted_again(folder, tmp_path):
    for name in ("a.mp3", "8000.mp3"):
        (path := tmp_path / "a.mp3").write_bytes((folder / name).read_bytes())
        assert error_db(read(path, start_s=9), read(path)[9 * RATE_HZ :]) < -30


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("start_s", [14, 1e15])
def test_a_segment_past_the_end_is_refused(folder, name, start_s):
    with pytest.raises(InputError, match="no audio after"):
        read(folder / name, start_s=start_s)


@pytest.mark.parametrize("written_s", [0, 2])
@pytest.mark.parametrize("subtype", ["PCM_16", "PCM_24"])
@pytest.mark.parametrize("kind", ["WAV", "WAVEX", "RF64", "W64", "AIFF", "CAF", "AU"])
def test_a_header_that_was_last_written_early_on(sound, tmp_path, kind, subtype, written_s):
    early, whole, stale = (tmp_path / name for name in ("early", "whole", "stale"))
    soundfile.write(early, sound[: written_s * RATE_HZ], RATE_HZ, subtype, format=kind)
    soundfile.write(whole, sound, RATE_HZ, subtype, format=kind)
    stale.write_bytes(early.read_bytes() + whole.read_bytes()[early.stat().st_size :])
    np.testing.assert_array_equal(read(stale), read(whole))
    np.testing.assert_array_equal(read(stale, start_s=8), read(whole)[8 * RATE_HZ :])


@pytest.mark.parametrize("tag", [b"LIST\xa0\x0f\0\0", b"ID3\4\0\0\0\0", b"APETAGEX"])
def test_a_tag_after_the_sound_is_not_sound(folder, tmp_path, tag):
    (tmp_path / "a.wav").write_bytes((folder / "source.wav").read_bytes() + tag + b"x" * 4000)
    np.testing.assert_array_equal(read(tmp_path / "a.wav"), read(folder / "source.wav"))


def sox(*arguments):
    try:
        subprocess.run(["sox", "-V1", *map(str, arguments)], check=True)
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip("makes its files with SoX: install it with all formats")


def test_the_pauses_of_amr_keep_their_length(sound, tmp_path):
    paused = np.r_[sound[: 4 * RATE_HZ], np.zeros(3 * RATE_HZ), sound[4 * RATE_HZ :]]
    sox(write_wav(tmp_path / "a.wav", paused), "-r", 8000, "-t", "amr-nb", tmp_path / "a.amr")
    heard = read(tmp_path / "a.amr")
    assert len(heard) == len(paused)
    assert lag_s(heard, sound, 9) == pytest.approx(3, abs=0.02)


@pytest.mark.parametrize("blocks", [50, 51])
def test_the_padding_of_a_gsm_wav_is_no_damage(sound, tmp_path, blocks):
    source = write_wav(tmp_path / "a.wav", sound[: 640 * blocks])
    sox(source, "-r", 8000, "-e", "gsm-full-rate", tmp_path / "gsm.wav")
    assert len(read(tmp_path / "gsm.wav")) == 640 * blocks
