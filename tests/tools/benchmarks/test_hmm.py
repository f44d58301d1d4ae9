import csv

import pytest

from streamload.features.frame_features import POOL


@pytest.fixture
def manifest(corpora, tmp_path):
    """Anger against sadness from three of EmoDB's speakers, each a fold."""
    lines = ["file,speaker,emotion,fold"]
    with (corpora / "emodb" / "manifest.csv").open() as table:
        rows = list(csv.DictReader(table))
    for speaker in ("03", "08", "11"):
        for emotion in ("anger", "sadness"):
            own = [row for row in rows if (row["speaker"], row["emotion"]) == (speaker, emotion)]
            paths = [corpora / "emodb" / row["file"] for row in own[:3]]
            lines += [f"{path},{speaker},{emotion},{speaker}" for path in paths]
    (tmp_path / "manifest.csv").write_text("\n".join(lines))
    return tmp_path / "manifest.csv"


def test_the_benchmark_trains_models_as_likely_as_hmmlearns(with_hmmlearn, manifest, capsys):
    from streamload_tools.benchmarks import hmm

    hmm.main(manifest)
    ours, _, theirs = capsys.readouterr().out.split(f"{len(POOL)} features:")[1].split()[:3]
    assert float(ours) == pytest.approx(float(theirs), rel=0.1)
