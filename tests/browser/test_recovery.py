"""Things going wrong around a running server, and viewers who share one."""

import re
import shutil
import subprocess
import sys

import psutil
import pytest

import epivane
from benchmarks.server import SHARED_APP, processes_of, serve
from epivane.core.paths import APP_ROOT
from tests.browser.test_pages import settled
from tests.browser.test_sharing import add_annotation, annotate, go
from tests.browser.test_study_pages import answer
from tests.waiting import wait_until

ANNOTATIONS = "timeline?source=sample&view=annotations"
LONG = "compare?source=sample&model=transformer-gcn&rounds=8&refit_every=1"  # minutes of training
linux = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full and prlimit")


@pytest.fixture(scope="module")
def shared(browser, tmp_path_factory):
    with serve(tmp_path_factory.mktemp("shared"), tmp_path_factory.mktemp("empty"), SHARED_APP, APP_ROOT) as address:
        yield address


def worker_of(address):
    return max(processes_of(address)[1:], key=lambda process: process.memory_info().rss)


def expect_forecast(page, expect, source, **options):
    median = epivane.forecast(source, regions="Ohio", **options).median[0, -1]
    expect(page.get_by_text("Expect about")).to_contain_text(f"Expect about {median:,.0f} ")


def test_a_forecast_comes_while_another_viewer_trains_and_closing_their_tab_stops_that(browser, page, expect, shared):
    with browser.new_context() as context:
        (other := context.new_page()).goto(shared + LONG)
        expect(other.get_by_text("Working on transformer-gcn")).to_be_visible()
        page.goto(f"{shared}?source=sample&region=Ohio")
        expect_forecast(page, expect, "sample")
        expect(page.get_by_text("In 12 recent rounds")).to_be_visible()
        expect(other.get_by_role("button", name="Cancel")).to_be_visible()
    worker = worker_of(shared)
    wait_until(lambda: worker.cpu_percent(interval=1) < 5, seconds=45)  # a silent viewer would be dropped after 70


def test_work_past_the_budget_is_refused_with_python_that_makes_it(page, expect, shared):
    page.goto(shared + LONG.replace("rounds=8", "rounds=20"))
    expect(page.get_by_text(re.compile(r"as much training as \d+ standard forecasts.*allows 150"))).to_be_visible()
    code = page.get_by_test_id("stCode").inner_text()
    study = eval(re.search(r"result = (.*)\.run\(\)", code)[1])
    assert (list(study.contenders), len(study.rounds.blocks())) == (["transformer-gcn"], 20)


def test_a_worker_killed_in_a_fit_is_replaced_and_the_forecast_is_the_same(page, expect, shared):
    page.goto(f"{shared}?source=sample&region=Ohio&model=lstm")
    expect(page.get_by_text("Training on all regions")).to_be_visible()
    (killed := worker_of(shared)).kill()
    expect_forecast(page, expect, "sample", model="lstm")
    assert worker_of(shared) != killed


def test_a_server_killed_while_it_saves_loses_nothing_saved_before(page, expect, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nsync = os.fsync\n"
        f"os.fsync = lambda file: (os.ftruncate(file, 20), os._exit(9)) if os.path.exists({str(tmp_path / 'die')!r})"
        " else sync(file)\n"
    )
    with serve(tmp_path / "home", tmp_path / "empty", PYTHONPATH=str(tmp_path)) as server:
        page.goto(server + ANNOTATIONS)
        annotate(page, expect, "Saved", "2021-03-01")
        process = processes_of(server)[0]
        (tmp_path / "die").touch()
        add_annotation(page, "Lost", "2021-04-01")
        wait_until(lambda: process.status() == psutil.STATUS_ZOMBIE)
    with serve(tmp_path / "home", tmp_path / "empty") as server:
        page.goto(server + ANNOTATIONS)
        annotate(page, expect, "Afterwards", "2021-05-01")
        page.goto(f"{server}project")
        expect(answer(page)).to_contain_text("2 annotations")


@linux
def test_a_full_workspace_is_named_and_keeps_what_it_had(page, expect, mirror, tmp_path):
    home = tmp_path / "home"
    with serve(home, mirror) as server:
        page.goto(server + ANNOTATIONS)
        annotate(page, expect, "Saved", "2021-03-01")
        saved = (home / "project.epivane").read_bytes()
        (home / "project.new").symlink_to("/dev/full")
        annotate(page, expect, "For this tab", "2021-04-01")
        expect(page.get_by_text("No space left on device")).to_be_visible()
        assert (home / "project.epivane").read_bytes() == saved

        process = processes_of(server)[0]
        usual = process.rlimit(psutil.RLIMIT_FSIZE)
        process.rlimit(psutil.RLIMIT_FSIZE, (500_000, usual[1]))
        page.goto(f"{server}?source=nyt&region=Ohio&model=baseline")
        expect(page.get_by_text("Cannot store nyt in the workspace")).to_be_visible()
        process.rlimit(psutil.RLIMIT_FSIZE, usual)
        page.reload()
        expect(page.get_by_text("Expect about")).to_be_visible()


def test_the_command_line_runs_beside_the_app_which_outlives_its_workspace(page, expect, mirror, tmp_path, monkeypatch):
    home = tmp_path / "home"
    monkeypatch.setenv("EPIVANE_HOME", str(home))
    monkeypatch.setenv("EPIVANE_MIRROR", str(mirror))
    with serve(tmp_path, mirror, EPIVANE_HOME=str(home)) as server:
        with subprocess.Popen([sys.executable, "-m", "epivane", "sources", "fetch", "nyt", "nyt", "nyt"]) as command:
            page.goto(f"{server}?source=nyt&region=Ohio&model=baseline")
            expect_forecast(page, expect, "nyt", model="baseline")
        assert command.returncode == 0

        page.goto(server + ANNOTATIONS.replace("sample", "nyt"))
        annotate(page, expect, "Saved", "2021-03-01")
        settled(page)
        shutil.rmtree(home)
        go(page, "Project")
        expect(page.get_by_text("has been removed. This tab still has your work")).to_be_visible()
        expect(answer(page)).to_contain_text("1 annotation")
        go(page, "Forecast")
        expect(page.get_by_text("Expect about")).to_be_visible()
        assert (home / "sources" / "nyt.duckdb").exists()
