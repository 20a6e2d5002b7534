"""The oddities of users' own tables, undoing repairs, and versions of the data."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import epivane
from epivane.analysis.quality import quality, recent_oddities
from epivane.core.steps import Step
from epivane.project.uploads import Upload
from epivane.sources.dataset import Unrepaired
from tests.invented import frame, waves

MONDAY = pd.Timestamp("2021-01-04")


def steady(periods, size=700, seed=0):
    return np.random.default_rng(seed).poisson(size, (1, periods)).astype(float)


def report(values, step=Step.WEEK):
    return quality(epivane.read(frame(values, step, MONDAY)), "cases", "R0")


def test_a_clean_curve_has_nothing_to_report():
    for seed in range(20):
        for found in (report(steady(140, 30, seed), Step.DAY), report(waves(1, 40 + seed, seed=seed))):
            assert found.oddities.empty and found.patterns.empty


def test_habits_of_reporting_are_named():
    values = steady(140)
    weekends = values * np.tile([1, 1, 1, 1, 1, 1, 0.3], 20) * np.tile([1.7, 1, 1, 1, 1, 1, 1], 20)
    assert "Mondays have 25% of a week's, and Sundays 4%" in report(np.rint(weekends), Step.DAY).answer.details[0]

    weekly = values.copy()
    weekly[0, 70:] = (values[0, 70:].reshape(-1, 7).sum(axis=1)[:, None] * np.eye(7)[6]).ravel()
    [pattern] = report(weekly, Step.DAY).patterns.to_dict("records")
    assert (pattern["kind"], pattern["first"]) == ("Weekly reports", MONDAY + pd.Timedelta(days=70))

    values[0, -10:] = 0
    found = report(values, Step.DAY)
    assert list(found.patterns["kind"]) == ["Trailing zeros"] and found.curve["used"][-10:].isna().all()


@pytest.mark.parametrize("step", list(Step))
@pytest.mark.parametrize("shares", [[0.4], [0.5, 0.2], [0], [0, 0], [9], [-1]], ids=str)
def test_an_artefact_at_the_end_gives_no_collapse_or_explosion(step, shares):
    values = steady(30 * step.per_week)
    values[0, -len(shares) * step.per_week :] *= np.repeat(shares, step.per_week)
    if shares == [9] and step is Step.DAY:
        values[0, -7:-1] /= 9
    level = 700 * step.per_week
    median = epivane.forecast(frame(np.rint(values), step, pd.Timestamp("2021-01-03")), model="straight-line").median
    assert ((median > 0.6 * level) & (median < 1.6 * level)).all()


def test_one_region_among_steady_ones_must_fall_further_to_be_doubted():
    values = np.full((8, 20), 1000.0)
    values[:2, -1] = [500, 300]
    assert_array_equal(epivane.load(frame(values)).target[:3, -1], [500, np.nan, 1000])
    values[:, -1] = 500
    assert np.isnan(epivane.load(frame(values)).target[:, -1]).all()


def test_a_fall_that_is_under_way_or_usual_is_believed():
    falling = np.rint([[2000.0] * 20 + list(2000 * np.cumprod([0.9, 0.75, 0.62, 0.55, 0.45]))])
    ragged = np.tile([[900.0, 1000, 950, 400]], 8)
    assert report(falling).oddities.empty and report(ragged).oddities.empty


@pytest.mark.parametrize(
    ("file", "region", "as_of"),
    [
        ("confirmed", "France", "2021-05-22"),  # a correction of -348,840
        ("deaths", "China", "2023-01-21"),  # a dump of 59,961
        ("recovered", "Italy", "2021-08-14"),  # totals drop to 0
        ("confirmed", "Turkey", "2020-12-12"),  # a dump of 823,225
    ],
)
def test_real_artefacts_in_a_users_copy_of_a_file(mirror, file, region, as_of):
    own = epivane.read(next(mirror.glob(f"CSSE*/*/*/*/time_series_covid19_{file}_global.csv")))
    before = np.nanmedian(
        epivane.load(own, regions=region, as_of=pd.Timestamp(as_of) - pd.Timedelta(weeks=1)).target[0, -3:]
    )
    median = epivane.forecast(own, regions=region, as_of=as_of, horizon=1).median[0, 0]
    assert before / 3 < median < 3 * before


def test_what_a_table_declares_is_listed_and_incomplete_rows_are_not_used():
    table = frame(steady(20)).astype({"cases": "object"}).assign(in_reporting_delay_period=[False] * 19 + [True])
    table.loc[3, "cases"], table["region"] = "<10", "R0"
    found = quality(epivane.read(table), "cases", "R0")
    assert found.oddities[["kind", "treatment"]].iloc[-1].tolist() == ["Marked incomplete", "left unknown"]
    assert "Suppressed count" in set(found.oddities["kind"]) and found.curve["reported"].notna().all()


def test_a_repair_is_undone_alone_and_a_gap_goes_back_with_its_catch_up():
    values = np.full((2, 30), 100.0)
    values[:, 10], values[:, 20:22] = 900, [0, 200]
    dataset = epivane.read(frame(values))
    dates = dataset.panel.dates.date

    def used(*undone):
        return epivane.load(replace(dataset, unrepaired=undone)).target[:, [10, 20, 21]]

    assert_array_equal(used(), [[np.nan, 100, 100]] * 2)
    assert_array_equal(used(Unrepaired("cases", "R0", dates[10])), [[900, 100, 100], [np.nan, 100, 100]])
    assert_array_equal(used(Unrepaired("cases", "R1", dates[20])), [[np.nan, 100, 100], [np.nan, 0, 200]])
    assert_array_equal(epivane.load(epivane.read(frame(values), repairs="none")).target, values)


def versions(final, share=0.8):
    """Each week's first report is short, and the next version completes it."""
    tables = []
    for weeks in range(8, final.shape[1] + 1):
        known = final[:, :weeks].copy()
        known[:, -1] = np.rint(share * known[:, -1])
        table = frame(known)
        tables.append(table.assign(as_of=table["date"].max() + pd.Timedelta(days=4)))
    return pd.concat(tables).rename(columns={"region": "location", "cases": "observation"})


@pytest.mark.parametrize("keep", [lambda dataset: dataset, lambda dataset: Upload.of(dataset, "x").dataset])
def test_backtests_use_what_was_known_and_are_scored_on_the_latest(keep):
    final = 10 * waves(2, 30)
    dataset = keep(epivane.read(versions(final).sample(frac=1, random_state=0)))
    result = epivane.backtest(dataset, "last-value", horizon=1, count=10)
    rows = result.task_scores.query("model == 'last-value' and region == 'R1'")
    assert_array_equal(rows["median"], 0.8 * final[1, -11:-1])
    assert_array_equal(rows["observed"], [*final[1, -10:-1], 0.8 * final[1, -1]])
    assert "first version" in result.provenance["data_version"]


def test_no_later_version_touches_an_earlier_forecast():
    table = versions(10 * waves(2, 30))
    changed = table.assign(observation=table["observation"].where(table["as_of"] < "2021-05-21", 3))
    assert_array_equal(*(epivane.load(each, as_of="2021-05-15").target for each in (table, changed)))


def test_a_briefs_oddities_are_those_of_the_version_that_was_forecast_from():
    table = versions(np.full((1, 20), 500.0), share=1)
    origin = table["date"].unique()[15]
    is_first_report = (table["date"] == origin) & (table["as_of"] < origin + pd.Timedelta(weeks=1))
    dataset = epivane.read(table.assign(observation=table["observation"].mask(is_first_report, 100)))
    [first], later = (
        recent_oddities(dataset, "observation", Step.WEEK, date, ["R0"])
        for date in (origin, origin + pd.Timedelta(weeks=1))
    )
    assert "unfinished last period" in first
    assert later == []


def test_a_loaded_panel_does_not_bring_later_repairs_to_an_earlier_origin():
    values = np.full((3, 20), 100.0)
    values[:2, 14:16] = 0, 240  # the second report covers both weeks, but is not known in the first
    table = frame(values)
    origin = table["date"].unique()[14]
    loaded = epivane.load(table, donors=table)
    assert loaded.target[0, 14] == loaded.donors.target[0, 14] == 120
    for source in (loaded, loaded.select(["R1"]), loaded.until(origin), pickle.loads(pickle.dumps(loaded))):
        past = epivane.load(source, as_of=origin)
        assert np.isnan([past.target[0, -1], past.donors.target[0, -1]]).all()
    assert np.isnan(epivane.rounds(loaded).past(origin).target[0, -1])
    cut = loaded.until(origin)
    assert np.isnan([cut.target[0, -1], cut.donors.target[0, -1]]).all()
    assert loaded.as_given.until(origin).target[0, -1] == 120
    edited = replace(loaded, values={"cases": 2 * loaded.target})
    assert epivane.load(edited, as_of=origin).target[0, -1] == 240
