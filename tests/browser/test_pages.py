import io
import re

import pandas as pd
import pytest

import epivane
from benchmarks.server import SHARED_APP, serve
from epivane.analysis import wording
from epivane.analysis.outlook import Units, outlook, summed_quantiles
from epivane.cli import main
from epivane.core.paths import APP_ROOT
from tests.invented import flu_files


def metric(page, label):
    return page.get_by_test_id("stMetric").filter(has_text=label).get_by_test_id("stMetricValue").first


def settled(page):
    page.locator("[data-test-script-state=notRunning]").wait_for()


def choose(page, label, option):
    box = page.get_by_role("combobox", name=re.compile(label))
    box.click()
    box.fill(option)
    page.get_by_role("option", name=option).first.click()
    page.keyboard.press("Escape")


def switch(page, option):
    page.get_by_test_id("stButtonGroup").get_by_text(option, exact=True).click()


def test_a_link_to_a_cold_server_shows_the_command_lines_numbers(page, expect, mirror, tmp_path, real_data, capsys):
    main(["forecast", "jhu", "--region", "Tunisia", "--as-of", "2021-06-26", "--format", "csv"])
    printed = capsys.readouterr().out
    final = pd.read_csv(io.StringIO(printed)).query("step == 4").set_index("level")["value"]
    with serve(tmp_path / "cold", mirror, SHARED_APP, APP_ROOT) as address:
        page.goto(f"{address}?source=jhu&region=Tunisia&as_of=2021-06-26")
        expect(page.get_by_text("Expect about")).to_contain_text(
            f"{final[0.5]:,} cases in the week ending 24 July 2021, "
            f"with a 95% range of {final[0.025]:,} to {final[0.975]:,}"
        )
        with page.expect_download() as download:
            page.get_by_role("button", name="Chosen regions (CSV)").first.click()
        assert download.value.path().read_text() == printed

        happened = page.locator("path[aria-label*='kind: What happened']").first
        expect(page.get_by_text("Can you trust it?").locator("..")).to_contain_text(
            re.compile(r"In 12 recent rounds.*baseline.*Its 95% range held \d+ of 42 times")
        )
        happened.hover()
        expect(page.locator("#vg-tooltip-element")).to_contain_text(re.compile("Sat 3 Jul 2021.*35,452"))


def test_it_opens_on_a_result_with_nothing_to_download_from(page, expect, tmp_path):
    with serve(tmp_path / "cold", "") as address:  # with no mirror named, the opening view is the sample
        page.goto(address)
        expected = epivane.forecast("sample", regions="California").median[0, -1]
        expect(metric(page, "Expected in 4 weeks")).to_have_text(wording.number(expected))
        expect(page.locator("path[aria-label*='Region: Texas']")).to_be_visible()
        expect(page.get_by_test_id("stDataFrame").last).to_be_visible()


def test_a_link_to_another_page_works_on_a_cold_server(page, expect, tmp_path):
    with serve(tmp_path / "cold", tmp_path / "empty") as address:
        page.goto(f"{address}data")
        expect(page.get_by_text("Ships with epivane.")).to_be_visible()
        expect(page.get_by_role("link", name="Forecast")).to_be_visible()
        page.get_by_role("button", name="Download").first.click()
        expect(page.get_by_role("alert")).to_contain_text("EPIVANE_MIRROR")


def test_an_unreachable_source_says_how_to_supply_it(page, expect, offline):
    page.goto(f"{offline}?source=sample")
    expect(page.get_by_text("Expect about")).to_be_visible()
    choose(page, "Source", "Indian states")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("Cannot get india.*EPIVANE_MIRROR"))
    choose(page, "Source", "Sample")
    expect(page.get_by_text("Expect about")).to_be_visible()


def test_every_control_changes_the_answer_and_the_link_restores_it(page, expect, offline):
    forecast = epivane.forecast("sample", as_of="2020-12-12", regions="Ohio")
    total, per_capita = 10_189, 100_000 / 11_689_100
    page.goto(f"{offline}?source=sample&region=Ohio&as_of=2020-12-12")
    expected = metric(page, "Expected in")
    expect(expected).to_have_text(wording.number(forecast.median[0, 3]))

    page.get_by_role("slider").press("ArrowLeft")
    expect(expected).to_have_text(wording.number(forecast.median[0, 2]))
    switch(page, "Cumulative")
    cumulative = total + summed_quantiles(forecast)[0, 2, 11]
    expect(expected).to_have_text(wording.number(cumulative))
    switch(page, "Per 100,000")
    expect(expected).to_have_text(wording.number(cumulative * per_capita))
    switch(page, "Log")
    expect(page.locator("[aria-label*='Cumulative deaths per 100,000'][aria-label*='log scale']")).to_be_visible()
    page.get_by_role("textbox", name="Threshold").fill("80")
    page.keyboard.press("Enter")
    chance = wording.chance(Units(per_capita, total).chance_of_passing(forecast.first(3), 80))
    expect(metric(page, "Chance of passing 80")).to_have_text(chance)
    choose(page, "Regions", "Utah")
    expect(page.get_by_role("heading", name="Utah")).to_be_visible()

    expect(page).to_have_url(re.compile("region=Ohio&region=Utah"))
    expect(page).to_have_url(re.compile("model=quantile-network"))  # defaults are spelled out
    page.reload()
    expect(metric(page, "Chance of passing 80")).to_have_text(chance)
    expect(page.get_by_role("heading", name="Utah")).to_be_visible()
    page.get_by_role("link", name="Data").click()
    expect(page.get_by_text("Ships with epivane.")).to_be_visible()
    page.get_by_role("link", name="Forecast").click()
    expect(metric(page, "Chance of passing 80")).to_have_text(chance)


def test_changing_the_date_and_step_retrains_and_back_undoes_it(page, expect, offline):
    page.goto(f"{offline}?source=sample&region=Texas&as_of=2020-11-07")
    expect(page.get_by_text("Expect about")).to_contain_text("5 December 2020")
    page.get_by_role("spinbutton", name=re.compile("day")).click()
    page.keyboard.type("18")
    page.get_by_role("heading", name="Forecast").click()
    expect(page.get_by_text("Expect about")).to_contain_text("12 December 2020")
    page.get_by_role("button", name="Week after").click()
    expect(page.get_by_text("Expect about")).to_contain_text("19 December 2020")
    page.go_back()
    expect(page.get_by_text("Expect about")).to_contain_text("12 December 2020")
    switch(page, "Daily")
    daily = epivane.forecast("sample", as_of="2020-11-18", regions="Texas", step="day", horizon=28)
    last_week = outlook(daily, epivane.load("sample", as_of="2020-11-18", step="day")).iloc[0]["expected"]
    expect(page.get_by_text("Expect about")).to_contain_text(f"{last_week:,.0f} deaths in the 7 days ending 16 Dec")
    medians = page.locator("path[aria-label*='kind: Forecast']")
    expect(medians).to_have_count(28)
    expect(medians.last).to_have_attribute("aria-label", re.compile(f"Median: {daily.median[0, -1]:.0f};"))


def test_a_new_date_stays_while_its_forecast_and_verdict_arrive(page, expect, online):
    page.goto(f"{online}?source=jhu&as_of=2020-08-01")
    for day in ("8 August", "15 August", "22 August", "29 August", "5 September"):
        expect(page.get_by_text("In 12 recent rounds")).to_be_visible()
        page.get_by_role("button", name="Week after").click()
        expect(page.get_by_text(f"with data up to {day}")).to_be_visible()
        expect(page.get_by_text("Replaying")).to_be_visible()
        expect(page.get_by_text("Replaying")).to_have_count(0)
        expect(page.get_by_text(f"with data up to {day}")).to_be_visible()


def test_a_click_that_a_poll_for_progress_overtakes_counts_once(page, expect, online):
    page.goto(f"{online}?source=jhu&as_of=2022-08-06&model=lstm")
    expect(page.get_by_role("progressbar")).to_be_visible()
    # As in a busy browser, the timer that sends a click fires after the one that polls.
    page.evaluate("""() => {
        const after = window.setTimeout;
        window.setTimeout = (call, wait, ...rest) => after(call, wait === 0 ? 1000 : wait, ...rest);
    }""")
    page.get_by_role("button", name="Week after").click()
    expect(page).not_to_have_url(re.compile("as_of=2022-08-06"))
    assert "as_of=2022-08-13" in page.evaluate("location.href")


def test_a_click_straight_after_a_change_of_source_does_not_bring_back_the_old_view(page, expect, online):
    page.goto(f"{online}?source=jhu&region=Tunisia&step=day&horizon=20&model=baseline")
    expect(page.get_by_text("Expect about")).to_be_visible()
    choose(page, "Source", "Indian states")
    switch(page, "Log")
    expect(page).to_have_url(re.compile("source=india.*region=India&step=week.*horizon=4&.*axis=log"))
    choose(page, "Source", "countries")
    switch(page, "Linear")
    choose(page, "Signal", "Deaths")
    switch(page, "Daily")
    expect(page).to_have_url(re.compile("signal=deaths&region=World&step=day&as_of=2023-03-09&horizon=28"))
    expect(page.get_by_text("Part of this view")).to_have_count(0)


def test_training_can_be_cancelled_and_survives_other_clicks(page, expect, tmp_path):
    with serve(tmp_path / "cold", tmp_path / "empty") as address:  # cold, so the wait is seconds long
        page.goto(f"{address}?source=sample")
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("Training was cancelled.")).to_be_visible()
        switch(page, "Log")
        expect(page).to_have_url(re.compile("axis=log"))
        expect(page.get_by_text("Expect about")).to_have_count(0)
        page.get_by_role("button", name="Train again").click()
        switch(page, "Per 100,000")
        expect(page.get_by_text("Expect about")).to_contain_text("per 100,000")


def test_a_bad_link_is_explained_and_its_text_stays_text(page, expect, offline):
    page.goto(f"{offline}?source=sample&region=[Ohoi](/x)&region=Utah&horizon=99&as_of=soon&threshold=nan&model=**x**")
    for words in ("Unknown region '[Ohoi](/x)'", "from 1 to 8 weeks", "'soon'", "'nan'", "'**x**'", "Expect about"):
        expect(page.get_by_text(words)).to_be_visible()


def test_too_early_a_date_and_no_region_get_sentences(page, expect, offline):
    page.goto(f"{offline}forecast?source=sample&as_of=2020-02-01")
    expect(page.get_by_role("alert")).to_contain_text("needs 4 weeks")
    page.goto(f"{offline}?source=sample&region=")
    expect(page.get_by_text("Choose a region in the sidebar")).to_be_visible()
    expect(page.get_by_role("heading", name="All regions")).to_be_visible()


def test_the_live_source_shows_its_age_and_refreshes(page, expect, tmp_path):
    def publish(weeks):
        for path, content in flu_files(weeks).items():
            (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / path).write_bytes(content)

    publish(20)
    with serve(tmp_path / "cold", tmp_path) as address:
        page.goto(f"{address}?source=flu&model=baseline&as_of=2021-05-15")
        expect(page.get_by_text(re.compile(r"Latest data: 15 May 2021, [\d,]+ days ago"))).to_be_visible()
        publish(21)
        page.get_by_role("button", name="Refresh").click()
        expect(page.get_by_text("Latest data: 22 May 2021")).to_be_visible()
        expect(page.get_by_text("Expect about")).to_contain_text("160 admissions in the week ending 19 June 2021")


@pytest.mark.parametrize(
    ("query", "words", "shape"),
    [
        ("source=jhu&signal=deaths&region=China&as_of=2023-01-21", "(backlog dump)", "Brazil"),
        ("source=jhu&signal=recovered&region=Sweden", "No forecast", "Brazil"),
        ("source=india&signal=active&region=Kerala&step=day&as_of=2021-04-10", "active cases on 14 April", "Bihar"),
        ("source=ili&region=Texas", "% of visits for ILI in the week", "Ohio"),
        ("source=vaccinations&region=Texas", "(catch-up report, unreported)", "Ohio"),
    ],
)
def test_real_sources_draw_their_oddities_and_maps(page, expect, online, query, words, shape):
    page.goto(f"{online}?{query}")
    expect(page.get_by_text(words).first).to_be_visible()
    expect(page.locator(f"path[aria-label*='Region: {shape}']")).to_be_visible()


def test_a_papers_model_gives_pythons_numbers_and_its_citation(page, expect, offline):
    forecast = epivane.forecast("sample", regions="Texas", model="fine-tuned-indrnn")
    page.goto(f"{offline}?source=sample&region=Texas&model=fine-tuned-indrnn")
    expect(metric(page, "Expected in 4 weeks")).to_have_text(wording.number(forecast.median[0, -1]))
    expect(page.get_by_text("Hong et al.")).to_be_visible()
