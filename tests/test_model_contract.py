"""What every model in the catalog must do."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from epivane.core.errors import InputError, LeakError, NotEnoughDataError
from epivane.core.steps import Step
from epivane.models import saving
from epivane.models.catalog import find_model
from tests.invented import briefly, frame, panel, waves


@pytest.fixture(params=[*epivane.MODELS, "fine-tuned-quantile-network", "baseline-markov", "transferred-last-value"])
def model(request):
    """The contract does not depend on how long a paper's network trains."""
    model = find_model(request.param)
    return briefly(model) if model.citation else model


def awkward(step):
    """Waves, and regions that are all zero, tiny, late, gappy, briefly silent and long silent."""
    week = 7 if step is Step.DAY else 1
    values = waves(8, 30 * week, length=26 * week)
    values[1] = 0
    values[2] = values[2] // 600
    values[3, : 20 * week] = np.nan
    values[4, 5::9] = np.nan
    values[5, -2 * week :] = np.nan
    values[6, -10 * week :] = np.nan
    return panel(values, step)


@pytest.mark.parametrize("step", list(Step))
def test_valid_output_at_the_longest_horizon(model, step):
    history = awkward(step)
    forecast = model.fit(history, step.longest_horizon).predict(history)
    assert list(forecast.skipped) == ["R6"]
    assert forecast.quantiles.shape == (7, step.longest_horizon, 23)
    assert np.isfinite(forecast.quantiles).all()
    assert (forecast.quantiles >= 0).all()
    assert (np.diff(forecast.quantiles) >= 0).all()
    assert (forecast.model, forecast.origin) == (model.name, history.last_date)
    assert forecast.dates[0] > history.last_date
    assert forecast.select(["R1"]).median[0, 0] == 0
    assert np.isfinite(forecast.sample_paths(50)).all()


def test_a_daily_level_has_valid_output(model):
    history = replace(awkward(Step.DAY), levels=frozenset({"cases"}))
    fitted = model.fit(history.until(history.dates[-3]), 56)
    forecast = fitted.predict(history)
    assert (list(forecast.skipped), forecast.quantiles.shape) == (["R6"], (7, 56, 23))
    assert forecast.select(["R1"]).median[0, 0] == 0
    assert np.isfinite(forecast.sample_paths(50)).all()


def test_same_seed_same_result_whatever_the_horizon(model):
    history = awkward(Step.WEEK)
    short, long = (model.fit(history, horizon).predict(history) for horizon in (3, 8))
    assert_array_equal(short.quantiles, long.first(3).quantiles)
    assert_allclose(short.correlation, long.first(3).correlation)


def test_save_and_load(model, tmp_path):
    history = awkward(Step.WEEK)
    fitted = replace(model, seed=3).fit(history.until(history.dates[-3]), 4)
    epivane.save_model(fitted, tmp_path / "model.safetensors")
    loaded = epivane.load_model(tmp_path / "model.safetensors")
    assert (loaded.model, loaded.last_date) == (fitted.model, fitted.last_date)
    assert_array_equal(loaded.predict(history).quantiles, fitted.predict(history).quantiles)


@pytest.mark.parametrize("step", ["week", "day"])
def test_nothing_after_the_origin_matters_in_any_region_signal_or_donor(model, step):
    table = frame(waves(4, 200, length=120), Step.DAY).assign(deaths=waves(4, 200, 120, size=30).ravel())
    donors = frame(waves(2, 200, length=90, seed=1), Step.DAY)
    origin = pd.Timestamp("2021-06-05")
    table.loc[table["date"].between(origin - pd.Timedelta(days=1), origin), "cases"] = 0  # awaits a repair

    def spoiled(data):
        later = data["date"] > origin
        data = data.copy()
        for signal in data.columns[2:]:
            data.loc[later, signal] = np.random.default_rng(0).choice([0, -50, 1e6, 0.5, np.nan], later.sum())
        return pd.concat([data, data[later & (data["region"] == "R0")].assign(region="A newcomer")])

    results = [
        epivane.forecast(data, donors=lenders, as_of=origin, step=step, model=model).to_frame()
        for data, lenders in (
            (table, donors),
            (spoiled(table), spoiled(donors)),
            (table[table["date"] <= origin], donors[donors["date"] <= origin]),
        )
    ]
    for result in results[1:]:
        pd.testing.assert_frame_equal(result, results[0], check_exact=True)


def test_a_fitted_model_refuses_an_earlier_origin(model):
    history = panel(waves(2, 12))
    with pytest.raises(LeakError, match="trained on data up to 2021-03-20"):
        model.fit(history, 2).predict(history.until(history.dates[-2]))


@pytest.mark.parametrize("step", [Step.WEEK, Step.DAY])
def test_the_shortest_history_works_and_a_shorter_one_says_how_much_is_needed(model, step):
    needed = model.periods_needed(step)
    history = panel(waves(1, needed), step)
    assert model.fit(history, 8).predict(history).regions == ("R0",)
    with pytest.raises(NotEnoughDataError, match=f"needs {needed} {step}s"):
        model.fit(history.until(history.dates[-2]), 8)


def test_other_files_and_newer_formats_are_not_loaded(tmp_path, monkeypatch):
    path = tmp_path / "model.safetensors"
    path.write_text("something else")
    with pytest.raises(InputError, match="not a model saved by epivane"):
        epivane.load_model(path)
    with monkeypatch.context() as future:
        future.setattr(saving, "FORMAT", saving.FORMAT + 1)
        epivane.save_model(epivane.MODELS["baseline"].fit(panel([1, 2, 3]), 1), path)
    with pytest.raises(InputError, match="Upgrade epivane"):
        epivane.load_model(path)
