from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from benchmarks.outbreaks import simulate
from epivane import Edit, Scenario
from epivane.analysis.renewal import extra_reports
from epivane.analysis.scenarios.what_if import RETRAINED
from epivane.core.errors import InputError
from epivane.core.steps import Step
from tests.invented import briefly, frame, waves

QUICK = briefly(epivane.MODELS["quantile-network"], 10)
TIMING = epivane.Timing(serial_interval=5, serial_deviation=3, delay=7)


def forecasts(situation, *scenarios, model=QUICK):
    """Without the backtest."""
    named = [each.changed(name=str(number)) for number, each in enumerate(scenarios)]
    study = epivane.WhatIf(situation, named[0], named[1:], model)
    jobs = [job for job in study.jobs() if "recent rounds" not in job.title]
    return study.result([part for job in jobs for part in job(lambda share: None)])


@pytest.mark.parametrize(("step", "horizon"), [(Step.WEEK, 4), (Step.DAY, 10)])
def test_no_change_is_exactly_the_forecast_and_the_smallest_is_next_to_it(step, horizon):
    table = frame(waves(3, 30 * step.per_week, 26 * step.per_week), step)
    options = {"step": step, "horizon": horizon}
    nothing = Scenario(transmission=0, reporting=0, transmission_from="2021-07-20", timing=TIMING)
    outcome = forecasts(epivane.situation(table, region="R1", **options), nothing, Scenario(transmission=1e-7))
    expected = epivane.forecast(table, regions=["R1"], model=QUICK, **options).quantiles
    for course in outcome.courses:
        assert_array_equal(course.assumed.forecast.quantiles, expected)
    assert_array_equal(outcome.course.assumed.added, 0)


@pytest.mark.parametrize(("reproduction", "change"), [(1.0, -0.3), (1.2, -0.2), (0.9, 0.25), (1.1, -1)])
def test_a_change_in_transmission_matches_a_simulation_with_that_change(reproduction, change):
    both = np.full((2, 140), reproduction)
    both[1, 70:] *= 1 + change
    usual, changed = simulate(both, size=1e7)
    carried = usual * (1 + extra_reports(usual, 70, change, TIMING))
    assert_allclose(carried[:69], usual[:69])
    weeks = [each[70:126].reshape(-1, 7).sum(axis=1) for each in (carried, changed, usual)]
    assert_allclose(weeks[0], weeks[1], rtol=0.04, atol=0.02 * weeks[2][0])


def test_cases_averted_on_a_flat_curve_match_the_simulation():
    situation = epivane.situation(frame(np.full((1, 30), 7e6)), horizon=6)
    outcome = forecasts(situation, Scenario(transmission=-30), model="last-value")
    simulated = simulate(np.full((1, 42), 0.7), size=1e6).reshape(-1, 7).sum(axis=1)
    assert_allclose(outcome.forecast.median[0], simulated, rtol=0.03)
    assert outcome.course.assumed.added[1] == pytest.approx(simulated.sum() - 42e6, rel=0.02)
    assert outcome.effect().startswith("You assume that transmission falls by 30% from 25 July 2021")
    assert "That averts" in outcome.effect()


def test_a_change_in_reporting_scales_the_days_that_it_covers():
    situation = epivane.situation(frame(np.full((1, 30), 700.0)))  # to Saturday 24 July
    outcome = forecasts(situation, Scenario(reporting=50, reporting_from="2021-08-05"), model="last-value")
    assert_array_equal(outcome.forecast.median[0], [700, 850, 1050, 1050])
    assert outcome.course.assumed.added[1] == pytest.approx(850, abs=2)


def test_more_transmission_never_lowers_a_quantile_and_the_horizon_does_not_move_the_first_weeks():
    situation = epivane.situation(frame(waves(3, 40)), region="R2", horizon=8)
    scenarios = [Scenario(transmission=percent) for percent in (-100, -40, -5, 0, 5, 100)]
    outcome = forecasts(situation, *scenarios)
    quantiles = np.concatenate([course.assumed.forecast.quantiles for course in outcome.courses])
    assert (np.diff(quantiles, axis=0) >= 0).all() and (np.diff(quantiles) >= 0).all()
    assert_array_equal(forecasts(replace(situation, horizon=3), scenarios[1]).forecast.quantiles[0], quantiles[1, :3])


def test_a_change_that_the_reports_already_hold_is_warned_of():
    situation = epivane.situation(frame(waves(1, 30)))
    outcome = forecasts(situation, Scenario(transmission=-30, transmission_from="2021-07-04"), model="baseline")
    assert "counted twice" in outcome.answer.warnings[0]


def test_an_edit_is_the_same_as_correcting_the_file():
    values = waves(3, 30)
    edits = [
        Edit(region="r0", first="2021-07-18", last="2021-07-18", action="multiply", value=2),
        Edit(region="R0", first="2021-03-06", last="2021-03-07"),
        Edit(region="R1", first="2021-01-02", last="2021-01-02", action="set", value=400),
    ]
    outcome = forecasts(epivane.situation(frame(values), region="R0"), Scenario(edits=edits))
    values[0, -1], values[0, 9:11], values[1, 0] = 2 * values[0, -1], np.nan, 400
    assert_array_equal(
        outcome.forecast.quantiles, epivane.forecast(frame(values), regions=["R0"], model=QUICK).quantiles
    )


def test_training_sees_only_the_chosen_regions_and_dates():
    values, seen = waves(4, 60), []

    class Watched(type(QUICK)):
        def learn_each(self, histories, seeds, progress):
            seen.extend(histories)
            return super().learn_each(histories, seeds, progress)

    scenario = Scenario(train_on=["R1", "r3"], train_from="2021-03-01", train_until="2021-12-31")
    outcome = forecasts(epivane.situation(frame(values), region="R0"), scenario, model=Watched(training_steps=3))
    assert seen[-1].regions == ("R1", "R3")
    assert_array_equal(seen[-1].target, values[[1, 3], 9:52])
    assert outcome.forecast.origin == outcome.standard.origin
    assert (outcome.forecast.quantiles != outcome.standard.quantiles).any()


def test_the_backtest_tells_a_better_model_from_a_worse_and_sees_nothing_later():
    values, tables = np.rint(1000 + np.outer([30, 50, 80], np.arange(60)) + waves(3, 60, size=3)), []
    for later in (values[:, 50:], 3 * values[:, 50:]):
        situation = epivane.situation(frame(np.hstack([values[:, :50], later])), as_of="2021-12-11", horizon=2)
        outcome = epivane.WhatIf(situation, Scenario(model="straight-line"), model="last-value").run()
        tables.append(outcome.backtest)
    pd.testing.assert_frame_equal(*tables)
    assert list(tables[0].loc[tables[0]["model"] == RETRAINED, "difference"]) == ["better", "better"]
    reverse = epivane.WhatIf(situation, Scenario(model="last-value"), model="straight-line").run()
    assert reverse.track_record[0].startswith("It backtests worse")


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"transmission": -101}, "transmission"),
        ({"transmission": float("nan")}, "finite"),
        ({"transmission": 10, "transmission_from": "2021-01-01"}, "within the 28 days"),
        ({"reporting": 10, "reporting_from": "2021-07-24"}, "must start after"),
        ({"train_on": ["Atlantis"]}, "Atlantis"),
        ({"model": "baseline", "width": 3}, "no setting width"),
        ({"colour": "red"}, "colour"),
        ({"edits": [{"region": "R0", "first": "2030-01-01", "last": "2030-01-02"}]}, "changes nothing"),
        ({"edits": [{"region": "R0", "first": "2021-01-01", "last": "2021-01-02", "action": "set"}]}, "Give a value"),
    ],
)
def test_a_scenario_that_cannot_be_run_says_why(values, words):
    with pytest.raises(InputError, match=words):
        epivane.WhatIf(epivane.situation(frame(waves(1, 30))), Scenario(**values)).jobs()


def test_the_python_that_a_page_shows_makes_the_same_study():
    edit = Edit(region="Ohio", first="2020-10-11", last="2020-10-17", action="set", value=3)
    scenario = Scenario(name='It\'s "x"', edits=[edit], train_on=["Ohio"], transmission=-5, timing=TIMING)
    study = epivane.WhatIf(epivane.situation("sample", region="Ohio", as_of="2020-11-14"), scenario)
    again = eval(f"epivane.{study!r}")
    assert again.scenario == scenario
    assert [job.key for job in again.jobs()] == [job.key for job in study.jobs()]
