import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from benchmarks.replay import HubTask
from epivane.core.quantiles import LEVELS, interval
from tests.invented import panel


def forecast(name, values, horizon):
    history = panel(values)
    return epivane.MODELS[name].fit(history, horizon).predict(history)


def test_the_medians_follow_their_rules():
    values = [50, 80, 70, 100, 70]
    assert_array_equal(forecast("baseline", values, 3).median, [[70, 70, 70]])
    assert_array_equal(forecast("last-value", values, 3).median, [[70, 70, 70]])
    assert_array_equal(forecast("straight-line", values, 3).median, [[40, 10, 0]])


def test_the_baseline_adds_up_past_changes_of_either_sign():
    quantiles = forecast("baseline", [100, 110] * 30, 2).quantiles[0]
    assert_array_equal(np.transpose(interval(quantiles, 80)), [[100, 120], [90, 130]])
    assert quantiles[1, LEVELS.index(0.35)] == 110  # half of all two-step walks end where they began


def test_steps_are_counted_from_the_last_report():
    assert_array_equal(forecast("straight-line", [10, 20, 30, np.nan], 2).median, [[50, 60]])


@pytest.mark.parametrize("task", ["flu-2023", "flu-2024", "euro-cases-2021", "euro-deaths-2021"])
def test_the_baseline_scores_as_the_hubs_own_does(hub_rounds, real_data, task):
    rounds = HubTask(hub_rounds / task)
    hub, (ours, _) = rounds.hub, rounds.replay("baseline", every=3)
    scores = rounds.score(ours)
    assert_allclose([scores["log WIS"], scores["count WIS"]], 1, atol=0.06)
    shared = ours.index.intersection(hub["baseline"].index)
    assert (ours.loc[shared, 0.5] == hub["baseline"].loc[shared, 0.5]).mean() > 0.9
