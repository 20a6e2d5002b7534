"""A researcher's ordinary torch module, as a network of the catalog."""

import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from torch import nn

import epivane
from epivane.core.errors import InputError
from epivane.models.catalog import own_network
from tests.invented import frame, panel, waves


class Body(nn.Module):
    """With all that has state or draws at random."""

    def __init__(self, window, channels):
        super().__init__()
        self.cells = nn.GRU(channels, 12, batch_first=True)
        self.after = nn.Sequential(nn.BatchNorm1d(12), nn.Dropout(0.1))

    def forward(self, windows):
        return self.after(self.cells(windows)[0][:, -1])


@pytest.fixture
def model(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightning_modules.my_net", SimpleNamespace(Body=Body))
    model = own_network("my_net", "Mine.")
    monkeypatch.setitem(epivane.MODELS, model.name, model)
    return replace(model, training_steps=40)


def test_it_learns_waves_better_than_the_baseline(model):
    scores = epivane.backtest(frame(waves(12, 90)), [replace(model, training_steps=150)], count=8).scores
    assert scores.set_index("model").loc["my-net", "relative_log_wis"] < 0.8


def test_a_fit_depends_on_its_seed_and_not_on_the_others_in_its_batch(model):
    history, other = panel(waves(3, 40)), panel(waves(3, 40, seed=1))
    assert model.fits_at_once > 1
    _, batched = (each.predict(history).quantiles for each in model.fit_each([other, history], 4, seeds=[1, 0]))
    assert_allclose(batched, model.fit(history, 4).predict(history).quantiles, rtol=1e-3, atol=1)
    assert not np.allclose(batched, replace(model, seed=1).fit(history, 4).predict(history).quantiles, rtol=1e-3)


def test_it_is_saved_with_its_running_statistics(model, tmp_path):
    fitted = model.fit(history := panel(waves(3, 40)), 4)
    assert fitted.parameters["body.after/0/running_mean"].any()
    epivane.save_model(fitted, tmp_path / "model")
    assert_array_equal(
        epivane.load_model(tmp_path / "model").predict(history).quantiles, fitted.predict(history).quantiles
    )


def test_it_can_be_tuned_and_explained(model):
    table = frame(waves(3, 60))
    tuned = epivane.forecast(table, model=epivane.FineTuned(base=model))
    assert tuned.model == "fine-tuned-my-net"
    assert "R0" in str(epivane.Attribution(epivane.situation(table, region="R0"), model).run().answer)


@pytest.mark.parametrize("module", ["nowhere", "layers", "os"])
def test_a_missing_file_or_class_is_named(module):
    with pytest.raises(InputError, match=f"needs a class Body in lightning_modules/{module}.py"):
        own_network(module, "Mine.").fit(panel(waves(3, 40)), 4)
