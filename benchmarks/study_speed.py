"""Seconds for backtests and the study pages, one run each, with torch loaded and no result at hand."""

import os
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

from playwright.sync_api import Page, sync_playwright

import epivane
from benchmarks.server import find_chromium, serve
from benchmarks.speed import python, report, simulated
from epivane.papers.presets import PRESETS
from epivane.sources.opening import SourceLike

PAGES = ("compare", "fine_tuning", "transfer", "markov", "ensemble")
_ALIKE = ("United Kingdom", "Brazil", "Russia")  # presets that take as long as another


def answer(source: SourceLike) -> str:
    return str(epivane.backtest(source).answer)


def time_python_and_commands(folder: Path) -> None:
    once = partial(report, runs=1)
    once("Import torch and Lightning (the yardstick)", partial(python, "-c", "import torch, pytorch_lightning"))
    epivane.forecast("jhu")  # downloads the source and loads torch
    once("Python: one default forecast of jhu", partial(epivane.forecast, "jhu"))
    sources: dict[str, SourceLike] = {"sample": "sample", "jhu": "jhu"}
    sources |= {f"{size} regions": simulated(size, 1100) for size in (320, 3200)}
    for name, source in sources.items():
        once(f"Python: backtest of {name}", partial(answer, source))
    for name in ("sample", "jhu"):
        once(
            f"epivane backtest {name}", partial(python, "-m", "epivane", "backtest", name, "--out", str(folder / name))
        )


def time_page(page: Page, address: str, label: str) -> None:
    start, seconds = time.perf_counter(), []
    page.goto(address)
    for selector in (".st-key-partial-answer strong, .st-key-answer strong", ".st-key-answer strong"):
        page.locator(selector).first.wait_for(timeout=900_000)
        seconds.append(time.perf_counter() - start)
    print(f"{seconds[0]:6.1f} {seconds[1]:6.1f}  {label}: the first answer, and the whole", flush=True)


def time_browser(page: Page, workspace: Path) -> None:
    with serve(workspace, os.environ.get("EPIVANE_MIRROR", "")) as address:
        time_page(page, f"{address}compare?source=jhu", "compare, on a cold server")
        # Each has a seed and dates of its own, so that none finds another's training done.
        for month, name in enumerate(PAGES, 4):
            time_page(page, f"{address}{name}?source=jhu&from=2022-{month:02}-01&seed={month}", name)
        for preset in PRESETS:
            if preset.page in PAGES and preset.view["source"] != "sample" and preset.title not in _ALIKE:
                query = urlencode({name: value or "" for name, value in preset.view.items()}, doseq=True)
                time_page(page, f"{address}{preset.page}?{query}", preset.title)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["EPIVANE_HOME"] = folder
        time_python_and_commands(Path(folder))
        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=find_chromium())
            time_browser(browser.new_page(viewport={"width": 1440, "height": 1000}), Path(folder))
