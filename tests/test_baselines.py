import stat

import numpy as np
import pytest

from streamload import baselines
from streamload.api.enrolment import enrol_frames
from streamload.errors import InputError
from streamload.frontend.analyser import analyse
from streamload.models.arrays import pack
from streamload.pipeline.gate import stretches
from support.disk import contents, room_for


@pytest.fixture(scope="module")
def frames(speech):
    return analyse(speech)


def test_a_baseline_is_stored_privately_listed_and_deleted(frames):
    assert baselines.save("zoë", frames) == pytest.approx(baselines.speech_s(frames), abs=0.2)
    found = stretches(frames)
    assert np.array_equal(baselines.load("zoë").frames, frames[found[0].start : found[-1].stop])
    (path,) = baselines.folder().iterdir()
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert baselines.names() == ["zoë"]
    baselines.delete("zoë")
    with pytest.raises(InputError, match="no baseline for zoë"):
        baselines.load("zoë")


def test_a_baseline_is_replaced_only_when_asked(frames):
    baselines.save("ada", frames)
    with pytest.raises(InputError, match="--replace"):
        baselines.save("ada", frames[:900])
    assert len(baselines.load("ada").frames) > 900
    baselines.save("ada", frames[:900], replace=True)
    assert len(baselines.load("ada").frames) <= 900


def test_too_little_speech_is_refused(frames):
    with pytest.raises(InputError, match="s of speech was heard"):
        baselines.save("ada", frames[:300])
    assert baselines.names() == []


@pytest.mark.parametrize("name", ["../ada", "a/b", "", ".", "..", "a\n", "x" * 65])
def test_a_name_cannot_leave_the_folder(frames, name):
    with pytest.raises(InputError, match="cannot be a speaker name"):
        baselines.save(name, frames)


@pytest.mark.parametrize(
    ("data", "cause"), [(b"", "cannot read"), (pack({"format": 2}), "upgrade streamload")]
)
def test_an_unreadable_baseline_names_the_cause(data, cause):
    (baselines.folder() / "ada.npz").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        baselines.load("ada")


def test_joined_recordings_keep_their_stretches_apart(frames):
    unbroken = frames[:200].copy()
    unbroken["speech"] = 1
    assert len(stretches(baselines.join([unbroken, unbroken]))) == 2


@pytest.mark.parametrize("silence_s", [0, 100])
def test_a_baseline_holds_120_s_at_most_and_spends_them_on_speech(frames, silence_s):
    silence = frames[:1].repeat(100 * silence_s)
    silence["speech"] = 0
    long = np.concatenate([frames, silence] * 15)
    assert 60 < baselines.save("ada", long) <= 120
    assert len(baselines.load("ada").frames) == len(baselines.join([long, long])) == 12_000


def test_enrolment_reads_no_more_of_a_long_recording_than_it_keeps(frames):
    chunks = iter([frames] * 40)
    enrol_frames("ada", [chunks], replace=False)
    assert len(list(chunks)) > 20
    baselines.save("bo", baselines.join([np.tile(frames, 40)]))
    assert baselines.load("ada").digest == baselines.load("bo").digest


def test_a_full_disk_leaves_the_old_baseline_and_nothing_else(frames):
    baselines.save("ada", frames[:900])
    before = contents(baselines.folder())
    with pytest.raises(OSError, match=r"ada\.npz"), room_for(1000):
        baselines.save("ada", frames, replace=True)
    assert contents(baselines.folder()) == before
