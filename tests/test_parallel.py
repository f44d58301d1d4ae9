import os
import signal
import socket
import threading
import warnings
from contextlib import suppress
from functools import partial

import joblib
import psutil
import pytest
from distributed import LocalCluster

from streamload import parallel
from streamload.errors import InputError, StreamloadWarning
from streamload_tools.commands.evaluate import evaluate
from streamload_tools.evaluation.plan import EvaluationPlan
from streamload_tools.options import Options
from support.studies import recorded_rows, write_rows


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """A scheduler and two worker processes, on loopback."""
    with LocalCluster(
        n_workers=2,
        threads_per_worker=2,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        worker_dashboard_address="127.0.0.1:0",
        memory_limit=0,
        local_directory=tmp_path_factory.mktemp("dask"),
    ) as cluster:
        pids = [nanny.pid for nanny in cluster.workers.values()]
        sockets = [each for pid in pids for each in psutil.Process(pid).net_connections()]
        assert {each.laddr.ip for each in sockets if each.status == "LISTEN"} == {"127.0.0.1"}
        yield cluster.scheduler_address


def test_outcomes_and_warnings_come_back_in_order():
    def work(number):
        warnings.warn(f"about {number}", StreamloadWarning, stacklevel=1)
        return number, set(parallel.run(lambda _: os.getpid(), range(3), "")) == {os.getpid()}

    with pytest.warns(StreamloadWarning) as caught:
        assert parallel.run(work, range(4), "") == [(number, True) for number in range(4)]
    assert [str(each.message) for each in caught] == [f"about {number}" for number in range(4)]


def test_an_error_on_a_worker_keeps_its_type(scheduler):
    def refuse(_):
        raise InputError("bad row")

    with parallel.cluster(scheduler), pytest.raises(InputError, match="bad row"):
        parallel.run(refuse, range(2), "")


def test_a_librarys_own_jobs_stay_on_the_worker(scheduler):
    def work(_):
        jobs = [joblib.delayed(threading.get_ident)() for _ in range(4)]
        return set(joblib.Parallel(n_jobs=2)(jobs)) == {threading.get_ident()}

    with parallel.cluster(scheduler):
        assert all(parallel.run(work, range(8), ""))


def test_an_address_without_a_scheduler_is_refused(monkeypatch):
    monkeypatch.setattr(parallel, "CONNECT_TIMEOUT_S", 0.2)
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(InputError, match="no Dask scheduler"), parallel.cluster(address):
            pass


def test_a_cluster_that_loses_a_worker_gives_the_local_result(
    scheduler, tmp_path, speech, monkeypatch
):
    manifest = write_rows(tmp_path / "manifest.csv", recorded_rows(tmp_path, speech, 2, 8))
    cross_validate = partial(
        evaluate, [manifest], EvaluationPlan(label="emotion"), Options(augment=0)
    )
    fatal, run, here = tmp_path / "fatal", parallel.run, os.getpid()

    def die_once(function, item):
        """The first worker to finish a fold is killed before it can hand it over."""
        assert os.getpid() != here
        outcome = function(item)
        with suppress(FileExistsError):
            fatal.touch(exist_ok=False)
            os.kill(os.getpid(), signal.SIGKILL)
        return outcome

    def run_fatally(function, items, description, **options):
        is_fold = description == "Training folds"
        function = partial(die_once, function) if is_fold else function
        return run(function, items, description, **options)

    with monkeypatch.context() as patch, parallel.cluster(scheduler), warnings.catch_warnings():
        warnings.simplefilter("ignore", StreamloadWarning)
        patch.setattr(parallel, "run", run_fatally)
        on_cluster = cross_validate()
    assert fatal.exists()

    monkeypatch.setenv("STREAMLOAD_HOME", str(tmp_path / "another cache"))
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    with pytest.warns(StreamloadWarning):
        assert cross_validate() == on_cluster
