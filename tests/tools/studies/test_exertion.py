import numpy as np

from streamload.corpora import load
from streamload_tools.studies import exertion
from streamload_tools.studies.exertion import read_exertion, runs_between


def test_marks_may_overlap_and_short_ones_are_no_pauses():
    marks = [(6, 7), (0, 1), (3, 3.1), (6.2, 6.5), (6.9, 8), (10, 11)]
    assert runs_between(marks) == [(1, 6), (8, 10)]


def test_the_printed_table_reads_back_with_every_clip(corpora, tmp_path, capsys):
    exertion.main(corpora / "exertion")
    (path := tmp_path / "exertion.csv").write_text(capsys.readouterr().out)
    table = load([path], label="physical_load")
    whole = read_exertion(corpora / "exertion")
    assert (len(table), len(set(table.groups))) == (389, 58)
    np.testing.assert_array_equal(table.features, whole.features)
