"""Views at the edges of the data, and the keyboard alone."""

import re

import numpy as np
import pandas as pd
import pytest

from epivane.analysis import wording
from epivane.core.steps import Step
from epivane.ui.frame import ABOUT_MODELS, PAGES
from tests.browser.test_jobs import TROUBLE
from tests.browser.test_pages import choose, settled
from tests.browser.test_sharing import go, use_table
from tests.browser.test_study_pages import MINUTES, answer, open_study
from tests.invented import frame, waves


def test_a_region_of_zeros_gets_a_sentence_on_every_page(page, expect, offline):
    page.goto(f"{offline}data")
    use_table(page, "zeros.csv", frame(np.vstack([np.zeros(30), waves(2, 30)])))
    page.get_by_role("button", name="Forecast it").last.click()
    page.get_by_role("button", name="Clear all").click()
    expect(page.get_by_text("Choose a region in the sidebar")).to_be_visible()
    choose(page, "Regions", "R0")
    expect(page.get_by_text("Expect about")).to_contain_text("Expect about 0 cases")
    for name in ("explain", "timeline", "what_if", *ABOUT_MODELS[:-1]):
        (open_study if name in ABOUT_MODELS else go)(page, title := PAGES[name][0])
        expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
        settled(page)
        expect(answer(page)).not_to_be_empty(timeout=3 * MINUTES)
        expect(answer(page)).not_to_contain_text(re.compile(r"\b(nan|inf)\b"))
        expect(page.locator(TROUBLE)).to_have_count(0)


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("?as_of=2020-02-01", "needs 4 weeks"),
        ("what_if?as_of=2020-02-01", "needs 4 weeks"),
        ("what_if?as_of=2021-06-04&horizon=8&transmission=100", "transmission rises by 100%"),
        ("timeline?from=2020-02-01&to=2020-02-01", "must start before 2020-02-01"),
        ("compare?from=2021-05-22&model=straight-line", "Only 1 fit"),
    ],
)
def test_the_first_and_last_dates(page, expect, offline, path, words):
    page.goto(f"{offline}{path}&source=sample")
    expect(page.get_by_text(words).first).to_be_visible()
    settled(page)
    expect(page.get_by_test_id("stException")).to_have_count(0)


def test_a_source_that_is_changed_during_training_gets_its_own_answer(page, expect, online):
    page.goto(f"{online}?source=sample&model=transformer")
    page.get_by_text("Training on all regions").wait_for()
    choose(page, "Source", "Flu admissions")
    expect(page.get_by_text("Expect about")).to_contain_text("admissions", timeout=3 * MINUTES)


def test_monthly_data_steps_by_months(page, expect, offline):
    page.goto(f"{offline}data")
    use_table(page, "months.csv", frame(waves(1, 26, 12), Step.MONTH))
    page.get_by_role("button", name="Forecast it").last.click()
    expect(page.get_by_text("with data up to")).to_contain_text("28 February 2023")
    page.get_by_role("button", name="Month before").click()
    expect(page.get_by_text("with data up to")).to_contain_text("31 January 2023")


def test_stepping_through_many_weeks_draws_few_distinct_widgets_and_the_date_stays_right(page, expect, offline):
    def identities():
        keyed = page.locator("[class*=st-key-forecast-as_of], [class*=st-key-]:has(> [data-testid=stDownloadButton])")
        return {re.search(r"st-key-\S+", name)[0] for name in keyed.evaluate_all("all => all.map(e => e.className)")}

    page.goto(f"{offline}?source=sample&model=baseline&as_of=2021-05-01")
    seen = []
    for date in pd.date_range(end="2021-04-24", periods=9, freq="7D")[::-1]:
        page.get_by_role("button", name="Week before").click()
        expect(page.get_by_text("Expect about")).to_contain_text(wording.day(date + pd.Timedelta(weeks=4)))
        expect(page.get_by_role("button", name="One-page brief")).to_be_enabled()
        settled(page)
        expect(page.get_by_test_id("stDateInput")).to_contain_text(str(date.date()))
        seen.append(identities())
    assert len(seen[0]) > 4 and len(set().union(*seen)) <= len(seen[0]) + 5


def test_a_threshold_and_a_brief_by_the_keyboard_alone(page, expect, offline):
    def tab_to(target):
        for _ in range(80):
            page.keyboard.press("Tab")
            if target.evaluate("element => element === document.activeElement"):
                return
        pytest.fail(f"Tab never reaches {target}")

    page.goto(f"{offline}what_if?source=sample")
    expect(answer(page)).to_be_visible()
    tab_to(page.get_by_role("slider", name="transmission"))
    page.keyboard.press("ArrowLeft")
    expect(answer(page)).to_contain_text("transmission falls by 1%")
    tab_to(page.get_by_role("textbox", name="Threshold"))
    page.keyboard.type("200\n")
    expect(answer(page)).to_contain_text("passes 200 deaths")
    settled(page)
    tab_to(page.get_by_role("button", name="One-page brief").first)
    with page.expect_download() as download:
        page.keyboard.press("Enter")
    assert "passes 200" in download.value.path().read_text("utf-8")
