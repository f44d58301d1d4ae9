import inspect
import os

import numpy as np
import pytest

from streamload import paths
from streamload.corpora import load
from streamload.errors import StreamloadError, StreamloadWarning
from streamload_tools.extraction import augment, cache, clips
from support.disk import room_for


def is_hit(folder, name):
    computed = []
    cache.cached(folder, cache.digest(name), lambda: computed.append(name) or np.zeros(1000))
    return not computed


def entries(folder):
    return list(folder.glob("*/**/*.*"))


def test_the_limit_holds_and_what_was_used_longest_ago_goes_first(tmp_path, monkeypatch):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, "0.0004")
    cache.store(tmp_path, checkpoint := tmp_path / cache.CHECKPOINTS / "run.pt", bytes(50_000))
    os.utime(checkpoint, (0, 0))
    is_hit(tmp_path, "favourite")
    for number in range(150):
        assert not is_hit(tmp_path, number)
        assert is_hit(tmp_path, "favourite")
        assert sum(path.stat().st_size for path in entries(tmp_path)) <= 400_000
    assert all(is_hit(tmp_path, number) for number in range(125, 150))
    assert not checkpoint.exists()
    assert not is_hit(tmp_path, 0)


def test_a_cache_far_from_its_limit_is_listed_only_once(tmp_path, monkeypatch):
    trims = []
    monkeypatch.setattr(cache, "_trim", lambda *_: trims.append(1))
    assert not any(is_hit(tmp_path, number) for number in range(50))
    assert trims == [1]


def test_a_full_cache_costs_one_warning_and_no_result(tmp_path):
    with pytest.warns(StreamloadWarning, match="cannot be written") as caught, room_for(100):
        arrays = [cache.cached(tmp_path, key, lambda: np.ones(1000)) for key in ("aa", "bb")]
    assert (np.sum(arrays), len(caught), entries(tmp_path)) == (2000, 1, [])


def test_a_cache_that_cannot_be_made_costs_no_result(home):
    (home / "cache").write_text("in the way")
    with pytest.warns(StreamloadWarning, match="cannot be written"):
        assert cache.cached(paths.cache_dir(), "aa", lambda: np.ones(3)).sum() == 3


@pytest.mark.parametrize("text", ["lots", "-1", "nan"])
def test_a_limit_that_is_no_size_is_named(tmp_path, monkeypatch, text):
    monkeypatch.setenv(cache.LIMIT_VARIABLE, text)
    with pytest.raises(StreamloadError, match=cache.LIMIT_VARIABLE):
        is_hit(tmp_path, "any")


def test_changed_augmentation_finds_no_old_copy(tmp_path, demo_clip, monkeypatch, request):
    (tmp_path / "clips.csv").write_text(f"file,emotion\n{demo_clip},sad\n")
    (row,) = load([tmp_path / "clips.csv"], label="emotion").rows

    def count_entries():
        clips._augmentation_digest.cache_clear()
        clips.ClipExtractor(altered_copies=1).extract(row)
        return len(entries(paths.cache_dir()))

    request.addfinalizer(clips._augmentation_digest.cache_clear)
    assert count_entries() == count_entries() == 2
    (edited := tmp_path / "augment.py").write_text(inspect.getsource(augment) + "ROOM_SHARE = 1\n")
    monkeypatch.setattr(augment, "__file__", str(edited))
    assert count_entries() == 3
