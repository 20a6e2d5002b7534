import os
import signal
import subprocess
import sys
import time
from dataclasses import replace
from functools import partial

import pytest

from epivane.core.errors import InputError
from epivane.core.paths import APP_ROOT
from epivane.core.progress import loss_watcher
from epivane.ui import worker as worker_module
from epivane.ui.worker import Task, Worker


def logged(log, name, release=None, *, progress):
    """Notes that it ran, then works until the file `release` exists."""
    with log.open("a") as file:
        file.write(name)
    while release and not release.exists():
        progress(0.5)
        time.sleep(0.01)
    return name


def in_parts(release, *, progress):
    yield "first"
    loss_watcher.get()([[1.0, 3.0], [0.5, 1.5]])
    while not release.exists():
        progress(0.5)
        time.sleep(0.01)
    yield "second"


def refuse(progress):
    raise InputError("Too short.")


def break_down(progress):
    raise KeyError("a secret")


def die(progress):
    os._exit(1)


@pytest.fixture(scope="module")
def worker():
    worker = Worker()
    yield worker
    worker.close()


@pytest.fixture
def log(tmp_path):
    return tmp_path / "log"


def task(log, name, release=None, background=False):
    return Task((log, name), partial(logged, log, name, release), background)


def start(worker, viewer, slow):
    deadline = time.monotonic() + 60
    while worker.ask(viewer, [slow], 0.02)[0].share != 0.5:
        assert time.monotonic() < deadline


def result(worker, viewer, wanted):
    return worker.ask(viewer, [wanted], 60)[0].result


def test_the_same_request_is_computed_once_for_all_viewers(worker, log):
    assert [result(worker, viewer, task(log, "a")) for viewer in ("one", "two", "one")] == ["a"] * 3
    assert log.read_text() == "a"


def test_a_private_result_is_gone_once_it_is_not_asked_for(worker, log):
    private = replace(task(log, "a"), private=True)
    assert result(worker, "one", private) == "a"
    worker.ask("one", [])
    assert result(worker, "two", private) == "a"
    assert log.read_text() == "aa"


def test_a_change_of_mind_keeps_running_work_and_drops_queued_work(worker, log, tmp_path):
    slow = task(log, "a", tmp_path / "go")
    start(worker, "one", slow)
    worker.ask("one", [task(log, "b")])
    worker.ask("one", [task(log, "c")], 0.2)
    (tmp_path / "go").touch()
    assert result(worker, "one", task(log, "c")) == "c"
    assert worker.ask("one", [slow])[0].result == "a"
    assert log.read_text() == "ac"


def test_parts_and_losses_arrive_before_the_job_ends(worker, tmp_path):
    slow = Task(tmp_path, partial(in_parts, tmp_path / "go"))
    start(worker, "one", slow)
    [status] = worker.ask("one", [slow])
    assert (status.finished, status.parts, status.losses) == (False, ("first",), [2.0, 1.0])
    (tmp_path / "go").touch()
    assert worker.ask("one", [slow], 60)[0].parts == ("first", "second")


def test_results_are_forgotten_to_save_room_but_never_while_wanted(worker, log, monkeypatch):
    monkeypatch.setattr(worker_module, "KEPT_BYTES", 0)
    wanted = [task(log, name) for name in "abc"]
    while not all(status.finished for status in worker.ask("one", wanted)):
        assert len(log.read_text() if log.exists() else "") <= 3
        time.sleep(0.01)
    assert [result(worker, "one", task(log, name)) for name in "da"] == ["d", "a"]
    assert log.read_text() == "abcda"


def test_cancel_stops_the_work_and_keeps_the_process(worker, log, tmp_path):
    start(worker, "one", task(log, "a", tmp_path / "never"))
    process = worker.process_id
    worker.cancel("one")
    assert result(worker, "one", task(log, "b")) == "b"
    assert worker.process_id == process


def test_one_viewer_cannot_cancel_anothers_work(worker, log, tmp_path):
    slow = task(log, "a", tmp_path / "go")
    start(worker, "one", slow)
    worker.ask("two", [slow])
    worker.cancel("one")
    assert not worker.ask("two", [slow], 0.3)[0].finished
    (tmp_path / "go").touch()
    assert result(worker, "two", slow) == "a"
    assert log.read_text() == "a"


def test_forecasts_go_before_background_work_which_stops_when_abandoned(worker, log, tmp_path):
    start(worker, "one", task(log, "a", tmp_path / "never", background=True))
    worker.ask("two", [task(log, "b", background=True)])
    assert result(worker, "one", task(log, "c")) == "c"
    assert result(worker, "two", task(log, "b", background=True)) == "b"
    assert log.read_text() == "acb"


def test_a_killed_process_is_replaced_and_its_work_redone(worker, log, tmp_path):
    slow = task(log, "a", tmp_path / "go")
    start(worker, "one", slow)
    killed = worker.process_id
    os.kill(killed, signal.SIGTERM)
    (tmp_path / "go").touch()
    assert result(worker, "one", slow) == "a"
    assert worker.process_id != killed


def test_a_server_that_stops_mid_job_starts_no_new_process(log, tmp_path):
    script = f"""
import atexit, time
atexit.register(time.sleep, 1)  # runs last, and gives a replacement time to show
from pathlib import Path
from tests.test_worker import Worker, start, task
class Counting(Worker):
    def _start_process(self):
        print("started", flush=True)
        super()._start_process()
start(Counting(), "one", task(Path({str(log)!r}), "a", Path({str(tmp_path / "never")!r})))
"""
    stopped = subprocess.run([sys.executable, "-c", script], cwd=APP_ROOT, capture_output=True, text=True)
    assert (stopped.stdout, stopped.stderr) == ("started\n", "")


def test_failures_become_messages_and_the_worker_goes_on(worker, log):
    refused, broken, dead = (worker.ask("one", [Task(job, job)], 90)[0] for job in (refuse, break_down, die))
    assert (refused.error, refused.refused) == ("Too short.", True)
    assert "KeyError" in broken.error
    assert "secret" not in broken.error
    assert "stopped twice" in dead.error
    assert result(worker, "one", task(log, "a")) == "a"
