"""Four users' jobs, each from beginning to end."""

import re
import socket
from urllib.parse import urlsplit

import pandas as pd

import epivane
from benchmarks.server import SHARED_APP, copy_checkout, serve
from epivane.analysis import wording
from epivane.analysis.outlook import Units
from epivane.core.paths import APP_ROOT
from epivane.papers.catalog import PAPERS
from epivane.papers.results import judge, recorded, tally
from epivane.ui.frame import PAGES
from tests.browser.test_pages import choose, settled, switch
from tests.browser.test_question_pages import expect_answer
from tests.browser.test_sharing import go, send, share_link
from tests.browser.test_study_pages import MINUTES, answer, downloaded, figure, open_study
from tests.invented import waves
from tests.reading.writing import workbook

TROUBLE = "[data-testid=stException], [data-testid=stAlertContentError]"


def brief_of(page, expect):
    button = page.get_by_role("button", name="One-page brief").first
    expect(button).to_be_enabled(timeout=3 * MINUTES)
    settled(page)
    with page.expect_download() as download:
        button.click()
    return download.value.path().read_text("utf-8")


def test_a_ministry_takes_its_sheet_to_an_outlook_to_borrowing_and_to_a_brief(
    page, expect, shared, real_data, tmp_path
):
    weeks = pd.date_range("2022-06-05", periods=20, freq="7D").to_pydatetime()
    rows = [[f"District {number + 1}", *counts] for number, counts in enumerate(waves(24, 20, 40, size=60))]
    sheet = tmp_path / "Weekly cases.xlsx"
    sheet.write_bytes(workbook(Cases=[["Weekly cases by district"], [], ["District", *weeks], *rows]))

    page.goto(f"{shared}data")
    page.get_by_text("Your own table").wait_for()
    send(page, sheet.name, sheet.read_bytes())
    expect(page.locator(".st-key-reading")).to_contain_text("in 24 regions")
    page.get_by_role("button", name="No, the dates start their weeks").click()
    expect(page.locator(".st-key-reading")).to_contain_text("from 11 June 2022")
    page.get_by_role("button", name="It counts cases").click()
    expect(page.locator(".st-key-reading")).to_contain_text("Weekly cases")
    page.get_by_role("button", name="Use this table").click()
    page.get_by_role("button", name="Forecast it").click()
    table = epivane.read(sheet, rename="cases", weeks="starting")
    region = epivane.situation(table).region
    alone = wording.number(epivane.forecast(table, regions=region).median[0, -1])
    expect(page.get_by_text("Expect about")).to_contain_text(f"Expect about {alone} cases")

    open_study(page, "Transfer")
    choose(page, "Donors' source", "JHU")
    expect(answer(page)).to_contain_text("Borrowing from 196 regions", timeout=3 * MINUTES)
    choose(page, "Donors$", "Tunisia")
    expect(answer(page)).to_contain_text(re.compile(r"Borrowing from Tunisia \(cases\) (helped|hurt|brought no clear)"))

    go(page, "Forecast")
    choose(page, "Borrow from", "JHU")
    from_all, borrowing = (
        wording.number(epivane.forecast(table, regions=region, donors=donors).median[0, -1])
        for donors in ("jhu", "jhu:Tunisia")
    )
    assert len({alone, from_all, borrowing}) == 3
    expect(page.get_by_text("Expect about")).to_contain_text(f"Expect about {from_all} cases")
    choose(page, "Its regions that lend", "Tunisia")
    expect(page.get_by_text("Expect about")).to_contain_text(f"Expect about {borrowing} cases")
    brief = brief_of(page, expect)
    assert f"Expect about {borrowing} cases in {region}" in brief
    assert "(JHU): Tunisia. From Johns Hopkins" in brief
    assert "District" not in page.url


def test_a_planner_compares_two_chances_of_passing_capacity_and_sends_them_to_a_phone(
    page, browser, expect, shared, real_data
):
    situation = epivane.situation("flu", region="Texas", as_of="2023-12-02")
    mild, hard = (
        epivane.Scenario(name="Masks", transmission=-10),
        epivane.Scenario(name="This scenario", transmission=10),
    )
    outcome = epivane.WhatIf(situation, hard, [mild], threshold=2500).run()
    chances = outcome.table.set_index("name")["chance"]
    assert chances["Masks"] < chances["Standard forecast"] < chances["This scenario"]
    assert chances["Standard forecast"] == Units().chance_of_passing(outcome.standard, 2500)

    page.goto(f"{shared}?source=flu&region=Texas&as_of=2023-12-02")
    page.get_by_role("textbox", name="Threshold").fill("2,500")
    page.keyboard.press("Enter")
    expect(page.get_by_text("Chance of passing 2,500")).to_be_visible()
    go(page, "What-if")
    expect(answer(page)).to_contain_text("passes 2,500 ")
    slider = page.get_by_role("slider", name="Transmission")
    for _ in range(10):
        slider.press("ArrowLeft")
    expect(answer(page)).to_contain_text("transmission falls by 10%")
    page.get_by_role("textbox", name="Name this scenario").fill("Masks")
    page.get_by_role("button", name="Save").first.click()
    expect(page.get_by_role("checkbox", name="Masks")).to_be_checked()
    for _ in range(20):
        slider.press("ArrowRight")
    expect_answer(page, expect, outcome, "Scenarios over the standard forecast")
    assert f"passing the threshold: {wording.chance(chances['Masks'])}" in brief_of(page, expect)

    expect(share_link(page)).to_contain_text("transmission=10")
    with browser.new_context(viewport={"width": 390, "height": 844}, is_mobile=True, has_touch=True) as context:
        phone = context.new_page()
        phone.goto(share_link(page).inner_text())
        expect_answer(phone, expect, outcome, "Scenarios over the standard forecast")
        expect(answer(phone).get_by_text(outcome.chances[0])).to_be_in_viewport()
        assert phone.get_by_test_id("stMain").evaluate("main => main.scrollWidth <= main.clientWidth")


def test_a_researcher_reads_the_verdicts_and_adds_the_manuals_network(page, expect, tmp_path):
    manual = (APP_ROOT / "docs" / "architecture.md").read_text("utf-8")
    network, line = re.findall(r"```(?:python\n|diff\n\+)(.*?)```", manual, re.DOTALL)
    checkout = tmp_path / "checkout"
    copy_checkout(checkout)
    (checkout / "lightning_modules" / "my_net.py").write_text(network)
    catalog = checkout / "epivane" / "models" / "catalog.py"
    catalog.write_text(catalog.read_text("utf-8").replace("Baseline(),\n", f"Baseline(),\n{line}"), "utf-8")

    with serve(tmp_path / "cold", tmp_path / "empty", SHARED_APP, checkout) as address:
        page.goto(f"{address}papers")
        for paper in PAPERS.values():
            page.get_by_test_id("stButtonGroup").get_by_text(paper.authors).click()
            verdicts = [judge(paper, claim, recorded(paper)) for claim in paper.claims]
            expect(page.get_by_text(tally(paper, verdicts))).to_be_visible()
        open_study(page, "Compare")
        choose(page, "Source", "Sample")
        choose(page, "Models", "my-net")
        expect(page).to_have_url(re.compile("model=my-net"))
        expect(figure(page, "Leaderboard").get_by_text("my-net", exact=True)).to_be_visible(timeout=3 * MINUTES)
        expect(answer(page)).to_be_visible(timeout=3 * MINUTES)
        ratios = downloaded(page, figure(page, "Leaderboard").get_by_role("button", name="CSV").first)
        assert 0 < ratios.set_index("model").loc["my-net", "ratio"] < 1.5


def test_every_page_answers_with_no_network_and_no_mirror(page, expect, tmp_path):
    closed = socket.socket()  # a proxy of ours that never listens, so that nothing leaves the machine
    closed.bind(("127.0.0.1", 0))
    proxy = f"http://127.0.0.1:{closed.getsockname()[1]}"
    proxies = dict.fromkeys(("https_proxy", "HTTPS_PROXY"), proxy) | dict.fromkeys(("no_proxy", "NO_PROXY"), "")
    with closed, serve(tmp_path / "cold", "", **proxies) as address:
        page.goto(address)
        expect(page.get_by_text("Expect about")).to_be_visible()
        assert "source=sample" in urlsplit(page.url).query
        for name, (title, _) in list(PAGES.items())[1:]:
            page.goto(address + name)
            expect(page.get_by_role("heading", name=title, exact=True)).to_be_visible()
            if name not in ("papers", "data"):
                expect(answer(page)).not_to_be_empty(timeout=3 * MINUTES)
            settled(page)
            expect(page.locator(TROUBLE)).to_have_count(0)
        go(page, "Forecast")
        choose(page, "Source", "JHU")
        expect(page.locator(TROUBLE)).to_contain_text("sample")
        choose(page, "Source", "Sample")
        switch(page, "Daily")
        expect(page.get_by_text("Expect about")).to_be_visible()
