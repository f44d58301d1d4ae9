import numpy as np
import onnx
import pytest

from streamload.models.arrays import pack, unpack
from streamload.models.shipped import find
from streamload.onnx_session import session


@pytest.mark.parametrize("location", ["weights.bin", "inner/weights.bin"])
def test_a_graph_finds_no_weights_outside_itself(location, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "inner").mkdir()
    graph = onnx.load(find("emotion") / "svm.onnx")
    rows = np.zeros((1, graph.graph.input[0].type.tensor_type.shape.dim[1].dim_value), np.float32)
    assert session(graph.SerializeToString()).run(None, {"components": rows})
    onnx.save(graph, "split.onnx", save_as_external_data=True, location=location)
    with pytest.raises(Exception, match=r"weights\.bin|[Ee]xternal"):
        session((tmp_path / "split.onnx").read_bytes())


def test_packed_arrays_come_back_with_nothing_added():
    assert list(unpack(pack({"weights": np.ones(2)}))) == ["weights"]
