"""Seconds for explanations, policy studies, scenarios and the brief, one run each, with no fit at hand."""

import os
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from playwright.sync_api import Page, sync_playwright

import epivane
from benchmarks.server import find_chromium, serve
from benchmarks.speed import python, report, simulated
from benchmarks.study_speed import time_page
from epivane.sources.opening import SourceLike

once = partial(report, runs=1)
VIEWS = (
    "explain?as_of=2021-01-09",
    "explain?as_of=2021-01-09&view=suspect",
    "explain?as_of=2021-01-09&view=episodes",
    "explain?as_of=2021-05-08&view=moved",
    "explain?as_of=2021-05-08&view=hidden",
    "explain?as_of=2021-05-08&view=attention",
    "timeline?view=timeline",
    "timeline?view=aligned",
    "timeline?view=event",
    "what_if?as_of=2021-09-11",
    "what_if?as_of=2021-09-11&transmission=-20",
    "what_if?as_of=2021-09-11&train_on=Spain&train_on=Portugal",
)


def time_python(name: str, source: SourceLike) -> None:
    situation = epivane.situation(source)
    event = situation.origin - pd.Timedelta(weeks=70)
    scenario = epivane.Scenario(train_on=(situation.region,), transmission=-20)
    once(f"{name}: one default forecast (the yardstick)", partial(epivane.forecast, source))
    once(f"{name}: attribution", epivane.Attribution(situation).run)
    once(f"{name}: suspect reports, on that fit", epivane.SuspectPoints(situation).run)
    once(f"{name}: timeline", partial(epivane.timeline, situation))
    once(f"{name}: event study", epivane.EventStudy(situation, event).run)
    once(f"{name}: a retrained scenario, with its backtest", lambda: epivane.WhatIf(situation, scenario).run().answer)


def time_browser(page: Page, workspace: Path) -> None:
    with serve(workspace, os.environ.get("EPIVANE_MIRROR", "")) as address:
        time_page(page, f"{address}explain?source=jhu", "explain, on a cold server")
        for view in VIEWS:
            time_page(page, f"{address}{view}&source=jhu&region=Spain", view)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        os.environ["EPIVANE_HOME"] = folder
        once("Import torch and Lightning", partial(python, "-c", "import torch, pytorch_lightning"))
        epivane.timeline(epivane.situation("jhu"))  # downloads the sources
        epivane.Attribution(epivane.situation("sample")).run()  # loads torch and Captum
        time_python("jhu", "jhu")
        time_python("1,000 regions", simulated(1000, 1100))
        for name in ("sample", "jhu"):
            once(
                f"epivane report {name}", partial(python, "-m", "epivane", "report", name, "--out", f"{folder}/b.html")
            )
        with sync_playwright() as driver:
            browser = driver.chromium.launch(executable_path=find_chromium())
            time_browser(browser.new_page(viewport={"width": 1440, "height": 1000}), Path(folder))
