import pytest

from streamload.daemon import settings
from streamload.errors import InputError, StreamloadWarning
from support.daemon import bodies, cli


def test_flags_win_over_the_file_and_its_paths_start_from_its_folder(tmp_path):
    (tmp_path / "mine").mkdir()
    (file := tmp_path / "lab.toml").write_text(
        'source = ["mic:USB", "b=b.wav"]\nmodel = ["mine", "emotion"]\nlog = "study.jsonl"\n'
        'workers = 4\nwait-for-device = true\nspeaker = "ada"\n'
    )
    assert settings.load(file, workers=2, log=None) == settings.Settings(
        source=["mic:USB", f"b={tmp_path / 'b.wav'}"],
        model=[str(tmp_path / "mine"), "emotion"],
        log=str(tmp_path / "study.jsonl"),
        workers=2,
        wait_for_device=True,
        speaker=["ada"],
    )


def test_a_folder_of_recordings_does_not_hide_the_shipped_model_of_its_name(tmp_path):
    (tmp_path / "emotion").mkdir()
    (file := tmp_path / "lab.toml").write_text('model = ["emotion", "./emotion"]')
    assert settings.load(file).model == ["emotion", str(tmp_path / "emotion")]


def test_a_users_own_model_wins_over_a_shipped_one_of_its_name(tmp_path):
    assert settings.anchor_model("physical_load", tmp_path) == "physical_load"
    (own := tmp_path / "physical_load").mkdir()
    (own / "model.json").write_text("{}")
    assert settings.anchor_model("physical_load", tmp_path) == str(own)


def test_run_reads_the_default_file():
    settings.default_file().write_text('source = "booth=-"\nrate = 8000\n')
    last = bodies(cli("run", "--json", input=bytes(16_000)).stdout)[-1]
    assert (last["stream"], last["rate_hz"]) == ("booth", 8000)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("wrokers = 2", "did you mean 'workers'"),
        ("[zzz]", "the keys are"),
        ("workers = 'two'", "workers: Expected `int`"),
        ("workers = 0", "workers: Expected `int` >= 1"),
        ("sample_type = 'int12'", "int12"),
        ("prior = 'equal'", "use everyday, even"),
        ("channel = 0", "takes 1 to 64, or each"),
        ("channel = 'left'", "takes 1 to 64, or each"),
        ("channel = ['call=each']", "no source is called call"),
        ("channel = ['1', '2']", "one channel"),
        ("source = '-'\nchannel = 'each'", "needs --channels"),
        ("channel = 'each'\nspeaker = 'mic=ada'", "the streams are mic-1, mic-2"),
        ("voices = 2\nspeaker = 'ada'", "their own baseline"),
        ("voices = 'call=2'", "the streams are mic"),
        ("episode_hold = -1", "hold time"),
        ("source = [", "lab.toml"),
        ("#" * (settings.MAX_SETTINGS_BYTES + 1), "larger than"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named(text, cause, tmp_path):
    (file := tmp_path / "lab.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        settings.load(file)


@pytest.mark.parametrize(
    "flags",
    [
        {"rate": 16_000},
        {"channels": 2, "source": ["a.wav"]},
        {"sample_type": "float32"},
        {"live": True, "source": ["a.wav"]},
        {"track": 2, "source": ["-", "mic"]},
        {"channel": ["1"], "listen": "tcp://127.0.0.1:7000"},
        {"secure": True},
        {"speaker": ["ada", "mic=bo"]},
    ],
    ids=lambda flags: next(iter(flags)),
)
def test_a_flag_without_effect_is_refused(flags):
    with pytest.raises(InputError, match=f"--{next(iter(flags)).replace('_', '-')} would have no"):
        settings.load(**flags)


def test_a_stored_setting_without_effect_gets_a_warning_unless_it_is_the_default(tmp_path):
    (file := tmp_path / "lab.toml").write_text("rate = 16000\nchannels = 2\nworkers = 3")
    with pytest.warns(StreamloadWarning) as caught:
        settings.load(file, source=["a.wav"], wait_for_device=True)
    named = [str(warning.message).partition(" has no effect")[0] for warning in caught]
    assert named == ["the setting channels", "--wait-for-device", "the setting workers"]


def test_speakers_by_stream():
    chosen = settings.Settings(source=["a=mic", "b=-"], speaker=["ada", "b=bo"])
    assert chosen.speakers() == {settings.EVERY_STREAM: "ada", "b": "bo"}
    for speakers in (["c=ada"], ["ada", "bo"], ["a=../ada"]):
        with pytest.raises(InputError):
            settings.Settings(source=["a=mic"], speaker=speakers).speakers()


@pytest.mark.parametrize(
    ("text", "streams"),
    [
        ("channel = 2", [("a", 2), ("b", 2)]),
        ("channel = ['a=Each', '1']", [("a-1", "each"), ("a-2", "each"), ("b", 1)]),
        ("channel = 'b=each'\nchannels = 3", [("a", None), *((f"b-{n}", "each") for n in "123")]),
    ],
)
def test_a_channel_is_chosen_for_one_source_or_all(text, streams, tmp_path):
    (file := tmp_path / "lab.toml").write_text(f'source = ["a=mic", "b=mic:USB"]\n{text}')
    specs = settings.load(file).sources()
    assert [(stream, spec.channel) for spec in specs for stream in spec.streams] == streams


@pytest.mark.parametrize(
    ("text", "voices"), [("2", "2"), ("'mic=auto'", "auto"), ("['ada', 'bo']", "ada,bo")]
)
def test_voices_as_a_file_may_give_them(text, voices, tmp_path):
    (file := tmp_path / "lab.toml").write_text(f"voices = {text}")
    assert settings.load(file).scoring().voices_of("mic") == voices


def test_the_limit_on_streams():
    many = ["take.wav"] * (settings.MAX_STREAMS + 1)
    with pytest.raises(InputError, match="raise --workers"):
        settings.Settings(source=many).sources()
    assert len({spec.name for spec in settings.Settings(source=many, workers=2).sources()}) == 501
