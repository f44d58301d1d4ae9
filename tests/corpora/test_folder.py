import pytest

from streamload.corpora import load
from streamload.errors import InputError


@pytest.fixture
def folder(tmp_path):
    def read(names, label="emotion"):
        for name in names.split():
            (tmp_path / "mine" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "mine" / name).touch()
        return [
            (row.name, row.speaker_id, row.label)
            for row in load([tmp_path / "mine"], label=label).rows
        ]

    return read


@pytest.mark.parametrize(
    ("names", "rows"),
    [
        (
            "AudioMP3/1001_DFA_ANG_XX.mp3 AudioWAV/1001_DFA_ANG_XX.wav AudioWAV/1040_ITH_SAD_X.wav",
            [
                ("AudioWAV/1001_DFA_ANG_XX.wav", "crema-d/1001", "anger"),
                ("AudioWAV/1040_ITH_SAD_X.wav", "crema-d/1040", "sadness"),
            ],
        ),
        (
            "wav/03a01Fa.wav wav/16b10Ab.wav erkennung.txt",
            [("wav/03a01Fa.wav", "emodb/03", "happiness"), ("wav/16b10Ab.wav", "emodb/16", "fear")],
        ),
        (
            "Actor_02/03-01-08-02-01-01-02.wav Actor_02/01-01-08-02-01-01-02.mp4 "
            "Actor_02/02-01-08-02-01-01-02.mp4",
            [("Actor_02/03-01-08-02-01-01-02.wav", "ravdess/02", "surprise")],
        ),
        (
            "s1/an1.avi s2/f1eng/di2.avi s2/f2chi/di2.avi",
            [
                ("s1/an1.avi", "rml/s1", "anger"),
                ("s2/f1eng/di2.avi", "rml/s2", "disgust"),
                ("s2/f2chi/di2.avi", "rml/s2", "disgust"),
            ],
        ),
    ],
)
def test_published_layouts(folder, names, rows):
    assert folder(names) == rows


def test_data_after_cardio(folder, tmp_path):
    names = " ".join(f"audio/d01_P0{who}_6_0_clip_1.wav" for who in (1, 2, 3))
    with pytest.raises(InputError, match="general_information"):
        folder(names, "physical_load")
    (tmp_path / "mine" / "general_information.csv").write_text(
        'Session Name,"Speed\n(mph)",Exertion\nd01_P01_6_0,6,2\nd01_P01_6_0,6,2\nd01_P02_6_0,6,3\n'
        "d01_P03_6_0,6,1\nd01_P03_6_0,6,5\n"
    )
    assert [row[1:] for row in folder(names, "physical_load")] == [
        ("data_after_cardio/P01", "low"),
        ("data_after_cardio/P02", "high"),
    ]


def test_a_folder_for_each_label(folder):
    assert folder(
        "Calm/a.wav calm/b.MP3 tense/c.m4a tense/._c.m4a notes.txt stray.wav", "mood"
    ) == [
        ("Calm/a.wav", None, "calm"),
        ("calm/b.MP3", None, "calm"),
        ("tense/c.m4a", None, "tense"),
    ]


def test_splits_above_the_labels_and_speakers_below(folder):
    assert folder("test/calm/ann/a.wav train/tense/bo/b.wav") == [
        ("test/calm/ann/a.wav", "mine/ann", "calm"),
        ("train/tense/bo/b.wav", "mine/bo", "tense"),
    ]


def test_published_files_sorted_into_own_folders_take_the_folders_labels(folder):
    assert [row[2] for row in folder("lively/03a01Fa.wav still/03a01Nc.wav")] == ["lively", "still"]


@pytest.mark.parametrize(
    ("names", "label", "cause"),
    [
        ("notes.txt", "x", "no recordings"),
        ("a.wav", "x", "no label"),
        ("03a01Fa.wav", "x", "emotion"),
    ],
)
def test_a_folder_without_labels_says_so(folder, names, label, cause):
    with pytest.raises(InputError, match=cause):
        folder(names, label)


@pytest.mark.parametrize("name", ["crema-d", "emodb", "ravdess", "bangla"])
def test_real_file_names_say_what_their_manifests_say(corpora, name):
    by_names, listed = (
        {row.path.name: (row.speaker_id, row.label) for row in load([path], label="emotion").rows}
        for path in (corpora / name / "audio", corpora / name / "manifest.csv")
    )
    assert by_names == listed
