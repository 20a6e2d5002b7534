"""Seconds for each feature through Python, the command line and the browser: the median of three runs."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from playwright.sync_api import Page, expect, sync_playwright

import epivane
from benchmarks.server import find_chromium, serve


def report(label: str, work: Callable[[], object], before: Callable[[], object] = lambda: None, runs: int = 3) -> None:
    seconds = []
    for _ in range(runs):
        before()
        start = time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    print(f"{statistics.median(seconds):6.2f}  {label}", flush=True)


def python(*arguments: str) -> None:
    subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def simulated(regions: int, days: int) -> pd.DataFrame:
    random = np.random.default_rng(0)
    counts = random.poisson(np.exp(4 + random.normal(0, 0.03, (regions, days)).cumsum(axis=1)))
    names, dates = [f"County {number}" for number in range(regions)], pd.date_range("2020-01-05", periods=days)
    index = pd.MultiIndex.from_product([names, dates], names=["region", "date"])
    return pd.DataFrame({"cases": counts.ravel()}, index).reset_index()


def time_python_and_commands() -> None:
    report("Import torch and Lightning (the yardstick)", partial(python, "-c", "import torch, pytorch_lightning"))
    epivane.forecast("jhu")  # downloads the source and loads torch
    for source, step in (("sample", "week"), ("flu", "week"), ("jhu", "week"), ("jhu", "day")):
        horizon = 56 if step == "day" else 4
        report(
            f"Python: all of {source}, {horizon} {step}s", partial(epivane.forecast, source, step=step, horizon=horizon)
        )
    for regions in (320, 3200):
        report(
            f"Python: a frame of {regions} regions by 1,100 days", partial(epivane.forecast, simulated(regions, 1100))
        )
    for line in ("sources", "inspect jhu", "forecast jhu --model baseline", "forecast jhu"):
        report(f"epivane {line}", partial(python, "-m", "epivane", *line.split()))


def time_browser(page: Page, workspace: Path) -> None:
    link, mirror = "?source=jhu&region=Tunisia&as_of=2021-06-26", os.environ.get("EPIVANE_MIRROR", "")
    answer = page.get_by_text("Expect about")

    def wait_for(text: str) -> None:
        page.wait_for_function("text => document.body.innerText.includes(text)", arg=text)

    def settle() -> None:
        wait_for("Its 95% range held")
        expect(page.get_by_text("Replaying")).to_have_count(0, timeout=60_000)
        page.wait_for_timeout(1000)

    def changes_the_answer(click: Callable[[], object]) -> None:
        before = answer.inner_text()
        click()
        page.wait_for_function(
            "old => /Expect about/.test(document.body.innerText) && !document.body.innerText.includes(old)", arg=before
        )

    history, forecast = [], []
    for _ in range(3):
        with serve(workspace, mirror) as address:
            start = time.perf_counter()
            page.goto(address + link)
            wait_for("Week ending")
            history.append(time.perf_counter() - start)
            wait_for("Expect about")
            forecast.append(time.perf_counter() - start)
    print(f"{statistics.median(history):6.2f}  Browser, cold server: the history")
    print(f"{statistics.median(forecast):6.2f}  Browser, cold server: the forecast")

    with serve(workspace, mirror) as address:
        page.goto(address + link)
        units, week_after = cycle(["Per 100,000", "Count"]), page.get_by_role("button", name="Week after")
        switches = page.get_by_test_id("stButtonGroup")
        redraw = partial(changes_the_answer, lambda: switches.get_by_text(next(units), exact=True).click())
        retrain = partial(changes_the_answer, week_after.click)
        report("Browser: a change that needs no training", redraw, settle)
        report("Browser: a new date, retrained", retrain, settle)
        report("Browser: a new date, while the last one's verdict is still running", retrain)
        report("Browser: the whole verdict, after the forecast", partial(wait_for, "In 12 recent rounds"), retrain)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["EPIVANE_HOME"] = folder
        time_python_and_commands()
        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=find_chromium())
            time_browser(browser.new_page(viewport={"width": 1440, "height": 1000}), Path(folder))
