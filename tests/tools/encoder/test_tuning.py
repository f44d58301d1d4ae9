import wave

import numpy as np
import pytest

from streamload import corpora
from streamload.errors import InputError
from streamload.frontend.analyser import analyse
from streamload_tools.commands.fine_tune import tuned_encoder
from streamload_tools.encoder import teacher, tuning
from streamload_tools.encoder.holdout import held_out
from streamload_tools.extraction.augment import Acoustics, at_speed


@pytest.fixture(autouse=True)
def small_teacher(monkeypatch):
    monkeypatch.setattr(teacher, "SIZE", "tiny")
    monkeypatch.setattr(teacher, "BLOCKS", 3)


@pytest.fixture(scope="module")
def recordings(speech):
    """Three speakers, each slow and fast."""
    takes = [(label, n) for label in ("slow", "fast") for n in range(3)]
    speeds = {"slow": 0.75, "fast": 1.3}
    samples = [at_speed(speech[4000 * n :][:24_000], speeds[label]) for label, n in takes]
    return samples, [label for label, _ in takes], [f"made/{n}" for _, n in takes]


def test_resuming_gives_the_same_encoder(recordings, tmp_path, monkeypatch, capsys):
    def tune(folder, seed=0):
        return tuning.fine_tune(
            *recordings, acoustics=Acoustics(), checkpoints=tmp_path / folder, epochs=3, seed=seed
        )

    def save_and_stop(*arguments, save=tuning._save):
        save(*arguments)
        raise KeyboardInterrupt

    whole = tune("whole")
    with monkeypatch.context() as patch:
        patch.setattr(tuning, "_save", save_and_stop)
        with pytest.raises(KeyboardInterrupt):
            tune("stopped")
    assert tune("stopped").digest == whole.digest
    assert "Resuming after epoch 1" in capsys.readouterr().err
    assert tune("stopped", seed=1).digest != whole.digest
    assert "Resuming" not in capsys.readouterr().err


def test_tuning_moves_the_classes_apart(recordings, tmp_path):
    def separation(epochs):
        encoder = tuning.fine_tune(
            *recordings, acoustics=Acoustics(), checkpoints=tmp_path, epochs=epochs
        )
        embeddings = np.stack([encoder.embed(analyse(samples)) for samples in recordings[0]])
        by_class = embeddings.reshape(2, 3, -1)
        return by_class.mean(axis=1).var(axis=0).sum() / embeddings.var(axis=0).sum()

    assert separation(12) > separation(1)


def test_one_label_is_refused(recordings, tmp_path):
    samples, _, speakers = recordings
    with pytest.raises(InputError, match="two labels"):
        tuning.fine_tune(
            samples, ["a", None] * 3, speakers, acoustics=Acoustics(), checkpoints=tmp_path
        )


@pytest.fixture
def rows(recordings, tmp_path):
    lines = ["file,speaker,pace"]
    for index, (samples, label, speaker) in enumerate(zip(*recordings, strict=True)):
        with wave.open(str(tmp_path / f"{index}.wav"), "wb") as file:
            file.setparams((1, 2, 16_000, 0, "NONE", ""))
            file.writeframes((samples * 20_000).astype("<i2").tobytes())
        lines.append(f"{index}.wav,{speaker[-1]},{label}")
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    return corpora.load([tmp_path / "manifest.csv"], label="pace").rows


def test_held_out_speakers_are_never_heard(rows):
    everyone = {row.speaker_id for row in rows}
    heard = tuned_encoder(rows, rows[:1], epochs=1).speakers
    assert heard == everyone - held_out(everyone)
    assert len(heard) == 2


def test_a_single_speaker_is_refused(rows):
    with pytest.raises(InputError, match="two or more speakers"):
        tuned_encoder([row for row in rows if row.speaker == "0"], [])
