"""The default model recovers truths that are known."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from benchmarks.replay import HubTask
from epivane.analysis.outlook import summed_quantiles
from epivane.core.quantiles import interval, normal_scores
from epivane.core.steps import Step
from epivane.evaluation.scores import covers, log_score
from epivane.models import network
from epivane.models.calibration import step_correlation, stretches
from epivane.models.catalog import DEFAULT_MODEL
from epivane.models.curves import Curves
from epivane.models.features import INPUTS, features
from epivane.models.restaging import restaged, stretch_between
from lightning_modules.losses import pinball_loss
from tests.invented import briefly, panel, waves

MODEL = epivane.MODELS[DEFAULT_MODEL]


def forecast(history, horizon=4, model=MODEL):
    return model.fit(history, horizon).predict(history)


def test_pinball_loss_and_its_gradient_by_hand():
    quantiles = torch.tensor([[[[1.0, 0.0], [4.0, 0.0]]]], requires_grad=True)  # two levels, two steps
    targets, weights = torch.tensor([[[3.0, 9.0]]]), torch.tensor([[[1.0, 0.0]]])
    loss = pinball_loss(quantiles, targets, weights, torch.tensor([0.1, 0.75]))
    loss.backward()
    assert loss.item() == pytest.approx((0.1 * 2 + 0.25 * 1) / 4)
    assert_allclose(quantiles.grad[0, 0], [[-0.1 / 4, 0], [0.25 / 4, 0]])


def test_features_never_look_ahead():
    random = np.random.default_rng(0)
    logs, lead = np.log1p(waves(4, 40)), np.log1p(waves(4, 40, seed=1))
    logs[random.random(logs.shape) < 0.2] = np.nan
    days = 7.0 * np.arange(40)
    assert_array_equal(features(logs[:, :25], lead[:, :25], days[:25]), features(logs, lead, days)[:, :25])


def test_it_learns_a_wave_far_better_than_the_baseline():
    values = waves(20, 84)
    ours, naive = (forecast(panel(values[:, :80]), model=model) for model in (MODEL, epivane.MODELS["baseline"]))
    assert log_score(ours.quantiles, values[:, 80:]).mean() < 0.3 * log_score(naive.quantiles, values[:, 80:]).mean()


def test_intervals_hold_for_weeks_and_for_four_week_sums():
    random = np.random.default_rng(0)
    values = random.poisson(np.exp(7 + random.normal(0, 0.15, (600, 44)).cumsum(axis=1))).astype(float)
    result, truth = forecast(panel(values[:, :40])), values[:, 40:]
    for quantiles, observed in (
        (result.quantiles, truth),
        (summed_quantiles(result)[:, -1], truth.sum(axis=1)),
    ):
        assert covers(quantiles, observed, 50).mean() == pytest.approx(0.5, abs=0.06)
        assert covers(quantiles, observed, 95).mean() == pytest.approx(0.95, abs=0.03)


@pytest.mark.parametrize("growth", [0.75, 1.3])
def test_one_short_series_is_continued_in_its_direction(growth):
    values = np.rint(1000 * growth ** np.arange(-5.0, 1))
    result = forecast(panel(values), 1)
    assert result.median[0, 0] == pytest.approx(1000 * growth, rel=0.12)


def test_a_leading_signal_is_found_and_used():
    random = np.random.default_rng(0)
    cases = np.exp(8 + random.normal(0, 0.2, (40, 63)).cumsum(axis=1)).round()
    deaths = random.poisson(0.1 * cases[:, :-2]).astype(float)  # two weeks behind
    alone = panel(deaths[:, :-1])
    led = replace(alone, values={**alone.values, "noise": waves(40, 60), "tests": cases[:, 2:-1]})
    with_lead, without = (log_score(forecast(each, 1).quantiles, deaths[:, -1:]).mean() for each in (led, alone))
    assert with_lead < 0.6 * without


def test_donors_teach_a_pattern_that_a_short_history_cannot():
    values = waves(10, 14, length=8)
    alone = panel(values[:, :10])
    helped = replace(
        alone, donors=panel(waves(30, 100, length=8, seed=1), first=alone.dates[0] - np.timedelta64(700, "D"))
    )
    with_donors, without = (log_score(forecast(each).quantiles, values[:, 10:]).mean() for each in (helped, alone))
    assert with_donors < 0.7 * without


def test_donors_are_redrawn_with_the_borrowers_swing_and_size():
    wave = np.sin(np.arange(400) / 6) + np.zeros((20, 1))
    own, donors = Curves(np.log1p(np.rint(np.exp(8 + 2 * wave)))), Curves(6 + wave)
    assert stretch_between(donors, own) == pytest.approx(2, rel=0.03)
    lent = restaged(donors, own, np.random.default_rng(0)).logs
    assert lent.mean() == pytest.approx(8, abs=0.2)
    assert lent.std() == pytest.approx(own.logs.std(), rel=0.08)
    assert stretch_between(donors, Curves(own.logs[:, :4])) == 1  # too short to show a swing


def test_a_leading_signal_foretells_what_is_worked_out_by_hand():
    cases = np.concatenate([np.full(29, 1e7), [2e7]])[None]
    deaths = np.full((1, 30), 1e5)
    found = np.arctanh(features(np.log1p(deaths), np.log1p(cases), None)[0, -1] / 2.5) * 2.5
    # A tenth of this week's cases are due now. Next week 27% are, and a tenth of next week's, √2 times as many.
    assert found[38] / 4 == pytest.approx(np.log((0.1 * 2 * 2**0.5 + 0.27 * 2 + 0.63) / 1.1), abs=1e-3)
    assert len(found) == len(INPUTS)


def test_an_outbreak_that_has_just_taken_off_is_not_expected_to_fall(real_data):
    result = epivane.forecast("jhu", as_of="2020-03-14", regions=["France", "US", "Spain"])
    latest = epivane.load("jhu", as_of="2020-03-14", regions=result.regions).target[:, [-1]]
    assert (result.median[:, :3] > 1.2 * latest).all()


def test_daily_forecasts_keep_the_weekday_rhythm():
    rhythm = np.array([2.0, 1.5, 1.5, 1.0, 1.0, 0, 0])
    values = np.random.default_rng(0).poisson(1000 * np.tile(rhythm, 12)[:-3], (5, 81))
    result = forecast(panel(values, Step.DAY), 14)
    assert_allclose(result.median[0], 1000 * np.tile(np.roll(rhythm, 3), 2), rtol=0.1)


# With no case at all, only the simulations teach it, and some of those start from nothing.
@pytest.mark.parametrize(("first", "others", "percent"), [(2, 0, 95), (0, 5, 80), (0, 0, 50)])
def test_a_year_of_zeros_is_expected_to_go_on(first, others, percent):
    values = np.concatenate([np.zeros((1, 52)), waves(others, 52)])
    values[0, 3] = first
    lower, upper = interval(forecast(panel(values)).quantiles[0], percent)
    assert lower.max() == upper.max() == 0


@pytest.mark.parametrize("weekday", range(7))
def test_a_weekly_reporter_who_changes_day_does_not_explode(weekday):
    reports = np.zeros((1, 84))
    reports[0, 2:70:7], reports[0, 70 + weekday :: 7] = 70_000, 70_000
    assert forecast(panel(reports, Step.DAY), 14).quantiles.max() < 500_000


def test_no_forecast_passes_the_population():
    history = panel([[10, 40, 200, 900, 4000]], ceilings=np.array([50_000.0]))
    assert forecast(history, 8).quantiles.max() == 50_000


def test_a_silent_region_gets_wider_intervals():
    values = np.tile(waves(1, 40), (2, 1))
    values[1, -2:] = np.nan
    lower, upper = interval(forecast(panel(values)).quantiles[:, 0], 95)
    assert upper[1] / lower[1] > upper[0] / lower[0]


def test_a_rate_is_forecast_alike_in_any_unit():
    rates = waves(5, 40) / 777
    assert_allclose(forecast(panel(rates)).quantiles, forecast(panel(rates / 1024)).quantiles * 1024, rtol=1e-3)


def test_the_seed_matters_and_torch_is_left_as_it_was():
    history = panel(waves(3, 30))
    state, threads = torch.get_rng_state(), torch.get_num_threads()
    assert (forecast(history).quantiles != forecast(history, model=replace(MODEL, seed=1)).quantiles).any()
    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_calibration_recovers_a_known_spread_and_correlation():
    errors = np.random.default_rng(0).multivariate_normal([0, 0], [[4, 1.2], [1.2, 4]], 20_000)
    levels = (0.05, 0.25, 0.5, 0.75, 0.95)
    factors = stretches(np.broadcast_to(normal_scores(levels), (20_000, 2, 5)), errors, levels)
    assert_allclose(factors, [[2, 2, 1, 2, 2]] * 2, rtol=0.03)
    assert step_correlation(errors)[0, 1] == pytest.approx(0.3, abs=0.02)


@pytest.mark.parametrize("task", ["flu-2023", "flu-2024", "euro-cases-2021", "euro-deaths-2021"])
def test_it_beats_the_hub_ensemble_on_real_rounds(hub_rounds, real_data, task):
    rounds = HubTask(hub_rounds / task)
    scores = rounds.score(*rounds.replay(DEFAULT_MODEL, every=3))
    assert scores["log ÷ hub"] < 1
    assert 0.9 <= scores["95% held"] <= 0.98


def test_a_fits_module_is_built_once_and_goes_with_the_fit():
    history, model = panel(waves(2, 20)), briefly(epivane.MODELS["indrnn"], 5)
    first, second = (replace(model, seed=seed).fit(history, 4) for seed in (0, 1))
    before = set(network._RESTORED)
    forecasts = [fitted.predict(history).quantiles for fitted in (first, second, first)]
    assert (forecasts[0] == forecasts[2]).all() and (forecasts[0] != forecasts[1]).any()
    assert len(set(network._RESTORED) - before) == 2
    del first, second
    assert set(network._RESTORED) <= before
