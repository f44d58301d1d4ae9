import subprocess

import numpy as np

from streamload import baselines
from streamload.frontend.analyser import analyse
from support.daemon import STREAMLOAD, bodies, cli
from support.media import ffmpeg, write_wav


def test_enrol_from_a_file_then_use_list_and_delete(demo_clip):
    done = cli("enrol", "ada", demo_clip)
    assert (done.returncode, "like a recording" in done.stderr) == (0, True)
    assert cli("speakers").stdout == "ada\n"
    plain, enrolled = (
        bodies(cli("predict", demo_clip, "--json", *more).stdout)[0]["probabilities"]
        for more in ([], ["--speaker", "ada"])
    )
    assert plain != enrolled
    assert cli("speakers", "--delete", "ada").returncode == 0
    done = cli("predict", demo_clip, "--speaker", "ada")
    assert (done.returncode, "no baseline for ada" in done.stderr) == (2, True)


def test_enrol_from_the_microphone(microphone, speech, tmp_path):
    clip = write_wav(tmp_path / "twice.wav", np.tile(speech, 2))
    with subprocess.Popen(
        [*STREAMLOAD, "enrol", "ada"], stderr=subprocess.PIPE, text=True
    ) as enrol:
        assert any("ordinary voice" in line for line in enrol.stderr)
        with microphone.start_playing(clip) as player:
            code = enrol.wait(90)
            player.terminate()
    assert code == 0
    assert 14.5 < baselines.speech_s(baselines.load("ada").frames) < 17


def test_enrol_from_a_chosen_track(speech, tmp_path):
    tracks = [write_wav(tmp_path / f"{gain}.wav", gain * speech) for gain in (0, 1)]
    both = tmp_path / "both.mka"
    inputs = ["-i", tracks[0], "-i", tracks[1], "-map", "0", "-map", "1"]
    ffmpeg(*inputs, "-c", "copy", both)
    assert [cli("enrol", "ada", both, "--track", n).returncode for n in (1, 2)] == [2, 0]


def test_enrol_from_a_span(speech, tmp_path):
    rest_s = len(speech) / 16_000
    session = write_wav(
        tmp_path / "session.wav", np.concatenate((np.zeros(320_000), speech, speech))
    )
    assert cli("enrol", "ada", session, "--start", 20, "--end", 20 + rest_s).returncode == 0
    kept_s, whole_s = map(baselines.speech_s, (baselines.load("ada").frames, analyse(speech)))
    assert abs(kept_s - whole_s) < 0.5
    refused = cli("enrol", "bo", session, "--end", 20)
    assert (refused.returncode, baselines.names()) == (2, ["ada"])
