import gc
import os
import signal
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from functools import partial

import pytest
from numpy.testing import assert_array_equal

import epivane
from epivane.core.errors import InputError
from epivane.core.paths import APP_ROOT
from epivane.core.progress import loss_watcher
from epivane.sources.dataset import Dataset
from epivane.ui import turns
from epivane.ui import worker as worker_module
from epivane.ui.turns import Task
from epivane.ui.worker import Worker
from tests.invented import briefly, panel, waves
from tests.waiting import wait_until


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


def count_tables(tables, progress):
    gc.collect()
    return sum(type(each) is Dataset for each in gc.get_objects())


def hold(tables, progress):
    while True:
        progress(0.5)
        time.sleep(0.01)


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


def test_jobs_under_way_share_one_copy_of_a_table_which_goes_with_the_last(worker):
    table = Dataset.of(panel(waves(2, 30)))
    start(worker, "one", Task("paused", partial(hold, [table]), background=True))
    assert result(worker, "two", Task("the same", partial(count_tables, [table]))) == 1
    assert result(worker, "two", Task("another", partial(count_tables, [replace(table, notes=("new",))]))) == 2
    worker.cancel("one")
    assert result(worker, "two", Task("none", partial(count_tables, []))) == 0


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


def test_a_forecast_interrupts_a_long_job_which_then_goes_on_where_it_was(worker, log, tmp_path):
    search = task(log, "a", tmp_path / "go", background=True)
    start(worker, "one", search)
    assert result(worker, "two", task(log, "b")) == "b"
    (tmp_path / "go").touch()
    assert result(worker, "one", search) == "a"
    assert log.read_text() == "ab"


@pytest.mark.parametrize("background", [True, False], ids=["a study", "a slow forecast"])
def test_one_viewers_endless_work_does_not_hold_up_anothers_study(worker, log, tmp_path, monkeypatch, background):
    monkeypatch.setattr(worker_module, "SLICE", 0.1)
    monkeypatch.setattr(turns, "URGENT_FOR", 0.1)
    start(worker, "one", task(log, "a", tmp_path / "never", background))
    assert result(worker, "two", task(log, "b", background=True)) == "b"
    worker.cancel("one")


def test_few_jobs_are_under_way_at_once_and_a_forecast_still_has_a_place(worker, log, tmp_path, monkeypatch):
    monkeypatch.setattr(worker_module, "SLICE", 0.05)
    for name in "ab":
        start(worker, name, task(log, name, tmp_path / "never", background=True))
    assert worker.ask("d", [task(log, "d", background=True)], 1)[0].share is None
    assert result(worker, "e", task(log, "e")) == "e"
    worker.ask("a", [])  # paused or running, it is abandoned, and gives up its place
    assert result(worker, "d", task(log, "d", background=True)) == "d"
    assert log.read_text() == "abed"
    worker.cancel("b")


def test_the_viewer_who_has_had_least_goes_next_and_one_who_has_left_is_dropped(log, monkeypatch):
    queue = turns.Turns()
    queue.want("busy", [task(log, "a", background=True), task(log, "b", background=True)])
    queue.want("new", [task(log, "c", background=True)])
    queue.charge((log, "a"), 5)
    assert queue.first(lambda each: each.key != (log, "a")).key == (log, "c")
    queue.charge((log, "c"), 6)
    assert queue.first(lambda each: each.key != (log, "a")).key == (log, "b")
    monkeypatch.setattr(turns, "VIEWER_GONE_AFTER", 0)
    assert queue.wanted() == set()


def test_a_network_that_is_paused_learns_what_it_would_have(worker, monkeypatch):
    monkeypatch.setattr(worker_module, "SLICE", 0)
    history = panel(waves(3, 30))
    models = [replace(briefly(epivane.MODELS["dnn"], 400), seed=seed) for seed in (0, 1)]
    tasks, together = [Task(model, partial(model.fit, history, 4), True) for model in models], False
    while not all(status.finished for status in statuses_of(worker, tasks)):
        together |= all(0 < (status.share or 0) < 1 for status in statuses_of(worker, tasks))
    assert together
    for model, status in zip(models, statuses_of(worker, tasks), strict=True):
        assert_array_equal(status.result.predict(history).quantiles, model.fit(history, 4).predict(history).quantiles)


def statuses_of(worker, tasks):
    """Each task has a viewer of its own."""
    return [worker.ask(each.key, [each], 0.01)[0] for each in tasks]


def test_a_second_process_takes_what_the_first_is_too_busy_for(log, tmp_path):
    with closing(Worker(processes=2)) as worker:
        tasks = [task(log, "a"), task(log, "b", tmp_path / "never", True), task(log, "c", background=True)]
        wait_until(lambda: worker.ask("one", tasks)[2].finished)
        assert worker.ask("one", tasks)[1].share == 0.5


def test_paused_work_is_redone_when_its_process_is_killed(worker, log, tmp_path):
    paused, running = task(log, "a", tmp_path / "go", background=True), task(log, "b", tmp_path / "go")
    start(worker, "one", paused)
    start(worker, "two", running)
    os.kill(worker.process_id, signal.SIGTERM)
    (tmp_path / "go").touch()
    assert [result(worker, "one", paused), result(worker, "two", running)] == ["a", "b"]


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
        return super()._start_process()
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


def chatter(progress):
    os.write(1, b"a library's own words\n")
    return "said"


def test_what_a_job_prints_is_not_taken_for_its_answer(worker):
    assert result(worker, "one", Task("chatter", chatter)) == "said"


def test_the_process_of_a_killed_server_ends_quietly(log, tmp_path):
    script = f"""
import os
from pathlib import Path
from tests.test_worker import Worker, start, task
start(Worker(), "one", task(Path({str(log)!r}), "a", Path({str(tmp_path / "never")!r})))
os._exit(0)
"""
    # The worker shares the server's log, so this returns only once it has ended too.
    killed = subprocess.run([sys.executable, "-c", script], cwd=APP_ROOT, capture_output=True, text=True, timeout=200)
    assert (log.read_text(), killed.stderr) == ("a", "")
