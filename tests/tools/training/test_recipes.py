import json

import pytest

from streamload import corpora
from streamload.models import folder
from streamload_tools.options import Options
from streamload_tools.training.recipes import fit_as_poster
from support.daemon import cli
from support.studies import recorded_rows, write_rows


@pytest.mark.filterwarnings("ignore:The background alone")  # a change of speed moves it too
def test_the_daemon_serves_the_posters_model(with_hmmlearn, speech, tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    monkeypatch.setattr("streamload_tools.method_a.poster.MOST_WINDOWS", 6)
    rows = recorded_rows(tmp_path, speech, each=20)
    dataset = corpora.load([write_rows(tmp_path / "data.csv", rows)], label="emotion")
    poster = fit_as_poster(dataset, Options(clusters=2))
    folder.save(poster.model, tmp_path / "poster", poster.card)
    assert not list((tmp_path / "poster").glob("*.onnx"))

    for row in recorded_rows(tmp_path / "new", speech, speakers=1, each=2, seed=1):
        live = cli("run", "--source", row["file"], "--model", tmp_path / "poster", "--json")
        assert live.returncode == 0, live.stderr
        said = [json.loads(line) for line in live.stdout.splitlines()]
        last = [body for body in said if body["type"] == "prediction"][-1]
        assert last["label"] == row["emotion"]
        assert all(name.startswith("mfcc_") for name in last["selected_features"])
        assert last["members"]["hmm_ensemble"] == pytest.approx(last["probabilities"], abs=0.2)
