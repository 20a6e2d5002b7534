import json
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from epivane.cli import main
from epivane.core.errors import InputError
from epivane.core.steps import Step
from epivane.evaluation.phases import phases
from epivane.evaluation.relative import relative_scores
from epivane.evaluation.scores import weighted_interval_score
from epivane.models.baselines import LastValue
from tests.invented import SATURDAY, briefly, frame, panel, waves

TABLE = frame(waves(4, 50))
WEEKS = TABLE["date"].unique()
NETWORK = briefly(epivane.MODELS["indrnn"])


@dataclass(frozen=True)
class Fragile(LastValue):
    """Its training breaks down after a date."""

    name = "fragile"
    after: str = "2000-01-01"

    def learn(self, history, progress):
        progress(0.5)
        if history.last_date > pd.Timestamp(self.after):
            raise ZeroDivisionError("it diverged")
        return {}


def scores_by_round(**models):
    length = len(next(iter(models.values())))
    return pd.DataFrame(models, pd.Index(range(length), name="origin"), dtype=float)


@pytest.mark.parametrize(
    ("options", "weeks"),
    [
        ({}, range(30, 46)),
        ({"horizon": 1, "count": 3}, range(46, 49)),
        ({"start": WEEKS[10] - pd.Timedelta(days=3), "end": WEEKS[13] + pd.Timedelta(days=3)}, range(10, 14)),
        ({"start": WEEKS[40]}, range(40, 46)),
        ({"start": WEEKS[47]}, range(47, 49)),
        ({"end": WEEKS[8]}, range(5, 9)),
        ({"end": WEEKS[3]}, [3]),
        ({"start": WEEKS[10], "every": 3, "count": 3}, (10, 13, 16)),
    ],
)
def test_rounds(options, weeks):
    assert list(epivane.rounds(TABLE, **options).origins) == [WEEKS[week] for week in weeks]


def test_daily_rounds_are_a_week_apart_and_their_repr_makes_them_again():
    rounds = epivane.rounds("sample", step="day", horizon=10, start="2020-11-03", count=3, regions="ohio")
    assert [str(origin.date()) for origin in rounds.origins] == ["2020-11-03", "2020-11-10", "2020-11-17"]
    assert rounds.overlap == 2
    assert eval(repr(rounds)).key == rounds.key


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"start": "2021-06-01", "end": "2021-05-01"}, "is after the last"),
        ({"start": "2030-01-01"}, "Choose dates from 2021-01-02 to 2021-12-04"),
        ({"refit_every": 0}, "refit_every must be"),
        ({"horizon": 9}, "from 1 to 8 weeks"),
        ({"models": ["lsmt"]}, "Unknown model"),
        ({"models": [NETWORK, epivane.MODELS["indrnn"]]}, "Two different models are called indrnn"),
        ({"models": {"baseline": "last-value"}}, "Two different models are called baseline"),
    ],
)
def test_bad_settings_are_named(options, words):
    with pytest.raises(InputError, match=words):
        epivane.backtest(TABLE, **options)


def test_a_straight_line_by_hand():
    result = epivane.backtest(frame([np.arange(100, 400, 10)]), ["straight-line", "last-value"], horizon=2, count=6)
    scores = result.scores.set_index("model")
    assert list(scores.index[:1]) == ["straight-line"]
    assert list(scores.loc["straight-line", ["wis", "mae", "r2", "coverage_50", "bias"]]) == [0, 0, 1, 1, 0]
    assert scores.loc["straight-line", "against_baseline"] == "better"
    # The last value is 10 too low at one step and 20 at two. The twelve outcomes run from 330 to 390.
    outcomes = np.array([np.arange(330, 390, 10), np.arange(340, 400, 10)])
    expected = [15, 250**0.5, 100 * np.mean([[10], [20]] / outcomes), 1 - 250 / outcomes.var(), 12]
    assert_allclose(list(scores.loc["last-value", ["mae", "rmse", "mape", "r2", "forecasts"]]), expected)
    assert scores.loc["last-value", "overprediction"] == 0
    for prefix in ("", "log_"):
        parts = [f"{prefix}{part}" for part in ("dispersion", "overprediction", "underprediction")]
        assert_allclose(scores[parts].sum(axis="columns"), scores[f"{prefix}wis"])
    assert_allclose(scores["relative_wis"], scores["wis"] / scores.loc["baseline", "wis"], atol=1e-9)


def test_each_fit_is_the_forecast_of_its_date_and_is_kept_until_the_next():
    result = epivane.backtest(TABLE, [NETWORK], start=WEEKS[30], count=4, refit_every=3)
    table = result.to_frame().query("model == 'indrnn'")
    for week, is_fresh in ((30, True), (31, False), (33, True)):
        fresh = epivane.forecast(TABLE, model=NETWORK, as_of=WEEKS[week]).quantiles.ravel()
        assert np.array_equal(table.loc[table["origin"] == WEEKS[week], "value"], fresh) == is_fresh
    assert result.costs["parameters"]["indrnn"] == (9 + 2) * 128 + 129 * 7 * 8


def test_nothing_after_an_origin_touches_its_forecast_in_any_region_or_donor():
    def forecasts(table):
        options = {"start": WEEKS[28], "end": WEEKS[30], "refit_every": 2, "donors": table}
        return epivane.backtest(table, [NETWORK, "last-value-markov"], **options).to_frame()

    changed = TABLE.assign(cases=TABLE["cases"].where(TABLE["date"] <= WEEKS[30], 2 * TABLE["cases"]))
    before, after = forecasts(TABLE), forecasts(changed)
    assert_array_equal(before["value"], after["value"])
    assert (before["observed"] != after["observed"]).any()


def test_a_failed_fit_shows_as_failed_and_the_rest_is_compared_on_shared_tasks():
    models = {"half": Fragile(after=str(WEEKS[30].date())), "never": Fragile(), "last-value": "last-value"}
    result = epivane.backtest(TABLE, models)
    scores = result.scores.set_index("model")
    assert list(scores.loc[["half", "never", "last-value"], "failed_rounds"]) == [8, 16, 0]
    assert list(scores.loc[["half", "never"], "forecasts"]) == [8 * 4 * 4, 0]
    assert scores.loc["never", "against_baseline"] == "failed"
    assert result.difference("half", "last-value")["ratio"] == 1
    assert set(result.failures["reason"]) == {"ZeroDivisionError: it diverged"}
    assert "failed in 16 of 16 rounds" in str(result.answer)


def test_a_fit_waits_for_enough_data():
    result = epivane.backtest(TABLE, [NETWORK], start=WEEKS[1], count=5)
    assert result.failures.groupby("model").size().to_dict() == {"baseline": 1, "indrnn": 2}
    assert set(result.failures["outcome"]) == {"too little data"}


def test_stopping_the_work_is_not_taken_for_a_failed_fit():
    def stop(share):
        if share > 0.3:
            raise KeyError("stop")

    with pytest.raises(KeyError, match="stop"):
        epivane.backtest(TABLE, [Fragile(after="2030-01-01")], progress=stop)


def test_relative_scores_with_missing_tasks_by_hand():
    scores = scores_by_round(baseline=[4, 8], early=[1, np.nan], both=[2, 2])
    # Ratios to the baseline, to early and to both: 1, 4, 3; 1/4, 1, 1/2; and 1/3, 2, 1.
    expected = np.cbrt([12, 1 / 8, 2 / 3]) / np.cbrt(12)
    table = relative_scores(scores, "baseline", 1)
    assert_allclose(table["ratio"], expected)
    assert list(table["difference"]) == ["reference", "too little to tell", "too little to tell"]


def test_an_exact_reference_gives_no_ratio():
    assert relative_scores(scores_by_round(baseline=[0] * 8, other=[1] * 8), "baseline", 1)["ratio"].isna().all()


def test_equal_models_are_seldom_told_apart_and_a_real_gain_mostly_is():
    random, rounds, horizon = np.random.default_rng(0), 24, 4

    def errors():
        """Neighbouring rounds share their shocks, as overlapping horizons do."""
        shocks = random.normal(size=rounds + horizon)
        return np.array([np.abs(shocks[first : first + horizon].cumsum()).sum() for first in range(rounds)])

    tables = [relative_scores(scores_by_round(a=errors(), b=errors()), "a", horizon).iloc[1] for _ in range(200)]
    assert np.mean([row["difference"] != "no clear difference" for row in tables]) < 0.1
    assert np.mean([0.4 * row["upper"] < 1 for row in tables]) > 0.7


def test_phases_of_a_wave():
    weeks = np.arange(40)
    found = phases(panel([np.rint(2000 * np.exp(-(((weeks - 20) / 7) ** 2))), [500] * 40]))
    assert list(found[0, [1, 12, 19, 20, 21, 28]]) == [
        "flat or few cases", "growing", "near a peak", "near a peak", "near a peak", "declining",
    ]  # fmt: skip
    assert set(found[1]) == {"flat or few cases"}


def test_the_baseline_runs_low_while_growing_and_high_while_declining():
    result = epivane.backtest(TABLE, [], count=30)
    bias = result.by_phase.set_index("phase")["bias"]
    assert bias["growing"] < -0.3 and bias["declining"] > 0.3
    assert result.by_phase["forecasts"].sum() == 30 * 4 * 4
    calibration = result.calibration.set_index("interval")["coverage"]
    assert calibration.is_monotonic_increasing
    assert calibration[0.95] == result.scores["coverage_95"][0]


def test_chosen_regions_are_scored_and_the_others_are_still_at_hand():
    result = epivane.backtest(TABLE, ["straight-line"], regions="r2")
    assert set(result.to_frame()["region"]) == {"R2"}
    by_region = result.by_region.set_index(["region", "model"])["ratio"]
    assert by_region["R2", "straight-line"] == pytest.approx(result.difference("straight-line", "baseline")["ratio"])
    assert "Across all 4 regions" in str(result.answer)


def test_the_answer_says_what_could_not_be_scored():
    table = TABLE.assign(cases=TABLE["cases"].mask((TABLE["region"] == "R1") & (TABLE["date"] > WEEKS[10])))
    answer = epivane.backtest(table, ["straight-line"], regions=["R0", "R1"]).answer
    assert "R1" not in answer.headline
    assert "Nothing could be scored in R1, because counts are missing." in answer.warnings
    assert any(warning.startswith("Only 64 of 128 forecasts") for warning in answer.warnings)


def test_ranges_that_fail_only_in_a_surge_draw_a_warning():
    answer = epivane.backtest("sample", ["last-value"], start="2020-03-07", count=60, horizon=1).answer
    assert any(warning.startswith("When counts were growing") and "too low" in warning for warning in answer.warnings)


def test_a_total_is_scored_only_when_it_is_chosen(real_data):
    assert "US" not in set(epivane.backtest("flu", [], count=1).tasks["region"])
    assert set(epivane.backtest("flu", [], count=1, regions="US").tasks["region"]) == {"US"}


@pytest.mark.parametrize("step", [Step.DAY, Step.MONTH])
def test_other_steps(step):
    first = SATURDAY if step is Step.DAY else pd.Timestamp("2010-01-31")
    table = frame(waves(2, 120, length=60), step, first)
    result = epivane.backtest(table, [NETWORK], step=step, count=8)
    merged = result.tasks.merge(table)
    assert len(merged) == 2 * 2 * 8 * 4
    assert_array_equal(merged["observed"], merged["cases"])
    assert result.failures.empty and len(result.by_phase)


def test_a_window_sweep_reaches_into_wrappers():
    tuned = briefly(epivane.MODELS["fine-tuned-indrnn"])
    rounds = epivane.rounds(TABLE, count=2)
    swept = epivane.WindowSweep(rounds, tuned, [6, 2]).run().by_window
    direct = epivane.Comparison(rounds, {"two": replace(tuned, base=replace(tuned.base, window=2))}).run()
    assert list(swept["window"]) == [2, 6]
    assert swept["ratio"][0] == pytest.approx(direct.difference("two", "baseline")["ratio"])
    assert swept["ratio"][0] != swept["ratio"][1]
    with pytest.raises(InputError, match="has no window"):
        epivane.WindowSweep(rounds, "quantile-network").run()


def test_the_command_writes_pythons_numbers_and_its_files_agree(tmp_path, capsys):
    line = "backtest sample --model straight-line --model indrnn --region Ohio --from 2020-10-01 --to 2020-11-01"
    assert main([*line.split(), "--out", str(tmp_path / "out")]) == 0
    printed = capsys.readouterr()
    result = epivane.backtest(
        "sample", ["straight-line", "indrnn"], regions="Ohio", start="2020-10-01", end="2020-11-01"
    )
    assert printed.out.startswith(result.answer.headline)
    assert "indrnn, 2020-10-03 to 2020-10-31: log WIS" in printed.err
    scores, forecasts = (pd.read_csv(tmp_path / "out" / name) for name in ("scores.csv", "forecasts.csv"))
    pd.testing.assert_frame_equal(
        scores.drop(columns="seconds"), result.scores.drop(columns="seconds"), check_dtype=False
    )
    assert list(forecasts) == ["region", "origin", "date", "step", "level", "value", "model", "observed"]
    for model, rows in forecasts.groupby("model"):
        wis = weighted_interval_score(rows["value"].to_numpy().reshape(-1, 23), rows["observed"].to_numpy()[::23])
        assert wis.mean() == pytest.approx(scores.set_index("model")["wis"][model])
    assert "before revisions" in json.loads((tmp_path / "out" / "provenance.json").read_text())["data_version"]


def test_the_command_keeps_its_input_and_fails_when_a_model_never_forecasts(tmp_path, capsys):
    source = tmp_path / "scores.csv"
    TABLE.to_csv(source, index=False)
    assert main(["backtest", str(source), "--out", str(tmp_path)]) == 1
    assert "is the input" in capsys.readouterr().err
    assert main(["backtest", str(source), "--model", "gru", "--to", "2021-01-16", "--out", str(tmp_path / "out")]) == 1
    assert "No forecast could be scored for gru" in capsys.readouterr().err
    assert "needs 4 weeks" in (tmp_path / "out" / "failures.csv").read_text()
