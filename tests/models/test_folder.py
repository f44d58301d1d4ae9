import hashlib
import json
import shutil
from dataclasses import replace
from itertools import count
from pathlib import Path

import msgspec
import numpy as np
import onnx
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from streamload import classify, corpora, timeline
from streamload.errors import InputError, StreamloadWarning
from streamload.features.window import FEATURES_VERSION
from streamload.models.arrays import pack, unpack
from streamload.models.folder import check_destination, load, load_all, save
from streamload.models.shipped import SHIPPED
from streamload_tools.extraction.examples import extract
from streamload_tools.options import Options
from streamload_tools.training import fit
from support.models import linear, loudness_model
from support.studies import table_rows, write_rows

FILES = sorted(json.loads((SHIPPED / "emotion" / "model.json").read_text())["checksums"])
reusing_the_copy = settings(suppress_health_check=[HealthCheck.function_scoped_fixture])


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(SHIPPED / "emotion", tmp_path / "model")


@pytest.fixture(scope="module")
def table_model(tmp_path_factory):
    """Unlike the shipped model in every file."""
    folder = tmp_path_factory.mktemp("table")
    data = write_rows(folder / "data.csv", table_rows())
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STREAMLOAD_HOME", str(folder))
        return fit(extract(corpora.load([data], label="load"), Options()), Options()).model


def edit_spec(folder, **changes):
    spec = json.loads((folder / "model.json").read_text())
    (folder / "model.json").write_text(json.dumps(spec | changes))


def forge(folder, name, data):
    """Replace a file and its checksum, as the maker of a bad model would."""
    (folder / name).write_bytes(data)
    checksums = json.loads((folder / "model.json").read_text())["checksums"]
    edit_spec(folder, checksums=checksums | {name: hashlib.sha256(data).hexdigest()})


def test_a_saved_model_is_the_same_model(tmp_path):
    save(load(), tmp_path / "again", "card")
    assert load(tmp_path / "again").id == load().id


def test_shipped_models_stay_under_20_mb():
    assert 1e6 < sum(path.stat().st_size for path in SHIPPED.rglob("*")) < 20e6


def test_models_with_the_same_encoder_share_it(copy):
    edit_spec(copy, task="other")
    first, second = load_all(["emotion", copy])
    assert first.encoder is second.encoder


def test_two_models_cannot_share_a_topic(copy):
    with pytest.raises(InputError, match="2 models have the task emotion"):
        load_all(["emotion", copy])


def test_a_task_without_a_model_says_how_to_get_one():
    with pytest.raises(InputError, match="streamload record"):
        load("cognitive_load")


def test_the_shipped_load_model_does_not_hide_a_users_own(table_model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "physical_load").mkdir()
    assert load("physical_load").spec.values == ["physical_load"]
    save(table_model, tmp_path / "physical_load", "card")
    with pytest.warns(UserWarning, match="your own model"):
        assert load("physical_load").spec.measures == table_model.spec.measures


@pytest.mark.parametrize("name", [*FILES, "model.json"])
def test_a_missing_or_cut_file_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-20])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        load(copy)
    (copy / name).unlink()
    with pytest.raises(InputError, match=f"{name} is missing"):
        load(copy)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 3}, "upgrade streamload"),
        ({"task": "a/b"}, "cannot be a task name"),
        ({"labels": ["neutral", "sad"]}, "cannot use the model"),
        ({"front_end": {"bands": 40}}, "other frames"),
        ({"checksums": {"../secret": ""}}, "outside the folder"),
        ({"members": ["../svm"]}, "is missing"),
    ],
)
def test_a_description_that_does_not_fit_is_refused(copy, changes, cause):
    edit_spec(copy, **changes)
    with pytest.raises(InputError, match=cause):
        load(copy)


def test_a_member_needs_a_probability_for_each_label(copy):
    components = load(copy).ensemble.projection.components.shape[1]
    forge(copy, "svm.onnx", linear(np.zeros((components, 1))).onnx)
    with pytest.raises(InputError, match="same shape"):
        load(copy)


def test_a_link_cannot_lead_outside(copy, tmp_path):
    (copy / "svm.onnx").rename(tmp_path / "svm.onnx")
    (copy / "svm.onnx").symlink_to(tmp_path / "svm.onnx")
    with pytest.raises(InputError, match="outside the folder"):
        load(copy)


def test_a_graph_cannot_read_other_files(copy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    graph = onnx.load(copy / "svm.onnx")
    onnx.save(graph, "leaky.onnx", save_as_external_data=True, location="secret.bin")
    forge(copy, "svm.onnx", (tmp_path / "leaky.onnx").read_bytes())
    assert (tmp_path / "secret.bin").stat().st_size > 0
    with pytest.raises(InputError):
        load(copy)


def test_a_pickle_is_never_opened(copy):
    np.savez(copy / "stages.npz", payload=np.array([object()]))
    forge(copy, "stages.npz", (copy / "stages.npz").read_bytes())
    with pytest.raises(InputError, match="allow_pickle"):
        load(copy)


@reusing_the_copy
@given(st.data())
def test_a_wrong_array_is_refused_at_once(copy, data):
    arrays = unpack((SHIPPED / "emotion" / "stages.npz").read_bytes())
    name = data.draw(st.sampled_from(sorted(arrays)))
    spoil = data.draw(st.sampled_from([lambda a: a * np.nan, lambda a: np.ones(7), np.str_]))
    forge(copy, "stages.npz", pack(arrays | {name: spoil(arrays[name])}))
    with pytest.raises(InputError):
        load(copy)


@reusing_the_copy
@given(st.data())
def test_any_description_loads_or_gives_one_line(copy, data):
    spec = json.loads((SHIPPED / "emotion" / "model.json").read_text())
    value = st.none() | st.booleans() | st.integers() | st.text() | st.lists(st.text(), max_size=6)
    spec[data.draw(st.sampled_from(sorted(spec)))] = data.draw(value)
    (copy / "model.json").write_text(json.dumps(spec))
    try:
        outcome = load(copy).task
    except InputError as error:
        outcome = str(error)
    assert len(outcome.splitlines()) == 1


def test_a_stored_model_no_better_than_chance_says_so_and_gives_no_label(copy, demo_clip):
    assert classify(demo_clip, model=SHIPPED / "emotion").state == "ok"
    edit_spec(copy, beats_chance=False)
    with pytest.warns(StreamloadWarning, match="NO BETTER THAN CHANCE"):
        messages = [classify(demo_clip, model=copy), *timeline(demo_clip, model=copy)]
    scored = [message for message in messages if getattr(message, "probabilities", None)]
    assert len(scored) > 5
    assert {(message.state, message.label) for message in scored} == {("uncertain", None)}


@pytest.mark.filterwarnings("ignore::streamload.errors.StreamloadWarning")
def test_the_id_follows_what_changes_the_answers_and_nothing_else(copy):
    original = load(copy)
    edit_spec(copy, corpora=["other"], scores={})
    assert load(copy).id == original.id
    spec, ids = original.spec, [original.id]
    for change in (
        {"labels": spec.labels[::-1]},
        {"measures": spec.measures[::-1]},
        {"members": spec.members[::-1]},
        {"window_s": 4.0},
        {"resting_label": None},
        {"beats_chance": False},
    ):
        ids.append(replace(original, spec=msgspec.structs.replace(spec, **change)).id)
    tasks = replace(original, by_speaking_task=dict.fromkeys("ab", original.ensemble))
    ids += [tasks.for_speaking_task(name).id for name in "ab"]
    assert len(set(ids)) == len(ids)


def test_saving_keeps_an_edited_card_and_no_other(tmp_path, table_model):
    for card in ("first", "second"):
        save(table_model, tmp_path, card)
    assert not list(tmp_path.glob("CARD-*"))
    (tmp_path / "CARD.md").write_text("second, with my notes")
    with pytest.warns(StreamloadWarning, match="kept as CARD-"):
        save(table_model, tmp_path, "third")
    save(table_model, tmp_path, "fourth")
    cards = sorted(path.read_text() for path in tmp_path.glob("CARD*"))
    assert cards == ["fourth", "second, with my notes"]


@pytest.mark.filterwarnings("ignore:the earlier CARD.md")
def test_saving_keeps_the_users_own_files(copy):
    (copy / "notes.txt").write_text("mine")
    save(load(), copy, "new card")
    assert (copy / "notes.txt").read_text() == "mine"
    assert (copy / "CARD.md").read_text() == "new card"
    assert list(copy.parent.iterdir()) == [copy]


def test_saving_refuses_a_folder_that_is_not_a_model(tmp_path):
    (tmp_path / "thesis.txt").write_text("mine")
    with pytest.raises(InputError, match="other than a model"):
        save(load(), tmp_path, "card")


def test_saving_into_the_working_folder_keeps_it(tmp_path, monkeypatch, table_model):
    monkeypatch.chdir(tmp_path)
    Path(".gitkeep").touch()
    tmp_path.chmod(0o755)
    for model in (load(), table_model):
        save(model, Path(), "card")
        assert load(Path()).labels == model.labels
    assert not Path("encoder.onnx").exists()
    assert [path.name for path in Path().glob(".*")] == [".gitkeep"]
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_a_folder_that_cannot_be_made_is_refused(copy):
    with pytest.raises(InputError, match="cannot write a model"):
        check_destination(copy / "CARD.md" / "model")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(("step", "after"), [("write_bytes", 3), ("rename", 3), ("rename", 16)])
def test_a_failed_save_leaves_the_old_model(copy, monkeypatch, table_model, step, after):
    calls, real = count(), getattr(Path, step)

    def failing_once(*arguments):
        if next(calls) == after:
            raise OSError("No space left on device")
        return real(*arguments)

    before = contents(copy)
    monkeypatch.setattr(Path, step, failing_once)
    with pytest.raises(OSError, match="No space"):
        save(table_model, copy, "card")
    assert contents(copy) == before


def test_a_model_that_would_not_load_is_never_written(copy, tmp_path):
    model, before = load(), contents(copy)
    broken = replace(model, spec=msgspec.structs.replace(model.spec, members=["svm"]))
    for folder in (copy, tmp_path / "new"):
        with pytest.raises(InputError, match="is unchanged"):
            save(broken, folder, "card")
    assert contents(copy) == before
    assert list(tmp_path.iterdir()) == [copy]


@pytest.mark.parametrize("labels", [True, False])
def test_a_model_of_numbers_is_stored_with_or_without_labels(tmp_path, labels):
    save(loudness_model(labels=labels, values=["effort"], of_table=True), tmp_path / "m", "card")
    model = load(tmp_path / "m")
    (score,) = model.score_rows([[2.5]])
    assert score.values.tolist() == [2.5]
    assert model.choose(score).label == ("high" if labels else None)


def test_a_model_of_other_features_is_never_used_silently(copy):
    edit_spec(copy, features_version=FEATURES_VERSION - 1)
    with pytest.warns(StreamloadWarning, match="older version's measures"):
        load(copy)
    edit_spec(copy, features_version=FEATURES_VERSION + 1)
    with pytest.raises(InputError, match="newer features: upgrade"):
        load(copy)
