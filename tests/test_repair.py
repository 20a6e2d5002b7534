import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import epivane
from epivane.core.errors import InputError
from epivane.core.steps import Step
from epivane.sources.aggregate import aggregate
from epivane.sources.dataset import new_counts
from epivane.sources.repair import Oddity, repair_counts
from tests.invented import frame, panel, waves

NAN = np.nan
STEADY = [100] * 21


def repair(values, step=Step.DAY):
    result = repair_counts(np.array([values], dtype=float), step)
    return result.values[0], result.flags[0]


def test_a_catch_up_report_is_shared_over_its_gap():
    values, flags = repair([*STEADY, 0, 0, 301, 100])
    assert_array_equal(values[-4:], [100, 100, 101, 100])
    assert list(flags[-4:]) == [Oddity.UNREPORTED, Oddity.UNREPORTED, Oddity.CATCH_UP, Oddity.NONE]


def test_a_short_gap_with_no_catch_up_is_estimated_and_the_next_report_kept():
    values, flags = repair([*STEADY, 0, 95])
    assert_array_equal(values[-2:], [100, 95])
    assert list(flags[-2:]) == [Oddity.UNREPORTED, Oddity.NONE]


def test_a_long_silence_is_unknown_and_not_zero():
    values, flags = repair([*STEADY, *[0] * 10])
    assert np.isnan(values[-10:]).all()
    assert (flags[-10:] == Oddity.UNREPORTED).all()


@pytest.mark.parametrize(
    ("counts", "step"),
    [
        ([*STEADY, 60, 30, 15, 8, 4, 2, 1, *[0] * 20], Step.DAY),
        ([1, 0, 2, 0, 0, 1, 3, 0] * 5, Step.DAY),
        ([300, 100, 100, 100, 100, 0, 0] * 6, Step.DAY),
        ([700, 0, 0, 0, 0, 0, 0] * 6, Step.DAY),
        ([round(10 * 1.4**day) for day in range(25)], Step.DAY),
        ([5, 20, 80, 200, 150, 90, 40, 25, 0, 0, 0], Step.WEEK),
        ([0, 0, 1, 0, 0, 80], Step.WEEK),
        ([50, 60, 55, 200, 1000], Step.WEEK),
    ],
    ids=["ends", "small", "weekends", "weekly reports", "explodes", "fades", "first outbreak", "fivefold surge"],
)
def test_real_epidemics_and_reporting_rhythms_are_left_alone(counts, step):
    values, flags = repair(counts, step)
    assert_array_equal(values, counts)
    assert not flags.any()


def test_a_holiday_after_a_routine_weekend_shares_only_with_the_next_report():
    values, _ = repair([*[300, 100, 100, 100, 100, 0, 0] * 4, 0, 400])
    assert_array_equal(values[-4:], [0, 0, 200, 200])


@pytest.mark.parametrize("days_after", [0, 2, 10])
def test_a_dump_is_not_growth(days_after):
    values, flags = repair([*STEADY, 5000, *[100] * days_after])
    assert (values == 100).all()
    assert flags[21] == Oddity.DUMP


def test_a_weekly_spike_is_a_dump_only_once_later_weeks_confirm_it():
    assert repair([100, 100, 100, 400], Step.WEEK)[1][3] == Oddity.NONE
    assert repair([100, 100, 100, 400, 100, 100], Step.WEEK)[1][3] == Oddity.DUMP


def test_a_trickle_is_not_a_collapse_until_it_has_lasted_eight_weeks():
    values, flags = repair([500, 480, *[3] * 9], Step.WEEK)
    assert_array_equal(values, [500, 480, *[NAN] * 8, 3])
    assert (flags[2:-1] == Oddity.INCOMPLETE).all()


def test_zeros_after_a_correction_are_still_unreported():
    assert np.isnan(repair([*STEADY, -5, *[0] * 70])[0][-70:]).all()


def test_a_table_of_working_days_is_not_given_weekends():
    table = pd.DataFrame({"date": pd.bdate_range("2021-01-04", periods=30), "cases": 100})
    assert (epivane.load(table).target == 500).all()


def test_a_negative_correction_is_replaced():
    values, flags = repair([*STEADY, -3000, 100])
    assert (values == 100).all()
    assert flags[21] == Oddity.CORRECTION


def test_a_blank_in_a_running_total_is_covered_by_the_next_total():
    totals = np.array([[50, 52, NAN, NAN, 58]])
    result = repair_counts(new_counts(totals), Step.DAY, totals)
    assert_array_equal(result.values, [[NAN, 2, 2, 2, 2]])
    assert result.flags[0, 0] == Oddity.NONE  # the opening balance


@pytest.mark.parametrize("seed", range(10))
def test_delayed_reports_keep_their_sum(seed):
    random = np.random.default_rng(seed)
    totals = waves(3, 90, length=200, seed=seed).cumsum(axis=1)
    totals[:, 2:-1][random.random((3, 87)) < 0.4] = NAN
    result = repair_counts(new_counts(totals), Step.DAY, totals)
    assert_array_equal(result.values[:, 1:].sum(axis=1), totals[:, -1] - totals[:, 0])


def test_a_repair_does_not_see_past_the_forecast_date():
    table = frame([[*STEADY, 0, 400, 100]], Step.DAY)
    gap = table["date"][21]
    assert epivane.load(table, step="day", as_of=gap).target[0, 21] == 100
    assert epivane.load(table, step="day").target[0, 21] == 200


def test_part_weeks_are_left_out_and_a_week_with_an_unknown_day_is_unknown():
    days = np.arange(1.0, 28)  # Thursday 31 December to Tuesday 26 January
    days[12] = NAN
    weeks = aggregate(panel(days, Step.DAY, pd.Timestamp("2020-12-31")), Step.WEEK)
    assert [date.day for date in weeks.dates] == [9, 16, 23]
    assert_array_equal(weeks.target, [[sum(range(4, 11)), NAN, sum(range(18, 25))]])


def test_a_level_is_read_on_the_last_day_and_months_are_whole():
    days = np.arange(1.0, 71)  # from 2 January
    assert_array_equal(aggregate(panel(days, Step.DAY), Step.MONTH).target, [[sum(range(31, 59))]])
    levels = panel(days, Step.DAY, levels=frozenset({"cases"}))
    assert_array_equal(aggregate(levels, Step.WEEK).target[0, :2], [8, 15])


def test_weeks_cannot_be_made_days():
    with pytest.raises(InputError, match="weekly, so it cannot be made daily"):
        epivane.load(frame([[1, 2, 3]]), step="day")
