"""Seconds in Chromium under `epivane app`, beside a bare Streamlit page, with no result at hand."""

import argparse
import os
import statistics
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import numpy as np
from playwright.sync_api import Page, expect, sync_playwright

import epivane
from benchmarks.server import EPIVANE_APP, SHARED_APP, find_chromium, processes_of, serve
from benchmarks.speed import COUNTIES, seconds, simulated, yardstick
from epivane.papers.presets import PRESETS

BARE_APP = tuple(str(Path(__file__).with_name("bare_page.py")) if word == "app.py" else word for word in SHARED_APP)
LINK = "?source=jhu&region=Tunisia&as_of=2021-06-26"
STUDIES = ("compare", "fine_tuning", "transfer", "markov", "ensemble")
QUESTIONS = ("explain?as_of=2021-01-09", "timeline?view=timeline", "timeline?view=event", "what_if?as_of=2021-09-11")
_ALIKE = ("United Kingdom", "Brazil", "Russia")  # presets that take as long as another


def show(label: str, *times: float) -> None:
    print(*(f"{each:6.2f}" for each in times), label, flush=True)


def wait_for(page: Page, text: str) -> None:
    page.wait_for_function("text => document.body.innerText.includes(text)", arg=text, polling=20)


def changes_the_answer(page: Page, click: Callable[[], object]) -> float:
    """From the click's event to the new sentence, by the page's own clock."""
    page.evaluate(
        "addEventListener('click', () => { window.clicked = performance.now() }, { capture: true, once: true })"
    )
    before = page.get_by_text("Expect about").first.inner_text()
    click()
    found = page.wait_for_function(
        "old => /Expect about/.test(document.body.innerText) && !document.body.innerText.includes(old)"
        " && performance.now() - window.clicked",
        arg=before,
    )
    return float(found.json_value()) / 1000


def redraw(page: Page) -> float:
    times = []
    for units in ("Per 100,000", "Count") * 4:
        page.wait_for_timeout(700)
        times.append(
            changes_the_answer(page, page.get_by_test_id("stButtonGroup").get_by_text(units, exact=True).click)
        )
    return statistics.median(times)


def settle(page: Page) -> None:
    wait_for(page, "Its 95% range held")
    expect(page.get_by_text("Replaying")).to_have_count(0, timeout=120_000)


def time_cold(page: Page, workspace: Path, command: Sequence[str]) -> tuple[float, float, float]:
    """To a cold server's chart, and to its forecast; then a change that needs no training."""
    with serve(workspace, os.environ.get("EPIVANE_MIRROR", ""), command) as address:
        chart = seconds(partial(page.goto, address + LINK)) + seconds(partial(wait_for, page, "Week ending"))
        forecast = chart + seconds(partial(wait_for, page, "Expect about"))
        if command is not BARE_APP:
            settle(page)
        return chart, forecast, redraw(page)


def time_beside_bare(page: Page, workspace: Path) -> None:
    """In turns, since a machine's speed drifts."""
    runs = np.array([[time_cold(page, workspace, app) for app in (BARE_APP, EPIVANE_APP)] for _ in range(5)])
    labels = ("A cold server's chart", "Its forecast", "A change that needs no training")
    for label, (bare, ours) in zip(labels, runs.T, strict=True):
        show(f"{label}: the bare page, epivane, and their ratio", *np.median([bare, ours, ours / bare], axis=1))


def time_answers(page: Page, label: str, go: Callable[[], object]) -> None:
    start, times = time.perf_counter(), []
    go()
    for selector in (".st-key-partial-answer strong, .st-key-answer strong", ".st-key-answer strong"):
        page.locator(selector).first.wait_for()
        times.append(time.perf_counter() - start)
    show(f"{label}: the first answer, and the whole", *times)


def time_pages(page: Page, address: str) -> None:
    page.goto(address + LINK)
    for _ in range(2):
        settle(page)
        show("A new date, retrained", changes_the_answer(page, page.get_by_role("button", name="Week after").click))
    # Each has a seed and dates of its own, so that none finds another's training done.
    views = [f"{name}?from=2022-{month:02}-01&seed={month}" for month, name in enumerate(STUDIES, 4)]
    for view in (*(f"{question}&region=Spain" for question in QUESTIONS), *views):
        time_answers(page, view, partial(page.goto, f"{address}{view}&source=jhu"))


def time_presets(page: Page, address: str) -> None:
    for preset in PRESETS:
        if preset.page in STUDIES and preset.view["source"] != "sample" and preset.title not in _ALIKE:
            query = urlencode({name: value or "" for name, value in preset.view.items()}, doseq=True)
            time_answers(page, preset.title, partial(page.goto, f"{address}{preset.page}?{query}"))


def time_counties(page: Page, address: str, regions: int, folder: Path) -> None:
    def upload() -> None:
        page.locator("input[type=file]").set_input_files(path)
        page.get_by_role("button", name="Use this table").click()
        wait_for(page, "It is now among every page's sources")

    def open_page(name: str, text: str) -> None:
        page.get_by_role("link", name=name).first.click()
        wait_for(page, text)

    simulated(regions).to_csv(path := folder / "counties.csv", index=False)
    page.goto(f"{address}data")
    wait_for(page, "Your own table")
    show(f"{regions} regions: uploading and keeping", seconds(upload))
    open_page("Forecast", "Expect about")
    settle(page)
    page.get_by_role("combobox", name="Source").click()
    page.get_by_role("option", name="Your file").click()
    history = seconds(page.get_by_role("heading", name="County").first.wait_for)
    show(
        f"{regions} regions: the history, and the forecast",
        history,
        history + seconds(page.get_by_text("4 February 2023, with").first.wait_for),
    )
    show(f"{regions} regions: then its verdict", seconds(partial(settle, page)))
    switch = page.get_by_test_id("stButtonGroup").get_by_text("Cumulative", exact=True)
    show(f"{regions} regions: a change that needs no training", changes_the_answer(page, switch.click))
    time_answers(page, f"{regions} regions: Explain", partial(open_page, "Explain", "Why"))
    page.get_by_role("button", name="Which model?").click()
    time_answers(page, f"{regions} regions: Compare", page.get_by_role("menuitem", name="Compare").click)
    show(f"{regions} regions: GB in all processes", sum(each.memory_info().rss for each in processes_of(address)) / 1e9)


def main(page: Page, folder: Path, parts: Sequence[str]) -> None:
    os.environ["EPIVANE_HOME"], mirror = str(folder), os.environ.get("EPIVANE_MIRROR", "")
    epivane.timeline(epivane.situation("jhu"))  # downloads the sources
    yardstick()
    if "cold" in parts:
        time_beside_bare(page, folder)
    with serve(folder, mirror) as address:
        if "pages" in parts:
            time_pages(page, address)
        if "presets" in parts:
            time_presets(page, address)
    for regions in (COUNTIES // 4, COUNTIES) if "counties" in parts else ():
        with serve(folder / str(regions), mirror) as address:
            time_counties(page, address, regions, folder)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["cold", "pages", "presets", "counties"])
    with TemporaryDirectory() as temporary, sync_playwright() as driver:
        tab = driver.chromium.launch(executable_path=find_chromium()).new_page(viewport={"width": 1440, "height": 1000})
        tab.set_default_timeout(400_000)
        main(tab, Path(temporary), parser.parse_args().parts)
