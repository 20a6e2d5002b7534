"""The steps on simulations alone, which all the fits of one model share."""

from dataclasses import replace

import numpy as np
import pytest
from cachetools import LRUCache
from numpy.testing import assert_array_equal

import epivane
from epivane.core.steps import Step
from epivane.models import loading, rehearsals, training
from epivane.models.settings import with_settings
from tests.invented import briefly, panel, waves

SMALL = briefly(epivane.MODELS["lstm-markov"].base, 30)
FIRST, SECOND = panel(waves(3, 40)), panel(waves(2, 120, seed=1))


@pytest.fixture(autouse=True)
def kept(monkeypatch):
    monkeypatch.setattr(rehearsals, "_KEPT", empty := LRUCache(rehearsals._KEPT.maxsize, rehearsals._KEPT.getsizeof))
    return empty


@pytest.fixture
def steps(monkeypatch):
    """Of each training."""
    counts, train = [], training.train
    monkeypatch.setattr(training, "train", lambda *given: counts.append(len(given[5])) or train(*given))
    return counts


def forecast(model, history):
    return model.fit(history, 4).predict(history).quantiles


@pytest.mark.parametrize("name", ["quantile-network", "indrnn", "cnn"])
def test_a_later_fit_takes_a_third_of_the_steps_and_owes_nothing_to_earlier_data(name, steps, kept):
    model = briefly(epivane.MODELS[name], 30)
    afresh = forecast(model, SECOND)
    kept.clear()
    model.fit(FIRST, 4).tuned(FIRST, FIRST.dates[-5], head_only=False)
    assert_array_equal(forecast(model, SECOND), afresh)
    assert steps == [20, 10, 20, 10, 3, 10]


def test_a_fit_alone_is_the_same_after_its_seed_has_shared_a_batch(kept):
    afresh = forecast(SMALL, FIRST)
    kept.clear()
    SMALL.fit_each([FIRST] * 3, 4, seeds=[2, 0, 1])
    assert_array_equal(forecast(SMALL, FIRST), afresh)


def test_another_setting_or_kind_of_curve_has_its_own(steps):
    levels = panel(waves(2, 90, 60), Step.DAY, levels=frozenset({"cases"}))
    for model, history in [
        (SMALL, FIRST),
        (SMALL, levels),
        (replace(SMALL, seed=1), FIRST),
        (replace(SMALL, learning_rate=0.02), FIRST),
        (with_settings(SMALL, {"window": 5}), FIRST),
    ]:
        model.fit(history, 4)
    assert steps == [20, 10] * 5


def test_what_is_rehearsed_reaches_the_forecast():
    """One step on the data cannot teach that a trend goes on."""

    class Rehearsed(type(SMALL)):
        rehearsal_steps = 99

    def gap(model):
        curves = [panel([np.rint(400 * rate ** np.arange(-9, 1))]) for rate in (1.4, 0.7)]
        rising, falling = (model.fit(curve, 1).predict(curve).median[0, 0] for curve in curves)
        return rising / falling

    assert gap(briefly(SMALL, 1)) < 1.05
    assert gap(Rehearsed(architecture=SMALL.architecture, training_steps=100, learning_rate=0.04)) > 1.2


def test_a_stopped_rehearsal_is_not_kept(steps):
    def stop(share):
        if share > 0.2:
            raise KeyError

    with pytest.raises(KeyError):
        SMALL.fit(FIRST, 4, stop)
    SMALL.fit(FIRST, 4)
    assert steps == [20, 20, 10]


@pytest.mark.parametrize(("total", "parts"), [(1, [1]), (2, [2]), (3, [1, 2]), (10, [6, 4])])
def test_the_shortest_trainings_still_see_the_data(steps, total, parts):
    briefly(SMALL, total).fit(FIRST, 4)
    assert steps == parts


def test_its_seconds_count_for_every_fit(monkeypatch):
    monkeypatch.setattr(loading.time, "thread_time", lambda: 0.0)
    start = loading.training_clock()
    for _ in range(3):
        rehearsals.rehearsed("slow", lambda: loading.add_to_clock(5) or {"weights": np.ones(2)})
    assert loading.training_clock() - start == pytest.approx(15)


def test_weights_too_large_to_keep_are_still_given(kept):
    weights = rehearsals.rehearsed("large", lambda: {"weights": np.ones(kept.maxsize // 4 + 1)})
    assert weights["weights"].all()
    assert not kept
