"""The examples of docs/python.md, run in order as one program, and what they leave behind."""

import json
import subprocess
import sys
import threading

import msgspec
import numpy as np
import pandas as pd
import pytest
import zmq

import streamload
from streamload.cli import main
from streamload.transport import endpoints
from support.manual import CHECKOUT, blocks
from support.media import write_wav
from support.published import prediction

GUIDE = CHECKOUT / "docs" / "python.md"


def answer_two_subscribers(socket):
    for _ in range(2):
        while socket.recv()[0] != 1:  # 0 is a subscriber leaving
            pass
        socket.send_multipart([prediction().topic.encode(), msgspec.json.encode(prediction())])


def feature_table():
    row = np.arange(96)
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(96, 4))).add_prefix("measure_")
    table["measure_1"] += 8 * (row % 2)
    table["load"] = np.where(row % 2, "high", "low")
    return table.assign(name=[f"take{n}" for n in row], speaker=row // 8, fold=row // 24 + 1)


@pytest.fixture(scope="module")
def guide(speech, tmp_path_factory):
    """The examples' variables, and the folder that they ran in."""
    folder = tmp_path_factory.mktemp("guide")
    (folder / "recordings").mkdir()
    for name in ("interview.wav", "ada-reading.wav", "recordings/a.wav", "recordings/b.wav"):
        write_wav(folder / name, speech)
    (folder / "manifest.csv").write_text("file,condition\nrecordings/a.wav,x\nrecordings/b.wav,y")
    feature_table().to_csv(folder / "features.csv", index=False)
    names = {"folder": folder}
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.setenv("STREAMLOAD_HOME", str(tmp_path_factory.mktemp("home")))
        with endpoints.new_socket(zmq.XPUB, rcvtimeo=120_000) as socket:
            socket.bind(endpoints.local(endpoints.PUBLISH))
            daemon = threading.Thread(target=answer_two_subscribers, args=[socket], daemon=True)
            for _, example in blocks(GUIDE, "python"):
                if "streamload.Subscriber(" in example:
                    daemon.start()
                exec(example, names)
            daemon.join()
    return names


def test_the_examples_do_what_the_guide_says(guide):
    assert sum(guide["result"].probabilities.values()) == pytest.approx(1, abs=1e-3)
    assert len(pd.read_csv(guide["folder"] / "results.csv")) == 2
    assert guide["summary"]["condition"].tolist() == ["x", "y"]
    assert guide["features"].to_numpy()[0].tolist() == guide["vector"].tolist()
    assert guide["prediction"].label == guide["heard"] == "anger"
    assert guide["personal"].probabilities != guide["result"].probabilities
    assert sorted(guide["model"].labels) == ["high", "low"]
    assert (guide["report"].clips, guide["report"].uar) == (24, 1)


def test_predict_scores_a_table_row_by_row_whatever_its_column_order(guide, tmp_path, capsys):
    table = feature_table()
    table.drop(columns="load").iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    table.drop(columns="measure_2").to_csv(tmp_path / "narrow.csv", index=False)
    files = [str(tmp_path / name) for name in ("narrow.csv", "new.csv")]
    with pytest.raises(SystemExit, match="2"):
        main(["predict", *files, "--json", "--model", str(guide["folder"] / "my-model")])
    output, errors = capsys.readouterr()
    results = [json.loads(line) for line in output.splitlines()]
    assert [result["row"] for result in results] == table["name"].tolist()
    likeliest = [max(each["probabilities"], key=each["probabilities"].get) for each in results]
    assert likeliest == table["load"].tolist()
    assert "measure_2" in errors


def test_a_feature_table_takes_no_option_about_sound(guide):
    with pytest.raises(streamload.InputError, match="can have no --track"):
        streamload.predict(
            guide["folder"] / "features.csv", model=guide["folder"] / "my-model", track=1
        )


def test_a_tables_model_refuses_audio(guide):
    with pytest.raises(streamload.InputError, match="scores feature tables, not audio"):
        streamload.classify(guide["folder"] / "interview.wav", model=guide["folder"] / "my-model")


def test_the_guide_names_all_that_the_package_offers():
    for name in set(streamload.__all__) - {"StreamloadError"}:
        assert getattr(streamload, name).__doc__
        assert f"`{name}`" in GUIDE.read_text()


def test_importing_loads_no_library_and_classifying_no_training_library(clip):
    program = f"""
import sys, streamload
assert not {{"numpy", "msgspec", "zmq", "typer"}} & sys.modules.keys()
streamload.classify({str(clip)!r})
assert not {{"torch", "sklearn", "scipy", "pandas", "joblib", "matplotlib"}} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)
