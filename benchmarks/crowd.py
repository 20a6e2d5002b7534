"""Many viewers on a shared server, each going through every page and retraining: its memory, errors and waits.

The server runs from a copy of the checkout, as Community Cloud runs it. Afterwards the forecasts that the viewers were
shown are made again here, to find any that was another viewer's.
"""

import argparse
import asyncio
import os
import time
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
from playwright.async_api import Browser, Page, async_playwright
from playwright.async_api import TimeoutError as TookTooLong

import epivane
from benchmarks.server import SHARED_APP, copy_checkout, find_chromium, processes_of, serve
from epivane.analysis import wording
from epivane.ui.frame import ABOUT_MODELS, PAGES

PLACES = (("jhu", "Spain"), ("nyt", "Ohio"), ("flu", "Texas"), ("india", "Kerala"), ("jhu", "Chile"))
FIRST_DATES = {"jhu": "2021-01-02", "nyt": "2021-01-02", "flu": "2023-10-07", "india": "2020-10-03"}
STUDIES = ("explain", "what_if", "compare", "fine_tuning", "transfer", "markov", "ensemble")
PATIENCE = 20  # seconds that a viewer waits for a study before moving on
LONGEST_WAIT = 180  # seconds, for anything else
MEASURES = (
    "shared pages counted once (PSS)",
    "all processes' RSS added",
    "the web process, less mapped files",
    "the worker, less mapped files",
)
_ANSWER = ".st-key-answer strong"


@dataclass
class Log:
    waits: dict[str, list[float]] = field(default_factory=lambda: defaultdict(list))
    shown: list[tuple[str, str, pd.Timestamp, str]] = field(default_factory=list)  # source, region, date, sentence
    errors: list[str] = field(default_factory=list)
    memory: list[tuple[float, ...]] = field(default_factory=list)  # each second: bytes, by each of `MEASURES`

    async def timed(self, label: str, work: Awaitable[object]) -> None:
        start = time.perf_counter()
        await work
        self.waits[label].append(time.perf_counter() - start)


async def open_page(page: Page, name: str, log: Log) -> None:
    title = PAGES[name][0]
    if name in ABOUT_MODELS:
        await page.get_by_role("button", name="Which model?").first.click()
    await page.get_by_role("menuitem" if name in ABOUT_MODELS else "link", name=title).first.click()
    await log.timed("A page opens", page.get_by_role("heading", name=title, exact=True).wait_for())
    if name in STUDIES:
        with suppress(TookTooLong):
            await log.timed("A study is whole in time", page.locator(_ANSWER).first.wait_for(timeout=1000 * PATIENCE))
    else:
        await log.timed(
            "A page with no training is drawn", page.locator("[data-test-script-state=notRunning]").wait_for()
        )
    alerts = page.locator("[data-testid=stException], [data-testid=stAlertContentError]")
    log.errors += [f"{name}: {text}" for text in await alerts.all_inner_texts()]


async def _date_shown(page: Page) -> pd.Timestamp:
    return pd.Timestamp(await page.get_by_text("with data up to").locator("strong").first.inner_text())


async def view(browser: Browser, address: str, number: int, log: Log) -> None:
    page = await browser.new_page(viewport={"width": 1900, "height": 500}, reduced_motion="reduce")
    page.set_default_timeout(1000 * LONGEST_WAIT)
    random = np.random.default_rng(number)
    await asyncio.sleep(3 * number)
    for lap in range(number, 10_000):
        source, region = PLACES[lap % len(PLACES)]
        origin = pd.Timestamp(FIRST_DATES[source]) + pd.Timedelta(weeks=int(random.integers(60)))
        try:
            await page.goto(f"{address}?source={source}&region={region}&as_of={origin.date()}")
            await _date_shown(page)
            await page.get_by_text("Week ending").first.wait_for(state="attached")
            for name in map(str, random.permutation(list(PAGES)[1:])):
                if (
                    name in STUDIES[::2] or name == "data"
                ):  # the forecast, a week earlier; Explain may have moved it to the last date
                    await open_page(page, "forecast", log)
                    old = await _date_shown(page)
                    await page.get_by_role("button", name="Week before").click()
                    ending = wording.day(old + pd.Timedelta(weeks=4))
                    sentence = page.get_by_text("Expect about").filter(has_not_text=ending).first
                    await log.timed("A retrained forecast", sentence.wait_for())
                    log.shown.append((source, region, await _date_shown(page), await sentence.inner_text()))
                await open_page(page, name, log)
        except TookTooLong as error:
            state = await page.locator("[data-test-script-state]").get_attribute("data-test-script-state")
            log.errors.append(f"{page.url}, {state}: {' '.join(str(error).split())[:300]}")


async def watch(address: str, seconds: float, log: Log) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        with suppress(psutil.NoSuchProcess):
            used = [each.memory_full_info() for each in processes_of(address)]
            web, *others = (each.rss - each.shared for each in used)
            log.memory.append((sum(each.pss for each in used), sum(each.rss for each in used), web, sum(others)))
        await asyncio.sleep(1)


async def crowd(address: str, viewers: int, minutes: float) -> Log:
    log = Log()
    async with async_playwright() as driver:
        browser = await driver.chromium.launch(executable_path=find_chromium())
        visits = [asyncio.create_task(view(browser, address, number, log)) for number in range(viewers)]
        await watch(address, 60 * minutes, log)
        log.errors += [repr(visit.exception()) for visit in visits if visit.done()]
        for visit in visits:
            visit.cancel()
        await asyncio.gather(*visits, return_exceptions=True)
        await browser.close()
    return log


def is_own(source: str, region: str, origin: pd.Timestamp, sentence: str) -> bool:
    median = epivane.forecast(source, as_of=origin, regions=region).median[0, -1]
    return f"Expect about {wording.number(median)} " in sentence


def report(log: Log, checked: int) -> None:
    for label, sizes in zip(MEASURES, np.array(log.memory).T / 1e6, strict=True):
        tenths = np.array_split(sizes, 10)
        print(f"MB in each tenth of the run, {label}")
        print("  peak:  ", *(f"{tenth.max():.0f}" for tenth in tenths))
        print("  median:", *(f"{np.median(tenth):.0f}" for tenth in tenths))
    for label, waits in log.waits.items():
        print(
            f"{label}: {len(waits)} times, median {np.median(waits):.1f} s, 95% within {np.quantile(waits, 0.95):.1f} s"
        )
    print(f"Errors: {len(log.errors)}", *log.errors, sep="\n")
    sample = log.shown[:: max(len(log.shown) // checked, 1)] if checked else []
    wrong = sum(not is_own(*each) for each in sample)
    print(f"Forecasts that were not the viewer's own: {wrong} of {len(sample)} checked")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--viewers", type=int, default=10)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--checked", type=int, default=20, help="about this many forecasts are made again")
    parser.add_argument("--python", default=SHARED_APP[0], help="one that has only requirements.txt installed")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        checkout, workspace = Path(folder) / "checkout", Path(folder) / "workspace"
        copy_checkout(checkout)
        os.environ["EPIVANE_HOME"] = str(workspace)
        command = (options.python, *SHARED_APP[1:])
        with serve(workspace, os.environ.get("EPIVANE_MIRROR", ""), command, checkout) as address:
            report(asyncio.run(crowd(address, options.viewers, options.minutes)), options.checked)


if __name__ == "__main__":
    main()
