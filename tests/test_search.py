from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from epivane.evaluation.search import GRID, Search, folds, importances
from epivane.models.architectures import Dense
from epivane.models.regression import Examples, Plan
from lightning_modules.schedule import Schedule

SMALL = {"window": (2, 4), "layers": (1,), "units": (16, 32), "optimizer": ("adam", "rmsprop"), "dropout": (0.1,)}


def four_days_ago(window):
    days = np.random.default_rng(0).normal(0, 1, (240, 6, 1))
    return Examples(days[:, -window:], days[:, -4, 0])


SEARCH = Search(Dense(()), four_days_ago, Plan(Schedule("mse", 0.03), 16, steps=30), grid=SMALL)


class Stop(Exception):
    pass


def stop_at(limit):
    def progress(share):
        if share > limit:
            raise Stop

    return progress


def test_the_grid_is_the_papers():
    assert np.prod([len(values) for values in GRID.values()]) == 5 * 4 * 6 * 3 * 5


def test_folds_train_only_on_the_past_unless_shuffled():
    assert [(train.tolist(), test.tolist()) for train, test in folds(6)] == [(list(range(n)), [n]) for n in range(1, 6)]
    shuffled = list(folds(50, shuffle_seed=0))
    assert sorted(np.concatenate([test for _, test in shuffled])) == list(range(50))
    assert all(len(train) == 40 and train.max() > test.min() for train, test in shuffled)


def test_the_whole_grid_is_tried_once_across_an_interruption_and_finds_the_lag(tmp_path):
    with pytest.raises(Stop):
        SEARCH.run(None, tmp_path / "trials", stop_at(0.45))
    shares = []
    trials = SEARCH.run(None, tmp_path / "trials", shares.append)
    assert shares[0] == 3 / 8
    assert len(trials) == len(trials.drop_duplicates(list(SMALL))) == 8
    assert trials["window"].tolist() == [4] * 4 + [2] * 4
    assert trials["r2"].iloc[0] > 0.9


def test_a_budget_is_spent_on_new_settings_and_finds_that_the_window_matters():
    grid = SMALL | {"window": (1, 2, 3, 4), "dropout": (0.0, 0.01)}
    trials = replace(SEARCH, grid=grid).run(20)
    assert len(trials.drop_duplicates(list(grid))) == 20
    shares = importances(trials, grid)
    assert next(iter(shares)) == "window"
    assert sum(shares.values()) == pytest.approx(1)


def test_a_budget_prunes_and_resumes_to_the_same_result(tmp_path):
    with pytest.raises(Stop):
        SEARCH.run(9, tmp_path / "trials", stop_at(0.6))
    resumed = SEARCH.run(9, tmp_path / "trials")
    pd.testing.assert_frame_equal(resumed, SEARCH.run(9))
    assert len(resumed) == 9
    assert (resumed.query("outcome == 'pruned'")["folds"] < 5).any()


def test_a_trial_that_diverges_is_recorded_as_such():
    wild = replace(SEARCH, plan=Plan(Schedule("mse", 1e6), 16, steps=30), grid=SMALL | {"optimizer": ("sgd",)})
    assert wild.run(2)["outcome"].tolist() == ["diverged"] * 2
