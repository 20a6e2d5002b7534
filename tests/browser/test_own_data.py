"""A viewer's own file, from the upload to every page and out again."""

import io
import re

import numpy as np
import pandas as pd
import pytest
from python_calamine import CalamineWorkbook

import epivane
from benchmarks.server import SHARED_APP, serve
from epivane.core.export import to_csv
from epivane.core.paths import APP_ROOT
from tests.browser.test_pages import choose, metric, settled, switch
from tests.browser.test_sharing import go, send, use_table
from tests.browser.test_study_pages import MINUTES, answer, downloaded, figure, open_study
from tests.invented import frame, waves
from tests.reading.writing import UPLOADS, workbook


def test_questions_are_answered_and_a_column_is_corrected_on_the_page(page, expect, shared):
    rows = [["date", "ward", "beds"], *([f"01/{day:02}/2021", "<b>A</b> *x*", 30 + day % 3] for day in range(1, 13))]
    page.goto(f"{shared}data")
    expect(page.get_by_text("this server's memory, for this tab alone")).to_be_visible()
    send(page, "beds.xlsx", workbook(Old=rows[:5], New=rows))
    page.get_by_role("button", name="New", exact=True).click()
    page.get_by_role("button", name="02 January 2021").click()
    reading = page.locator(".st-key-reading")
    expect(reading).to_contain_text("Daily beds from 1 January 2021 to 12 January 2021, in 1 region.")
    expect(page.get_by_role("combobox", name="beds")).to_have_value("New counts")
    settled(page)
    choose(page, "beds", "A level")
    expect(reading).to_contain_text("Read as levels")
    page.get_by_role("button", name="Use this table").click()
    page.locator(".st-key-uploads").get_by_role("button", name="Quality report").click()
    expect(answer(page)).to_contain_text("<b>A</b> *x* has no reporting oddities")


def test_a_file_that_cannot_be_read_leaves_the_page_working(page, expect, shared):
    page.goto(f"{shared}data")
    send(page, "broken.csv", b"date,cases\n2021-01-02,3\n2021-01-09,[x](/y)\n2021-01-16,4\n")
    expect(page.get_by_text("holds '[x](/y)', which is not a number")).to_be_visible()
    send(page, "line-list.xlsx", (UPLOADS / "line-list.xlsx").read_bytes())
    expect(page.get_by_text("Cases left out for having no date: 2.")).to_be_visible()


def test_a_repair_is_drawn_undone_for_every_page_and_made_again(page, expect, shared):
    values = np.full((1, 30), 100.0)
    values[0, -1] = 30
    page.goto(f"{shared}data")
    use_table(page, "weeks.csv", frame(values))
    page.locator(".st-key-uploads").get_by_role("button", name="Quality report").click()
    expect(page.locator("path[aria-label*='kind: Unfinished last period']")).to_be_visible()
    go(page, "Forecast")
    choose(page, "Model", "last-value")
    expect(metric(page, "Expected in 4 weeks")).to_have_text("100")
    go(page, "Data")
    page.get_by_role("button", name="Undo it").click()
    expect(answer(page)).to_contain_text("used as reported")
    go(page, "Forecast")
    expect(metric(page, "Expected in 4 weeks")).to_have_text("30")
    go(page, "Data")
    page.get_by_role("button", name="Repair this region again").click()
    expect(answer(page)).to_contain_text("left unknown")


def test_a_matched_upload_has_rates_a_map_policies_donors_and_every_page(page, expect, shared, real_data):
    table = frame(waves(3, 60), first=pd.Timestamp("2020-03-07")).replace(
        {"R0": "Allemagne", "R1": "Tunisie", "R2": "Maroc"}
    )
    page.goto(f"{shared}data")
    use_table(page, "cas.csv", table.pivot(index="region", columns="date", values="cases").reset_index())
    go(page, "Forecast")
    choose(page, "Source", "Your file cas.csv")
    expect(page.locator("path[aria-label*='Region: Tunisie']")).to_be_visible()
    hubverse = downloaded(page, page.get_by_role("button", name="Hubverse").first)
    assert list(hubverse["value"]) == list(epivane.forecast(table).quantiles.ravel())
    with page.expect_download() as download:
        page.get_by_role("button", name="Excel").first.click()
    assert CalamineWorkbook.from_filelike(io.BytesIO(download.value.path().read_bytes())).sheet_names == [
        "Forecast",
        "Quantiles",
    ]
    switch(page, "Per 100,000")
    expect(page.get_by_text("Expect about")).to_contain_text("per 100,000")

    go(page, "Policy timeline")
    expect(answer(page)).to_contain_text("tightened its policies")
    go(page, "What-if")
    expect(answer(page)).to_contain_text("this is the standard forecast")
    for name in ("Compare", "Fine-tuning", "Markov correction", "Ensemble", "Transfer"):
        open_study(page, name)
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
        expect(page.locator(".st-key-partial-answer strong, .st-key-answer strong")).to_be_visible(timeout=3 * MINUTES)
        assert re.fullmatch(r"source=upload&key=\w+", page.url.partition("?")[2])
    choose(page, "Donors' source", "Flu-like illness")
    expect(answer(page)).to_be_visible(timeout=3 * MINUTES)


def test_a_large_upload_never_passes_through_the_servers_disk(page, expect, tmp_path):
    """The server fails loudly if a spooled file is rolled over to the disk."""
    (tmp_path / "sitecustomize.py").write_text("import tempfile\ntempfile.SpooledTemporaryFile.rollover = None\n")
    (scratch := tmp_path / "scratch").mkdir()
    environment = {"PYTHONPATH": str(tmp_path), "TMPDIR": str(scratch)}
    with serve(tmp_path / "home", tmp_path / "empty", SHARED_APP, APP_ROOT, **environment) as server:
        page.goto(f"{server}data")
        use_table(page, "large.csv", frame(waves(300, 300)).assign(region=lambda rows: "Secret " + rows["region"]))
        go(page, "Forecast")
        choose(page, "Source", "Your file large.csv")
        expect(page.get_by_role("heading", name=re.compile("Secret R"))).to_be_visible()
        expect(page.get_by_text("In 12 recent rounds")).to_be_visible()
        assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"Secret" in path.read_bytes()]


def test_another_teams_forecasts_are_scored_beside_ours(page, expect, shared, tmp_path):
    origins = pd.date_range("2020-10-03", periods=8, freq="7D")
    forecasts = (epivane.forecast("sample", as_of=origin, model="straight-line", horizon=2) for origin in origins)
    path = tmp_path / "2020-10-10-their_team.csv"
    path.write_text(to_csv(pd.concat(epivane.hubverse(each, "sample") for each in forecasts)))
    page.goto(f"{shared}compare?source=sample&model=last-value")
    expect(answer(page)).to_be_visible()
    page.get_by_text("Other teams' forecasts").click()
    send(page, path.name, path.read_bytes())
    page.get_by_role("button", name="Add these files").click()
    expect(page).to_have_url(re.compile("horizon=2.*rounds=8&from=2020-10-03"))
    result = epivane.backtest("sample", "last-value", forecasts=[path])
    expect(answer(page)).to_contain_text(result.answer.headline)
    scores = downloaded(page, page.get_by_role("button", name="All scores (CSV)")).set_index("model")
    assert scores["wis"]["their_team"] == pytest.approx(result.scores.set_index("model")["wis"]["their_team"])
    switch(page, "Forecasts")
    expect(figure(page, "Forecasts over what happened")).to_contain_text("their_team")
