"""Work on all cores and on a cluster, and going on after an interruption."""

import os
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
import psutil
import pytest
from pandas.testing import assert_frame_equal

import epivane
from epivane.cli import main
from epivane.core.errors import InputError
from epivane.core.paths import APP_ROOT
from epivane.core.progress import ignore_progress
from epivane.evaluation import journal
from epivane.evaluation.spreading import cores, spread
from epivane.models.baselines import LastValue
from epivane.papers import running
from epivane.papers.catalog import find_paper
from epivane.papers.paper import Run
from tests.invented import briefly, frame, waves
from tests.waiting import wait_until

TABLE = frame(waves(4, 40))
MODELS = [briefly(epivane.MODELS[name], 20) for name in ("quantile-network", "dnn")]
OPTIONS = {"start": TABLE["date"].unique()[2], "count": 6, "refit_every": 2}  # the first round has too little data


@dataclass(frozen=True, kw_only=True)
class Noting(LastValue):
    """Notes each fit, and where it was made. It waits for `company` processes to have made one."""

    log: Path
    company: int = 1

    def learn(self, history, progress):
        meet(self.log, self.company, progress)
        return {}


def meet(log, company, progress):
    with log.open("a") as file:
        file.write(f"{os.getpid()}\n")
    wait_until(lambda: len(set(log.read_text().split())) >= company)
    return os.getpid()


def assert_same(ours, theirs):
    assert_frame_equal(ours.to_frame(), theirs.to_frame(), rtol=1e-3)
    assert_frame_equal(ours.failures, theirs.failures, check_dtype=False)
    assert_frame_equal(*(each.scores.drop(columns="seconds") for each in (ours, theirs)), rtol=1e-3)


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "2")
    if cores() < 2:
        pytest.skip("needs two cores")


def test_two_cores_give_what_one_does(two_cores, tmp_path, monkeypatch):
    both = epivane.backtest(TABLE, [Noting(log=tmp_path / "log", company=2), *MODELS], **OPTIONS)
    assert len(set((tmp_path / "log").read_text().split())) == 2
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    assert_same(both, epivane.backtest(TABLE, [Noting(log=tmp_path / "log"), *MODELS], **OPTIONS))


def end_a_helper(log, parent, progress):
    if meet(log, 2, progress) != parent:
        os._exit(1)
    return "done here"


def test_the_task_of_a_helper_that_dies_is_done_here(two_cores, tmp_path):
    tasks = [partial(end_a_helper, tmp_path / "log", os.getpid())] * 3
    assert sorted(spread(tasks, ignore_progress)) == [(place, "done here") for place in range(3)]


def test_an_interrupted_backtest_goes_on_with_the_jobs_that_are_left(tmp_path):
    log, folder = tmp_path / "log", tmp_path / "journal"
    models = [*MODELS, Noting(log=log)]

    def interrupt(share):
        if log.exists() and len(log.read_text().split()) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        epivane.backtest(TABLE, models, journal=folder, progress=interrupt, **OPTIONS)
    resumed = epivane.backtest(TABLE, models, journal=folder, **OPTIONS)
    assert len(log.read_text().split()) == 4  # three fits, of which the second was lost
    assert_same(resumed, epivane.backtest(TABLE, models, **OPTIONS))


def test_a_journal_is_not_used_for_other_data_seeds_or_code_nor_if_it_is_cut_short(tmp_path, monkeypatch):
    def fits(table=TABLE, seed=0):
        log.write_text("")
        epivane.backtest(table, Noting(log=log), seed=seed, count=1, journal=tmp_path)
        return len(log.read_text().split())

    log = tmp_path / "log"
    assert [fits(), fits(), fits(TABLE.assign(cases=TABLE["cases"] + 1)), fits(seed=1)] == [1, 0, 1, 1]
    for path in tmp_path.glob("*.job"):
        path.write_bytes(path.read_bytes()[:-9])
    assert [fits(), fits()] == [1, 0]
    monkeypatch.setattr(journal, "_code", lambda: b"another version")
    assert fits() == 1


def test_a_killed_command_leaves_no_helper_and_is_finished_by_running_it_again(two_cores, tmp_path):
    def line(out):
        return ["backtest", "sample", "--model", "dnn", "--model", "indrnn", "--refit-every", "4", "--out", str(out)]

    out, kept = tmp_path / "killed", tmp_path / "killed" / journal.FOLDER
    with subprocess.Popen([sys.executable, "-m", "epivane", *line(out)], cwd=APP_ROOT) as command:
        wait_until(lambda: len(list(kept.glob("*"))) > 4)  # more than the baseline's
        helpers = psutil.Process(command.pid).children(recursive=True)
        command.kill()
    assert helpers and not (out / "scores.csv").exists()
    wait_until(lambda: not any(map(is_alive, helpers)))
    assert [main(line(out)), main(line(tmp_path / "whole"))] == [0, 0]
    assert_frame_equal(*(pd.read_csv(each / "forecasts.csv") for each in (out, tmp_path / "whole")), rtol=1e-3)
    assert not kept.exists()


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_reproduction_goes_on_with_its_rows_and_figures_as_they_were(real_data, tmp_path):
    job = find_paper("ma").experiments[0].jobs[0]
    [first] = running._run_all([(job, Run())], "data", ignore_progress, None, tmp_path)
    [again] = running._run_all([(job, Run())], "data", ignore_progress, None, tmp_path)
    assert len(list(tmp_path.iterdir())) == 1 and first.figures
    assert_frame_equal(first.results(), again.results(), check_exact=True)
    for figure in first.figures:
        assert_frame_equal(first.table_of(figure), again.table_of(figure), check_exact=True, check_dtype=False)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture
def cluster(real_data, tmp_path):
    """A real scheduler and two workers on loopback, with nothing to replace a worker that dies."""
    distributed = pytest.importorskip("distributed")
    port = free_port()
    address, dask = f"tcp://127.0.0.1:{port}", [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    worker = [*dask, "worker", address, *local, "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path]
    with ExitStack() as stack:
        for line in ([*dask, "scheduler", *local, "--port", str(port)], worker, worker):
            process = stack.enter_context(subprocess.Popen(line, cwd=APP_ROOT, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
        with distributed.Client(address, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address


@dataclass(frozen=True, kw_only=True)
class Fatal(Noting):
    """Kills the first worker that trains it."""

    def learn(self, history, progress):
        super().learn(history, progress)
        if self.log.read_text().split()[0] == str(os.getpid()):
            psutil.Process().kill()
        return {}


def test_a_cluster_that_loses_a_worker_gives_what_this_machine_does(cluster, tmp_path):
    log = tmp_path / "log"
    there = epivane.backtest(TABLE, [*MODELS, Fatal(log=log)], scheduler=cluster, **OPTIONS)
    killed, *others = map(int, log.read_text().split())
    assert not is_alive(psutil.Process(killed)) and len(set(others) - {killed, os.getpid()}) == 1
    assert_same(there, epivane.backtest(TABLE, [*MODELS, Fatal(log=log)], **OPTIONS))

    line = ["reproduce", "ma", "--experiment", "correction", "--out"]
    assert [main([*line, str(tmp_path / "there"), "--scheduler", cluster]), main([*line, str(tmp_path / "here")])] == [
        0,
        0,
    ]
    results = (pd.read_csv(tmp_path / name / "results.csv") for name in ("there", "here"))
    assert_frame_equal(*(table[~table["metric"].str.contains("seconds")] for table in results), rtol=1e-3)


def test_a_search_on_a_cluster_makes_the_same_trials(cluster, tmp_path):
    dense = find_paper("benyahia").experiments[1].jobs[1]
    trials = []
    for scheduler in (cluster, None):
        (folder := tmp_path / str(len(trials))).mkdir()
        [found] = running._run_all([(dense, Run(trials=2, folder=folder))], "data", ignore_progress, scheduler, folder)
        trials += found.tables.values()
        assert list(folder.glob("*.jsonl"))
    assert trials[0]["r2"].nunique() == 2
    assert_frame_equal(*trials, rtol=1e-3)


def test_a_scheduler_that_is_not_there_is_named():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match=r"No Dask scheduler answers at tcp://127\.0\.0\.1"):
        epivane.backtest(TABLE, "last-value", scheduler=f"tcp://127.0.0.1:{free_port()}")
