"""Explain, Policy timeline and What-if."""

import re

import pytest

import epivane
from epivane.papers.experiments import pandianchery
from epivane.papers.presets import PRESETS
from tests.browser.test_pages import choose, metric, settled, switch
from tests.browser.test_study_pages import MINUTES, answer, downloaded, expect_table, figure

OHIO = "source=sample&region=Ohio&as_of=2020-11-14"


def expect_answer(page, expect, result, *titles):
    for sentence in (result.answer.headline, *result.answer.details):
        expect(answer(page)).to_contain_text(sentence, timeout=3 * MINUTES)
    for title in titles:
        expect(figure(page, title).locator("svg.marks, canvas").first).to_be_visible()
    expect(page.get_by_text("Part of this view")).to_have_count(0)


def enter_date(scope, label, date):
    scope.get_by_test_id("stDateInput").filter(has_text=label).first.get_by_role("spinbutton").first.click()
    page = getattr(scope, "page", scope)
    page.keyboard.type(date.replace("-", ""))
    page.keyboard.press("Tab")
    page.get_by_role("heading", level=1).click()  # which closes the calendar


def test_each_explanation_is_pythons(page, expect, offline):
    situation = epivane.situation("sample", region="Ohio", as_of="2020-11-14")
    page.goto(f"{offline}explain?{OHIO}")
    pushes = epivane.Attribution(situation).run()
    expect_answer(page, expect, pushes, "What pushed the forecast", "Which reports pushed it")
    expect_table(page, "What pushed the forecast", pushes.by_input)
    switch(page, "Members")
    expect_table(page, "Each member's share", pushes.by_member)
    for view, study, title in (
        ("Since last week", epivane.Movement, "Why it moved"),
        ("Suspect report", epivane.SuspectPoints, "With and without it"),
        ("Alike episodes", epivane.Episodes, "What followed alike episodes"),
        ("Attention", epivane.AttentionStudy, "The graph's gates"),
    ):
        switch(page, view)
        expect_answer(page, expect, study(situation).run(), title)
    expect(page).to_have_url(re.compile("view=attention"))


@pytest.mark.parametrize(
    "preset",
    [
        pytest.param(preset, id=preset.title, marks=[pytest.mark.slow] * (preset.title != "Kerala"))
        for preset in PRESETS
        if preset.page == "explain"
    ],
)
def test_a_states_preset_shows_both_networks_hidden_units(page, expect, online, real_data, preset):
    page.goto(f"{online}explain?source=sample")
    page.get_by_role("button", name=preset.title).first.click()
    situation = epivane.situation(
        "india", signal="active", region=preset.title, as_of=pandianchery.DAYS[-1], step="day"
    )
    result = epivane.HiddenUnits(situation, donor="Maharashtra", trained_until=pandianchery.TRAINED_UNTIL).run()
    expect_answer(page, expect, result, "Extreme activations against the curve")
    expect(figure(page, "Hidden units over time").locator("canvas")).to_have_count(2)


def test_the_timeline_its_events_and_aligned_regions(page, expect, online, real_data):
    situation = epivane.situation("jhu", region="France", as_of="2021-12-25")
    page.goto(f"{online}timeline?source=jhu&region=France&to=2021-12-25&serial_interval=4&delay=10")
    timing = epivane.Timing(serial_interval=4, serial_deviation=3, delay=10)
    expect_answer(page, expect, epivane.timeline(situation, start="2020-02-01", timing=timing), "Events")
    expect(figure(page, "The curve over its policies").locator("svg.marks")).to_have_count(5)
    expect(page.locator("path[aria-label*='In force: all schools closed']").first).to_be_visible()

    switch(page, "Regions aligned")
    expect_answer(page, expect, epivane.align(situation, start="2020-02-01"), "Regions aligned on the measure")
    switch(page, "One event")
    choose(page, "Event", "The second lockdown begins")
    expect_answer(page, expect, epivane.EventStudy(situation, "2020-10-30").run(), "Among placebo dates")
    expect(page.get_by_text("association")).to_have_count(1)


def test_a_scenario_is_built_by_hand_saved_and_compared(page, expect, offline):
    situation = epivane.situation("sample", region="Ohio", as_of="2020-11-14")
    page.goto(f"{offline}what_if?{OHIO}&transmission=-20")
    page.get_by_role("textbox", name="Name this scenario").fill("Masks *now*")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("checkbox", name="Masks")).to_be_checked()
    expect(page.locator(".st-key-saved-scenarios")).to_contain_text("Masks *now*")

    page.get_by_role("tab", name="Retrain").click()
    choose(page, "Regions to train on", "Indiana")
    expect(page).to_have_url(re.compile("train_on=Indiana"))
    page.get_by_role("tab", name="Correct the data").click()
    page.get_by_role("button", name="Apply").click()
    expect(page.get_by_text("Ohio, 14 November 2020: left out.").first).to_be_visible()

    masks = epivane.Scenario(name="Masks *now*", transmission=-20)
    edit = epivane.Edit(region="Ohio", first="2020-11-14", last="2020-11-14")
    outcome = epivane.WhatIf(
        situation, masks.changed(name="This scenario", train_on=["Indiana"], edits=[edit]), [masks]
    ).run()
    expect_answer(page, expect, outcome, "Scenarios over the standard forecast", "Does it backtest better")
    expect_table(page, "Scenarios side by side", outcome.table[["name", "expected", "lower", "upper", "added"]])
    quantiles = downloaded(page, page.get_by_role("button", name="The scenario's forecast"))
    assert list(quantiles["value"]) == list(outcome.forecast.quantiles.ravel())

    page.locator(".st-key-saved-scenarios").get_by_role("button", name="Open").click()
    expect(page).not_to_have_url(re.compile("train_on=Indiana"))
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_role("checkbox", name="Masks")).to_have_count(0)
    page.get_by_role("button", name="Undo").click()
    expect(page.get_by_role("checkbox", name="Masks")).to_have_count(1)


def test_explain_and_what_if_take_up_the_forecast_that_was_on_view(page, expect, offline):
    page.goto(f"{offline}what_if?{OHIO}&edit=2020-11-08,2020-11-14,set,550,Ohio")
    expect(answer(page)).to_contain_text("nothing to backtest")
    page.get_by_role("link", name="Forecast").first.click()
    expect(page).to_have_url(re.compile("as_of=2020-11-14.*model=quantile-network"))
    choose(page, "Model", "dnn")
    expect(page).to_have_url(re.compile("model=dnn"))
    switch(page, "Daily")
    expect(page).to_have_url(re.compile("step=day"))
    page.get_by_role("link", name="Explain").click()
    expect(page).to_have_url(re.compile("explain.*step=day&as_of=2020-11-14&horizon=28&donors=none&model=dnn"))
    page.get_by_role("link", name="What-if").click()
    expect(page).to_have_url(re.compile("what_if.*step=day.*edit=$"))  # 550 a week is not 550 a day


def test_the_brief_opens_with_no_network_and_prints_on_one_page(page, expect, offline, tmp_path):
    page.goto(f"{offline}?{OHIO}&model=baseline&horizon=8&threshold=600")
    button = page.get_by_role("button", name="One-page brief").first
    expect(button).to_be_enabled()
    sentence = page.get_by_text("Expect about").inner_text()
    chance = metric(page, "Chance of passing").inner_text()
    settled(page)
    with page.expect_download() as download:
        button.click()
    download.value.save_as(tmp_path / "brief.html")
    page.context.set_offline(True)
    page.goto((tmp_path / "brief.html").as_uri())
    assert re.findall(r"\d[\d,]*", page.locator(".headline").inner_text()) == re.findall(r"\d[\d,]*", sentence)[:6]
    expect(page.locator("dd").last).to_have_text(chance)
    assert page.locator("img").evaluate("image => image.naturalWidth") > 600
    for paper in ("A4", "Letter"):
        assert len(re.findall(rb"/Type\s*/Page\b", page.pdf(format=paper))) == 1


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("what_if?source=sample&transmission=-150", "transmission must be a whole number from -100 to 100, not '-150'"),
        ("what_if?source=sample&transmision=-10", "Unknown parameter 'transmision'"),
        ("what_if?source=sample&edit=2020-01-01,x", "An edit is first,last,action,value,region"),
        ("what_if?source=sample&scenario=%7B%22source%22", "scenario is cut off or mistyped"),
        ("timeline?source=sample&serial_interval=0", "serial_interval must be a number from 1.5 to 30"),
        ("timeline?source=sample", "The policies are not shown"),
        ("timeline?source=sample&view=aligned", "nothing to align them on"),
        ("timeline?source=sample&view=event&event=date&on=2020-02-03", "four weeks of data before the event"),
        ("explain?source=sample&as_of=2020-02-08", "needs"),
    ],
)
def test_what_cannot_be_shown_is_reported(page, expect, offline, path, words):
    page.goto(offline + path)
    expect(page.get_by_text(words).first).to_be_visible()


def test_an_unknown_source_is_still_reported_once_the_answer_has_come(page, expect, online):
    page.goto(f"{online}explain?source=upload")
    expect(answer(page)).to_be_visible()
    expect(page.get_by_text("which no link carries")).to_be_visible()
    switch(page, "Members")
    expect(page.get_by_text("Part of this view")).to_have_count(0)
