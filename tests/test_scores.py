import numpy as np
import pytest
from numpy.testing import assert_allclose

from benchmarks.replay import HubTask
from epivane.core.quantiles import LEVELS
from epivane.evaluation.scores import bias, covers, score_parts, weighted_interval_score


def test_weighted_interval_score_by_hand():
    quantiles, levels = np.array([70.0, 85, 100, 120, 150]), (0.1, 0.25, 0.5, 0.75, 0.9)
    assert_allclose(weighted_interval_score(quantiles, np.array([100.0, 160, 60]), levels), [6.7, 38.7, 28.7])


def test_the_three_parts_by_hand():
    quantiles, levels = np.tile([70.0, 85, 100, 120, 150], (3, 1)), (0.1, 0.25, 0.5, 0.75, 0.9)
    parts = score_parts(quantiles, np.array([100.0, 160, 60]), levels)
    assert_allclose(parts["dispersion"], 6.7)
    assert_allclose(parts["underprediction"], [0, 32, 0])
    assert_allclose(parts["overprediction"], [0, 0, 22])


def test_bias_by_hand():
    quantiles, levels = np.tile([70.0, 85, 100, 120, 150], (7, 1)), (0.1, 0.25, 0.5, 0.75, 0.9)
    truths = np.array([60.0, 85, 90, 100, 110, 150, 151])
    assert_allclose(bias(quantiles, truths, levels), [1, 0.5, 0.5, 0, -0.5, -0.8, -1])


def test_weighted_interval_score_against_scoringrules():
    scoringrules = pytest.importorskip("scoringrules")
    random = np.random.default_rng(0)
    quantiles, truth = np.sort(random.gamma(2, 50, (40, 23))), random.gamma(2, 50, 40)
    assert_allclose(
        weighted_interval_score(quantiles, truth),
        scoringrules.crps_quantile(truth, quantiles, np.array(LEVELS)),
    )


def test_the_bounds_count_as_inside():
    assert list(covers(np.arange(23.0), np.array([0.9, 1, 21, 21.1]), 95)) == [False, True, True, False]


@pytest.mark.parametrize(
    ("task", "scored", "on_logs", "on_counts"),
    [("flu-2023", 5610, 0.746, 0.741), ("euro-deaths-2021", 5635, 0.561, 0.603)],
)
def test_the_replay_gives_the_hub_ensembles_their_known_scores(hub_rounds, task, scored, on_logs, on_counts):
    rounds = HubTask(hub_rounds / task)
    scores = rounds.score(rounds.hub["ensemble"])
    assert_allclose([scores["scored"], scores["log WIS"], scores["count WIS"]], [scored, on_logs, on_counts], atol=5e-4)
