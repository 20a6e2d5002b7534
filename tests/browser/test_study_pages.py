import re
from zipfile import ZipFile

import pandas as pd
import pytest

import epivane
from benchmarks.server import serve
from epivane.core.export import to_csv
from epivane.papers.presets import PRESETS
from epivane.ui.budget import SHARED
from tests.browser.test_pages import choose, settled, switch

MINUTES = 60_000
EVERY_MODEL = "".join(f"&model={name}" for name in epivane.MODELS if name != "baseline")


def in_python(page, view):
    """The call that a link stands for."""
    options = {name: view[name] for name in ("signal", "step", "horizon", "refit_every") if name in view}
    rounds = epivane.rounds(
        view["source"],
        regions=view.get("region") or None,
        start=view["from"],
        count=view["rounds"],
        donors=view.get("donor_source"),
        **options,
    )
    seed = view.get("seed", 0)
    match page:
        case "compare":
            return epivane.Comparison(rounds, view["model"], seed=seed)
        case "fine_tuning":
            return epivane.FineTuningStudy(rounds, view["model"], view["periods"], seed=seed)
        case "transfer":
            return epivane.TransferStudy(rounds, view["donor"], view["model"], seed=seed)
        case "markov":
            pooled = view["chain"] == "all"
            return epivane.MarkovStudy(rounds, view["model"], view.get("states", 5), view["errors"], pooled, seed=seed)
        case "ensemble":
            return epivane.EnsembleStudy(rounds, view["member"], view["meta_learner"], seed=seed)


def link(server, page, view):
    pairs = [
        (name, each) for name, value in view.items() for each in (value or [""] if isinstance(value, list) else [value])
    ]
    return f"{server}{page}?{'&'.join(f'{name}={value}' for name, value in pairs)}"


def open_study(page, name):
    page.get_by_role("button", name="Which model?").first.click()
    page.get_by_role("menuitem", name=name).click()


def answer(page):
    return page.locator(".st-key-answer")


def downloaded(page, button):
    settled(page)
    with page.expect_download() as download:
        button.click()
    return pd.read_csv(download.value.path())


def figure(page, title):
    stem = re.sub(r"\W+", "-", title.lower())
    return page.locator(f".st-key-figure-{stem}")


def expect_table(page, title, expected):
    found = downloaded(page, figure(page, title).get_by_role("button", name="CSV", exact=False).first)
    expect_same(found[list(expected)], expected)


def expect_same(found, expected):
    """Seconds are measured anew in each run."""
    found, expected = (table.drop(columns="seconds", errors="ignore") for table in (found, expected))
    pd.testing.assert_frame_equal(found, expected.reset_index(drop=True), check_dtype=False, rtol=1e-3)


def expect_pythons_result(page, expect, study):
    result = study.run()  # while the server works on its own
    expect(answer(page)).to_contain_text(result.answer.headline.partition(" It took ")[0], timeout=10 * MINUTES)
    expect_same(downloaded(page, page.get_by_role("button", name="All scores (CSV)")), result.scores)
    return result


def expect_figures(page, expect, view, *titles):
    switch(page, view)
    for title in titles:
        expect(figure(page, title).locator("svg.marks, [data-testid=stDataFrame]").first).to_be_visible()


def case(preset):
    is_slow = preset.page in ("compare", "ensemble") or "Maharashtra" in preset.title
    return pytest.param(preset, id=f"{preset.page}-{preset.title}", marks=[pytest.mark.slow] * is_slow)


def test_each_preset_is_a_whole_link_that_is_small_enough_to_run(page, expect, online):
    for preset in PRESETS:
        page.goto(link(online, preset.page, preset.view))
        expect(page.locator(".st-key-training").get_by_role("button", name="Cancel").or_(answer(page))).to_be_visible()
        expect(page.get_by_text("Part of this view")).to_have_count(0)


@pytest.mark.parametrize("preset", [case(preset) for preset in PRESETS if preset.page != "explain"])
def test_each_preset_gives_pythons_numbers(page, expect, preset, request):
    is_offline = preset.view["source"] == "sample"
    server = request.getfixturevalue("offline" if is_offline else "online")
    if not is_offline:
        request.getfixturevalue("real_data")
    page.goto(f"{server}{preset.page}?source={'jhu' if is_offline else 'sample'}")
    page.locator(".st-key-presets").get_by_role("button", name=preset.title, exact=True).first.click()
    expect(page).to_have_url(re.compile(f"source={preset.view['source']}.*from={preset.view['from']}"))
    result = expect_pythons_result(page, expect, in_python(preset.page, preset.view))
    assert not result.scores["failed_rounds"].any()


def test_compare_on_flu_with_every_view(page, expect, online, real_data):
    view = {"source": "flu", "region": ["Ohio", "Texas"], "from": "2024-11-23", "rounds": 12, "refit_every": 12}
    view |= {"model": ["quantile-network", "cnn", "last-value"], "seed": 3}
    page.goto(link(online, "compare", view))
    result = expect_pythons_result(page, expect, study := in_python("compare", view))
    expect_figures(page, expect, "By horizon and time", "Error by horizon", "Error over time")
    expect_table(page, "Error by horizon", result.relative(by="step"))
    expect_figures(page, expect, "By region", "Error saved, on the map", "Error by region")
    expect(page.locator("path[aria-label*='Region: Utah']")).to_be_visible()
    expect_figures(page, expect, "Calibration", "Calibration", "Coverage through a wave")
    expect_table(page, "Coverage through a wave", result.by_phase)
    expect_figures(page, expect, "Forecasts", "Forecasts over what happened")
    settled(page)
    expect(figure(page, "Forecasts over what happened").locator("svg.marks")).to_have_count(4)
    page.get_by_test_id("stVegaLiteChart").first.hover()
    with page.expect_download() as picture:
        page.get_by_role("button", name="Download as PNG").first.click()
    assert picture.value.path().read_bytes().startswith(b"\x89PNG")
    switch(page, "Window length")
    expect_pythons_result(page, expect, epivane.WindowSweep(study.rounds, "cnn", seed=3))


def test_fine_tuning_on_indias_deaths(page, expect, online, real_data):
    view = {"source": "india", "signal": "deaths", "region": ["Kerala", "Delhi"], "from": "2021-03-27", "rounds": 14}
    view |= {"model": "dnn", "periods": [2, 4], "horizon": 2}
    page.goto(link(online, "fine_tuning", view))
    result = expect_pythons_result(page, expect, in_python("fine_tuning", view))
    expect_table(page, "Error against the amount of tuning data", result.updates)
    expect(figure(page, "Frozen layers").locator("td", has_text="frozen")).to_have_count(3)
    expect_figures(page, expect, "Forecasts", "Forecasts over what happened")


def test_transfer_from_another_source_then_from_the_suggested_donors(page, expect, online, real_data):
    view = {"source": "flu", "region": ["Texas", "Vermont"], "donor_source": "ili", "donor": ["Texas", "Maine"]}
    view |= {"from": "2023-11-04", "rounds": 8, "model": "dnn"}
    page.goto(link(online, "transfer", view))
    result = expect_pythons_result(page, expect, study := in_python("transfer", view))
    expect_table(
        page, "Gain or harm in each target", result.gains.query("model == 'borrowed as is'").sort_values("gain")
    )
    expect(page.locator("path[aria-label*='Region: Vermont']")).to_be_visible()

    alone = in_python("transfer", view | {"region": ["Texas"]}).rounds
    switch(page, "Length of history")
    expect_pythons_result(page, expect, epivane.TransferStudy(alone, study.donors, "dnn", lengths=(0, 4, 8, 16)))
    expect_figures(page, expect, "Suggested donors", "Most alike")
    trial = expect_pythons_result(page, expect, epivane.DonorStudy(alone, "dnn"))
    page.get_by_role("button", name="Borrow from the suggested donors").click()
    expect(page).to_have_url(re.compile("view=gains"))
    expect(answer(page)).to_contain_text(f"Borrowing from {trial.study.suggestions['Texas']['donor'][0]}, ")


def test_markov_on_us_deaths_with_other_states_and_errors(page, expect, online, real_data):
    view = {"source": "nyt", "signal": "deaths", "region": ["Florida"], "from": "2021-07-03", "rounds": 12}
    view |= {"model": "indrnn", "states": 3, "errors": "held-out", "chain": "all"}
    page.goto(link(online, "markov", view))
    result = expect_pythons_result(page, expect, in_python("markov", view))
    expect_figures(page, expect, "The chain", "Error states over time", "Transition matrix", "Long-run distribution")
    expect_table(page, "Transition matrix", result.transitions)

    switch(page, "Training, as Ma")
    expect(answer(page)).to_contain_text("The training errors")
    page.get_by_role("spinbutton", name="States").fill("6")
    page.keyboard.press("Enter")
    result = expect_pythons_result(page, expect, in_python("markov", view | {"states": 6, "errors": "training"}))
    expect_table(page, "Long-run distribution", result.states)


def test_an_ensemble_of_vaccination_models_and_its_search(page, expect, online, real_data):
    view = {"source": "vaccinations", "region": [], "from": "2021-09-04", "rounds": 8}
    view |= {"member": ["dnn", "last-value"], "meta_learner": "cnn", "trials": 8}
    page.goto(link(online, "ensemble", view))
    expect_pythons_result(page, expect, study := in_python("ensemble", view))
    switch(page, "Search for settings")
    result = expect_pythons_result(page, expect, epivane.MetaSearch(study.rounds, study.members, "cnn", 8))
    expect_table(page, "Trials", result.trials)
    expect_table(page, "Which settings mattered", result.importances)


def test_results_come_with_a_live_loss_curve_and_can_be_cancelled_resumed_and_retrained(page, expect, tmp_path):
    with serve(tmp_path / "cold", tmp_path / "empty") as address:
        page.goto(f"{address}compare?source=sample&model=last-value&model=stacked-gru&rounds=8&from=2020-08-01")
        expect(page.locator(".st-key-partial-answer")).to_contain_text("last-value")
        expect(page.locator(".st-key-training .mark-line path[d*='L']")).to_be_attached()
        page.get_by_role("button", name="Cancel").click()
        expect(page.get_by_text("Training was cancelled.")).to_be_visible()
        expect_figures(page, expect, "Calibration", "Calibration")
        expect(answer(page)).to_have_count(0)
        page.get_by_role("button", name="Go on").click()
        expect(answer(page)).to_contain_text("stacked-gru")

        first = answer(page).inner_text()
        page.get_by_role("button", name="Retrain").click()
        expect(page).to_have_url(re.compile("seed=1"))
        expect(page.get_by_text("Working on stacked-gru")).to_be_visible()
        page.go_back()
        expect(answer(page)).to_have_text(first, use_inner_text=True)


def test_the_source_and_region_follow_between_pages_and_the_rest_stays_behind(page, expect, offline):
    page.goto(f"{offline}?source=sample&region=Ohio&model=last-value&horizon=2")
    expect(page.get_by_text("Expect about")).to_be_visible()
    open_study(page, "Compare")
    expect(page).to_have_url(re.compile("compare.*source=sample.*region=Ohio&.*horizon=4.*model=quantile-network"))
    choose(page, "Regions", "Utah")
    expect(page).to_have_url(re.compile("region=Utah"))
    for name in ("Fine-tuning", "Transfer", "Markov correction", "Ensemble"):
        open_study(page, name)
        expect(page.get_by_role("heading", name=name, exact=True)).to_be_visible()
        expect(page).to_have_url(re.compile("source=sample.*region=Ohio&region=Utah"))
    page.get_by_role("link", name="Forecast").click()
    expect(page).to_have_url(re.compile("region=Ohio&region=Utah.*horizon=2&donors=none&model=last-value"))
    expect(page.get_by_text("Part of this view")).to_have_count(0)

    open_study(page, "Ensemble")
    expect(page).to_have_url(re.compile("ensemble.*region=Utah"))
    page.get_by_role("button", name="Clear all").first.click()
    expect(page).to_have_url(re.compile("region=&"))
    open_study(page, "Compare")
    expect(page).to_have_url(re.compile("compare.*region=&"))


def test_a_papers_experiment_links_to_its_preset(page, expect, online):
    page.goto(f"{online}papers?paper=ma")
    page.get_by_role("link", name="Markov correction: Brazil").click()
    expect(page).to_have_url(re.compile("markov.*region=Brazil.*from=2020-11-12.*errors=training"))


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("compare?source=sample&from=2020-02-01&rounds=2&model=gru", "and gru had too little data in 2 of 2 rounds"),
        ("compare?source=sample&model=&rounds=99&from=[x](/y)", "Cannot read the date '[x](/y)'"),
        (f"compare?source=sample&step=day&horizon=56&rounds=52{EVERY_MODEL}", "Python has no limit"),
        ("fine_tuning?source=sample&rounds=3", "leaves no round to test on"),
        ("transfer?source=sample&region=", "none is left to borrow from"),
        ("markov?source=sample&model=baseline&from=2020-02-15&rounds=1&view=chain", "too few to show a pattern"),
        ("markov?source=india", "Cannot get india"),
        ("ensemble?source=sample&member=gru", "two members or more"),
    ],
)
def test_what_cannot_be_answered_gets_a_sentence(page, expect, offline, path, words):
    page.goto(offline + path)
    expect(page.get_by_text(words).first).to_be_visible()


@pytest.mark.parametrize("preset", [each for each in PRESETS if each.page != "explain"], ids=lambda each: each.title)
def test_each_preset_is_within_a_shared_servers_budget(preset, real_data):
    assert SHARED.excess(in_python(preset.page, preset.view).jobs()) is None


def test_a_large_table_of_forecasts_comes_zipped_and_whole(page, expect, offline):
    page.goto(f"{offline}compare?source=sample&region=&from=2020-08-01&rounds=26&model=last-value")
    expect(answer(page)).to_be_visible()
    settled(page)
    with page.expect_download() as download:
        page.get_by_role("button", name="All forecasts (zipped CSV)").click()
    expected = epivane.backtest("sample", ["last-value"], start="2020-08-01", count=26).to_frame()
    assert download.value.suggested_filename == "all-forecasts.zip"
    with ZipFile(download.value.path()) as archive:
        assert sorted(archive.read("all-forecasts.csv").decode().splitlines()) == sorted(to_csv(expected).splitlines())
