import pandas as pd

from epivane.core.progress import ignore_progress
from epivane.papers.catalog import PAPERS
from epivane.papers.paper import Run
from epivane.papers.results import judge, recorded


def test_each_paper_opens_on_its_verdicts_with_no_data_at_hand(page, expect, offline):
    page.goto(f"{offline}papers")
    for name, paper in PAPERS.items():
        page.get_by_test_id("stButtonGroup").get_by_text(paper.authors).click()
        expect(page.get_by_role("heading", name=paper.title)).to_be_visible()
        expect(page).to_have_url(f"{offline}papers?paper={name}")
        for number, claim in enumerate(paper.claims):
            for each in judge(paper, claim, recorded(paper)):
                card = page.locator(f".st-key-claim-{name}-{number}")
                expect(card.locator("p", has_text=each.verdict.evidence).first).to_contain_text(each.outcome)
        first = page.locator(f".st-key-claim-{name}-0")
        expect(first.get_by_test_id("stVegaLiteChart")).to_be_visible()
        expect(first.get_by_test_id("stDataFrame")).to_be_visible()
    page.get_by_role("button", name="Run this experiment").first.click()
    expect(page.get_by_test_id("stAlert").filter(has_text="nyt")).to_be_visible()
    expect(page.get_by_role("button", name="Run this experiment")).to_have_count(2)


def test_an_experiment_runs_on_demand_can_be_cancelled_and_gives_pythons_numbers(page, expect, online, real_data):
    page.goto(f"{online}papers?paper=hong")
    page.locator(".st-key-run-hong-windows").get_by_role("button").click()
    expect(page.get_by_text("Running part")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("button", name="Run this experiment")).to_have_count(3)

    page.locator(".st-key-run-hong-countries").get_by_role("button").click()
    expect(page.get_by_text("from your own run")).to_be_visible()
    expect(page.get_by_test_id("stVegaLiteChart")).to_have_count(1 + 14)
    with page.expect_download() as download:
        page.get_by_role("button", name="Your run (CSV)").click()
    expected = PAPERS["hong"].experiments[1].jobs[0](Run(), progress=ignore_progress).results()
    pd.testing.assert_frame_equal(pd.read_csv(download.value.path())[: len(expected)], expected, rtol=1e-3)


def test_a_shared_server_gives_the_command_for_an_experiment_past_its_budget(page, expect, shared):
    page.goto(f"{shared}papers?paper=hong")
    expect(page.get_by_text("epivane reproduce hong --experiment windows --out DIR")).to_be_visible()
    expect(page.locator(".st-key-run-hong-countries")).to_be_visible()
    expect(page.locator(".st-key-run-hong-windows")).to_have_count(0)
