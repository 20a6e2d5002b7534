"""The reproductions: their data, dates and splits, their leaks, their verdicts and the command."""

import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from epivane.cli import main
from epivane.core.errors import NotEnoughDataError
from epivane.core.paths import APP_ROOT
from epivane.core.progress import ignore_progress
from epivane.core.steps import Step
from epivane.evaluation.scores import point_scores
from epivane.models.regression import Plan
from epivane.papers.catalog import PAPERS
from epivane.papers.data import reported
from epivane.papers.experiments import benyahia, hong, li, ma, pandianchery
from epivane.papers.figures import claim_chart
from epivane.papers.findings import KEYS, Findings, Protocol, Trial, naive_forecasts
from epivane.papers.framing import Framed
from epivane.papers.paper import Run
from epivane.papers.product import ProductRun
from epivane.papers.results import judge, over_seeds, recorded, report, rows_of
from epivane.sources.opening import open_dataset
from lightning_modules.schedule import Schedule
from tests.invented import briefly, frame, waves

DAYS = pd.date_range("2021-01-01", periods=8)
SQUARES = pd.Series([0.0, 1, 4, 9, 16, 25, 36, 49], DAYS)


def naive(trial, metric):
    findings = Findings()
    trial.score_naive(findings)
    return findings.results().query("metric == @metric").set_index("model")["value"]


def test_point_scores_by_hand():
    scores = point_scores(np.array([1.0, 3, 2]), np.array([0.0, 2, 4]))
    assert scores == pytest.approx({"mse": 2, "rmse": 2**0.5, "mae": 4 / 3, "mape": 50, "r2": 0.25})


def test_naive_forecasts_by_hand():
    one_step, from_origin = (naive_forecasts(SQUARES, DAYS[-2:], periods) for periods in (None, 2))
    assert {name: list(each) for name, each in one_step.items()} == {"last-value": [25, 36], "straight-line": [34, 47]}
    assert {name: list(each) for name, each in from_origin.items()} == {
        "last-value": [25, 25],
        "straight-line": [33, 41],
    }


def test_a_forecast_with_a_blank_is_not_scored_on_the_rest():
    with pytest.raises(NotEnoughDataError, match="blank"):
        Trial("e", "r", "s", SQUARES, DAYS[-2:], ("mae",)).score(Findings(), "m", Protocol.PAPER, SQUARES[:-1])


def test_windows_and_scaling_by_hand_and_only_the_leaking_protocol_sees_the_future():
    honest = Framed("r", SQUARES.to_frame("cases"), 2, DAYS[4], Protocol.LEAK_FREE)
    assert_allclose(16 * honest.examples().inputs[..., 0], [[0, 1], [1, 4], [4, 9]])
    assert_allclose(16 * honest.examples().targets, [4, 9, 16])
    assert_allclose(49 * replace(honest, protocol=Protocol.LEAKING).examples().targets, [4, 9, 16])
    assert replace(honest, flat=True).examples().inputs.shape == (3, 1, 2)

    class Extends:
        def predict(self, inputs):
            return 2 * inputs[:, -1, 0] - inputs[:, -2, 0]

    assert_allclose(honest.one_step(Extends(), DAYS[5:]), [23, 34, 47])
    assert_allclose(honest.recursive(Extends(), DAYS[5:]), [23, 30, 37])


def test_the_products_run_gives_the_apis_medians_and_sees_nothing_after_each_origin():
    table, model = frame(waves(3, 150, length=90), Step.DAY), briefly(epivane.MODELS["gru"])
    origin, dates = table["date"][79], pd.DatetimeIndex(table["date"][80:150])
    spoiled = table.assign(cases=table["cases"].where(table["date"] <= origin, 7))
    ours, other = (
        ProductRun.train(model, open_dataset(each), "cases", Step.DAY, origin, 0, ignore_progress)
        for each in (table, spoiled)
    )
    pd.testing.assert_frame_equal(ours.ahead(dates), other.ahead(dates))
    assert ours.ahead(dates).notna().all().all()  # past the longest horizon too
    medians = epivane.forecast(table, as_of=origin, step="day", horizon=3, model=model).median
    so_far = table[table["date"] <= origin].groupby("region")["cases"].sum().to_numpy()
    assert_array_equal(ours.ahead(dates[:3]).T, so_far[:, None] + medians.cumsum(axis=1))
    assert_array_equal(*(each.one_step(dates[:1]) for each in (ours, other)))


def test_hongs_windows_and_naive_forecasts_match_the_reference(real_data):
    totals = hong.weekly_totals(hong.dataset())
    assert totals["China", "deaths"].iloc[-1] == 4636
    assert [len(each.dates) for each in hong.framed(totals, ("India",))[::2]] == [20, 14]
    reference = {"cases": [0.91, 3.71, 0.40, 5.06, 0.04, 0.01, 0.68], "deaths": [0.21, 9.84, 1.37, 1.16, 0.34, 0, 0.12]}
    for signal, expected in reference.items():
        trials = [hong.country_trials(region, signal, totals[region, signal])[1] for region in hong.REGIONS]
        assert [round(naive(trial, "mape")["straight-line"], 2) for trial in trials] == expected


def test_mas_counts_and_naive_forecasts_match_the_reference(real_data):
    table = ma.totals(ma.dataset())
    assert table["United Kingdom"][list(ma.THREE_DAYS)].tolist() == [1_705_971, 2_774_479, 3_911_573]
    for reading, model, expected in (
        ("one-step", "last-value", [184_597, 31_965, 46_461, 23_117]),
        ("recursive", "straight-line", [3_364_718, 368_504, 1_026_826, 236_711]),
    ):
        assert [round(naive(ma.trials(reading, *each)[0], "rmse")[model]) for each in table.items()] == expected


def test_ben_yahias_days_and_naive_forecasts_match_the_reference(real_data):
    source = open_dataset("jhu")
    assert len(benyahia.table(source, "China", "cumulative")) == 293
    for region, expected in (("China", 35), ("Tunisia", 1922)):
        daily = benyahia.table(source, region, "daily")["cases"]
        assert round(naive(benyahia.trial("alone", region, "daily", daily), "rmse")["last-value"]) == expected
    assert (daily[benyahia.TEST_DAYS] == 0).sum() == 19


def test_pandiancherys_days_and_naive_forecasts_match_the_reference(real_data):
    table = pandianchery.active_cases()
    assert (len(pandianchery.DAYS), len(pandianchery.TEST_DAYS), len(table.columns.drop("India"))) == (421, 203, 36)
    assert table["Maharashtra"].max() == 701_614
    assert table["Lakshadweep"][: pandianchery.TRAINED_UNTIL].max() == 0
    assert naive(pandianchery.state_trial("Kerala", table["Kerala"]), "mae")["last-value"] == pytest.approx(4739, abs=1)
    india = naive(pandianchery.india_trials(table["India"])[0], "mae").round()
    assert india.to_dict() == {"last-value": 24_581, "straight-line": 7694}
    assert table["India"][pandianchery.THIRD_WAVE].max() == 2_249_335


def test_lis_days_and_counts_match_the_paper(real_data):
    source = li.dataset("cases")
    assert [reported(source, signal)["Virginia"]["2021-04-22"] for signal in ("cases", "deaths")] == [650_981, 10_653]
    assert len(li.table(source, "cases", "cumulative")[:"2021-04-22"]) == 418
    assert [len(part) for signal in ("cases", "vaccinations") for part in li.days(signal)] == [344, 87, 90, 23]


def as_resumed(findings):
    """What the journal gives back, checked against what it was given."""
    again = Findings.from_json(json.loads(json.dumps(findings.to_json())))
    pairs = [(findings.table_of(figure), again.table_of(figure)) for figure in findings.figures]
    for pair in (*pairs, *zip(findings.tables.values(), again.tables.values(), strict=True)):
        pd.testing.assert_frame_equal(*pair, check_dtype=False, check_exact=True)
    return again


@pytest.fixture
def hurried(real_data, monkeypatch):
    """Each paper's jobs as they are, but with a few training steps."""
    for module in (hong, benyahia, pandianchery, li):
        monkeypatch.setattr(module, "_plan", lambda *_, **__: Plan(Schedule("mse", 1e-3), 2, steps=20))
    train = ProductRun.train
    monkeypatch.setattr(ProductRun, "train", lambda model, *rest: train(briefly(model), *rest))


@pytest.mark.parametrize(
    ("paper", "experiment", "job"),
    [
        ("hong", 0, 0), ("hong", 1, 0), ("hong", 1, 1), ("hong", 2, 0), ("benyahia", 0, 5), ("benyahia", 0, 9),
        ("pandianchery", 0, 0), ("pandianchery", 0, 2), ("pandianchery", 1, 0), ("li", 0, 8), ("li", 1, 5),
    ],
)  # fmt: skip
def test_each_kind_of_job_gives_rows_that_the_recorded_results_have(hurried, paper, experiment, job):
    shares = []
    results = as_resumed(PAPERS[paper].experiments[experiment].jobs[job](Run(), progress=shares.append)).results()
    assert shares == sorted(shares)
    both = results.merge(recorded(PAPERS[paper]), on=KEYS, suffixes=("", "_recorded"))
    assert len(both) == len(results)
    assert_allclose(both["published"], both["published_recorded"])
    naive_rows = both[both["protocol"] == "naive"]
    assert {"last-value", "straight-line"} <= set(naive_rows["model"])
    assert_allclose(naive_rows["value"], naive_rows["value_recorded"], rtol=1e-9)


@pytest.mark.parametrize(("protocol", "leaks"), [(Protocol.LEAK_FREE, False), (Protocol.LEAKING, True)])
def test_only_the_leaking_stack_changes_with_the_last_test_day(hurried, monkeypatch, protocol, leaks):
    def first_forecast():
        [lines] = benyahia.stack("Tunisia", "cumulative", protocol, Run(), ignore_progress).figures.values()
        return lines["Tunisia, cases", f"{protocol}, stacking-dnn"].iloc[0]

    before, table = first_forecast(), benyahia.table
    monkeypatch.setattr(benyahia, "table", lambda *args: table(*args).mul([1] * 292 + [9], axis="index"))
    assert (first_forecast() != before) == leaks


def test_the_search_job_records_its_best_trial_and_resumes(hurried, monkeypatch, tmp_path):
    monkeypatch.setitem(benyahia.GRID, "units", (16,))
    first, again = (
        benyahia.search("Tunisia", Protocol.LEAKING, False, "dnn", Run(trials=trials, folder=tmp_path), ignore_progress)
        for trials in (2, 1)
    )
    pd.testing.assert_frame_equal(as_resumed(first).results(), again.results())
    trials, best = first.tables["search-tunisia-dnn-paper-leaking"], first.results().query("model == 'dnn'")
    assert best.set_index("metric")["value"]["r2"] == trials["r2"].max()


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_the_docs_give_the_verdicts_of_the_recorded_results(paper):
    results = recorded(paper)
    assert report(paper, results) in (APP_ROOT / "docs/papers.md").read_text(encoding="utf-8")
    for claim in (claim for claim in paper.claims if claim.experiment != "search"):
        assert len(judge(paper, claim, results)) == len(paper.protocols(claim))
        assert rows_of(claim, results)["metric"].nunique() == 1
        claim_chart(claim, results).to_dict()


@pytest.mark.parametrize("paper", PAPERS.values(), ids=PAPERS)
def test_every_verdict_can_go_either_way(paper):
    """Results are rewritten so that the paper's model is splendid, and then so that it is dreadful."""
    results = recorded(paper)
    favoured = {
        "hong": results["model"].str.startswith("fine-tuned") * 1 + results["model"].str.endswith("indrnn") * 1,
        "ma": results["model"] == "lstm-markov",
        "benyahia": results["model"] == "stacking-dnn",
        "pandianchery": results["model"].str.startswith("transferred") * 2 + (results["model"] == "hard-sigmoid-lstm"),
        "li": (results["model"] == "transformer-gcn") + 2 * (results["model"] == "transformer-region-gcn"),
    }[paper.name].astype(float)
    chosen = results["region"].map(ma.CHOSEN_WINDOWS).fillna(0) if paper.name == "ma" else hong.WINDOW
    favoured += results["experiment"].str.extract(r"window-(\d+)$")[0].astype(float) == chosen
    higher_is_better = results["metric"].isin(["r2", "correlation", "peak", "mape_cut"])

    def verdicts(sign):
        values = (1e3 + results["value"].abs() % 1) * 1e5 ** (sign * np.where(higher_is_better, favoured, -favoured))
        values = values.where(results["metric"] != "window", 3 if sign > 0 else 6)
        values = values.where(~results["model"].isin(["hard-sigmoid-lstm"]) | (results["experiment"] != "states"), 5e3)
        table = results[[*KEYS, "published"]].assign(value=values)
        return {each.verdict.holds for claim in paper.claims for each in judge(paper, claim, table)}

    assert (verdicts(1), verdicts(-1)) == ({True}, {False})


def test_seeds_give_a_mean_a_spread_and_a_verdict_each():
    def findings(error):
        found = Findings()
        found.record(("india", "India", "active", pandianchery.HEADLINE, Protocol.LEAKING), {"mae": error}, {"mae": 20})
        return found

    results, paper = over_seeds([findings(error) for error in (10, 18, 26)]), PAPERS["pandianchery"]
    assert results.iloc[0][["value", "published", "sd", "seed_2"]].tolist() == [18, 20, 8, 26]
    [judgement] = [each for claim in paper.claims for each in judge(paper, claim, results)]
    assert (judgement.verdict.holds, judgement.by_seed) == (True, (True, True, False))


def test_the_command_writes_results_claims_and_figures(real_data, tmp_path, capsys):
    assert main(["reproduce", "Ma", "--experiment", "correction", "--out", str(tmp_path / "new")]) == 0
    results = pd.read_csv(tmp_path / "new/results.csv")
    assert list(results.columns) == [*KEYS, "value", "published"]
    assert set(results["region"]) == {"US", "United Kingdom", "Brazil", "Russia"}
    us = results.query("experiment == 'one-step' and region == 'US' and metric == 'rmse'").set_index(
        ["model", "protocol"]
    )
    assert us["published"].dropna().to_dict() == {
        ("lstm", "paper-leaking"): 3_006_406,
        ("lstm-markov", "paper-leaking"): 1_249_420,
    }
    assert us["value"]["lstm-markov", "product"] < us["value"]["straight-line", "naive"]
    assert capsys.readouterr().out == (tmp_path / "new/claims.md").read_text(encoding="utf-8")
    figures = list((tmp_path / "new").glob("*.png"))
    assert len(figures) == 8
    assert all(path.read_bytes().startswith(b"\x89PNG") for path in figures)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("darwin", "Choose from: hong"),
        ("ma --search 5", "has no search"),
        ("benyahia --search 0", "number of trials"),
        ("benyahia --search many", "number of trials"),
        ("ma --experiment magic", "correction, windows"),
        ("ma --seeds 0", "--seeds"),
        ("ma", "jhu"),  # with nowhere to download it from
    ],
)
def test_a_bad_request_gets_one_clear_line(arguments, words, tmp_path, capsys):
    assert main(["reproduce", *arguments.split(), "--out", str(tmp_path)]) != 0
    [line] = capsys.readouterr().err.splitlines()
    assert words in line
