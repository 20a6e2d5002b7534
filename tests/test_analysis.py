from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from epivane.analysis import wording
from epivane.analysis.outlook import Units, outlook, summed_quantiles
from epivane.analysis.series import Snapshot, series_table
from epivane.analysis.verdict import Verdict, verdict
from epivane.core.quantiles import interval
from epivane.core.steps import Step
from epivane.evaluation.track_record import recent_rounds, score_rounds
from epivane.sources.opening import open_dataset
from tests.invented import frame, normal_forecast, panel, waves


def test_doubling_and_halving_times():
    rising = outlook(normal_forecast([150, 200, 300, 400], 10, 0.5), panel([80, 100])).iloc[0]
    assert rising["doubling_days"] == pytest.approx(14)
    assert rising["latest_change"] == 0.25
    assert rising["growth"] == pytest.approx(2**0.5 - 1)
    falling = outlook(normal_forecast([50], 10, 0), panel([100, np.nan])).iloc[0]  # two weeks from the report
    assert wording.pace(falling["growth"], falling["doubling_days"]) == ("Forecast halving time", "14 days")


def test_no_pace_is_given_for_tiny_or_flat_counts():
    for median, latest, words in (
        (3, 1, "Too few"),
        (100, 100, "Steady"),
        (0, 50, "To zero"),
        (0, 0, "Too few"),
    ):
        row = outlook(normal_forecast([median], 0, 0), panel([latest])).iloc[0]
        assert wording.pace(row["growth"], row["doubling_days"])[1] == words


def test_a_peak_on_the_way_is_noticed():
    for medians, step in (([120, 150, 110, 60], 2), ([90, 80, 70, 60], 0), ([120, 150, 170, 171], 0)):
        assert outlook(normal_forecast(medians, 10, 0.5), panel([100])).iloc[0]["peak_step"] == step


def test_the_chance_of_a_rise():
    chance = outlook(normal_forecast([110], 10, 0), panel([100])).iloc[0]["chance_of_rise"]
    assert chance == pytest.approx(NormalDist().cdf(1), abs=0.02)


def test_a_quiet_weekday_is_not_a_fall():
    week = [0, 0, 100, 100, 100, 100, 100]
    for days, total in ((3, 100), (9, 500)):
        row = outlook(normal_forecast((week * 2)[:days], 0, 0, step=Step.DAY), panel(week, Step.DAY)).iloc[0]
        assert (row["latest"], row["expected"], row["growth"]) == (total, total, 0)
    row = outlook(normal_forecast([0, 0, 150], 0, 0, step=Step.DAY), panel(week, Step.DAY)).iloc[0]
    assert row["growth"] == pytest.approx(0.5)


@pytest.mark.parametrize(("correlation", "deviation"), [(0, 20), (0.999, 40)])
def test_sums_are_as_wide_as_their_dependence_makes_them(correlation, deviation):
    lower, upper = interval(summed_quantiles(normal_forecast([100] * 4, 10, correlation))[0, -1], 95)
    assert_allclose([400 - lower, upper - 400], 1.96 * deviation, rtol=0.08)


def test_the_chance_of_passing_a_threshold_at_any_step_in_the_units_shown():
    forecast = normal_forecast([100, 100], 10, 0)
    assert Units().chance_of_passing(forecast, 100) == pytest.approx(0.75, abs=0.03)
    assert Units(factor=0.1).chance_of_passing(forecast, 10) == Units().chance_of_passing(forecast, 100)
    assert Units(opening=1000).chance_of_passing(forecast, 1200) == pytest.approx(0.5, abs=0.03)


def test_the_series_shows_repairs_before_the_origin_and_reports_after_it():
    dataset = open_dataset(frame([[100, 100, -40, 100, 100, 100, 9000, 100, 100, 0]]))
    then, now = (Snapshot.take(dataset, "cases", Step.WEEK, dataset.panel.dates[last]) for last in (4, -1))
    table = series_table(dataset, then, now, "R0")
    assert_array_equal(table["value"], [100, 100, np.nan, 100, 100, 100, 9000, 100, 100, np.nan])
    assert list(table["later"]) == [False] * 5 + [True] * 5
    assert table["oddity"][table["oddity"] != ""].to_dict() == {
        2: "Negative correction",
        6: "Backlog dump",
        9: "Unreported",
    }
    assert (table["reported"][2], table["total"][4]) == (-40, 360)


def test_a_late_report_is_not_shown_twice():
    dataset = open_dataset(frame([[*[100] * 21, 0, 200]], Step.DAY))
    then, now = (Snapshot.take(dataset, "cases", Step.DAY, dataset.panel.dates[last]) for last in (20, -1))
    assert_array_equal(series_table(dataset, then, now, "R0")["value"][-2:], [np.nan, 200])


def track_record(table, origin, model):
    situation = epivane.situation(table, as_of=origin)
    return [score_rounds(block, epivane.MODELS[model]) for block in recent_rounds(situation)]


def test_the_verdict_counts_only_what_could_be_checked_at_the_origin():
    table = frame(waves(2, 40))
    origin = table["date"][29]
    scores = track_record(table, origin, "straight-line")
    found = verdict(scores, "R0", 4)
    assert (found.rounds, found.forecasts) == (12, 1 + 2 + 3 + 4 * 9)
    table.loc[table["date"] > origin, "cases"] = 1
    pd.testing.assert_frame_equal(pd.concat(scores), pd.concat(track_record(table, origin, "straight-line")))
    assert verdict(track_record(table, origin, "baseline"), "R0", 4).relative_score == 1


def test_a_model_that_is_right_gets_a_perfect_verdict_and_a_short_history_none():
    table = frame([np.arange(100, 400, 10)])
    found = verdict(track_record(table, table["date"][29], "straight-line"), "R0", 4)
    assert (found.relative_score, found.covered) == (0, found.forecasts)
    assert verdict(track_record(table, table["date"][4], "straight-line"), "R0", 4) is None


def test_wording():
    assert [wording.number(value) for value in (0, 12345.0, 1234.56, 12.345, 0.012345)] == [
        "0", "12,345", "1,235", "12.3", "0.0123",
    ]  # fmt: skip
    assert [wording.chance(share) for share in (0, 0.5, 1)] == ["under 1%", "50%", "over 99%"]
    assert [wording.amount("1", noun) for noun in ("recoveries", "cases per 100,000", "% of visits for ILI")] == [
        "1 recovery", "1 case per 100,000", "1% of visits for ILI",
    ]  # fmt: skip
    assert "30% better" in wording.against_baseline(Verdict(12, 40, 38, 0.7))
    assert "50% worse" in wording.against_baseline(Verdict(12, 40, 38, 1.5))
    assert "Allow for more" in wording.coverage(Verdict(12, 40, 30, 1.0))
