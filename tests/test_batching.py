"""Fits that share a tensor."""

from dataclasses import dataclass, replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

import epivane
from epivane.analysis.transfer import local_job
from epivane.core.errors import InputError
from epivane.core.progress import ignore_progress
from epivane.core.steps import Step
from epivane.evaluation.jobs import Batch, batches, model_job
from epivane.models import rehearsals, training
from epivane.models.curves import KNOTS
from epivane.models.sequence_network import SequenceNetwork
from lightning_modules.base import Batch as Tensors
from lightning_modules.heads import Layout
from lightning_modules.layers import Members
from lightning_modules.schedule import Schedule
from tests.invented import briefly, frame, panel, waves

SMALL = briefly(epivane.MODELS["lstm-markov"].base, 20)


@pytest.fixture
def trainings(monkeypatch):
    """The number of members in each, with no rehearsal at hand."""
    monkeypatch.setattr(rehearsals, "_KEPT", {})
    counts, train = [], training.train
    monkeypatch.setattr(training, "train", lambda *given: counts.append(given[5].shape[1]) or train(*given))
    return counts


@pytest.mark.parametrize("name", ["quantile-network", "dnn", "fine-tuned-indrnn", "lstm-markov", "transferred-rnn"])
def test_a_fit_does_not_depend_on_which_others_share_its_batch(name, trainings):
    """They differ in length, step and seed. The default model reads the calendar only after a year."""
    model = briefly(epivane.models.catalog.find_model(name), 30)
    levels = panel(waves(2, 90, 60), Step.DAY, levels=frozenset({"cases"}))
    histories, seeds = [panel(waves(3, 20, seed=1)), panel(waves(1, 160)), levels], [4, 0, 4]
    together = model.fit_each(histories, 4, seeds=seeds)
    assert trainings[1] == 3 * getattr(model, "members", 1)
    for history, seed, fitted in zip(histories, seeds, together, strict=True):
        alone = replace(model, seed=seed).fit(history, 4)
        assert (fitted.model, fitted.last_date) == (alone.model, alone.last_date)
        assert_allclose(fitted.predict(history).quantiles, alone.predict(history).quantiles, rtol=1e-3, atol=1)


def test_a_backtests_fits_train_together_and_give_what_they_give_alone(trainings):
    table = frame(waves(3, 30))
    weeks = table["date"].unique()
    result = epivane.backtest(table, SMALL, start=weeks[1], count=6, refit_every=1)
    assert trainings == [1, 4]  # one rehearsal; and the first two rounds have too little data
    assert list(result.failures.query("model == 'lstm'")["origin"]) == list(weeks[1:3])
    rows = result.to_frame().query("model == 'lstm' and origin == @weeks[4]")
    assert_allclose(rows["value"], epivane.forecast(table, model=SMALL, as_of=weeks[4]).quantiles.ravel(), 1e-3, 1)


@dataclass(frozen=True, kw_only=True)
class Allergic(SequenceNetwork):
    def read(self, curves, lead, cells=()):
        if (curves.logs == np.log1p(7)).all():
            raise ZeroDivisionError("sevens")
        return super().read(curves, lead, cells)


def test_a_fit_that_fails_takes_no_other_with_it():
    rounds = epivane.rounds(frame([*waves(2, 20), np.full(20, 7)]), count=1)
    model = Allergic(architecture=SMALL.architecture, training_steps=3)
    batch = Batch(tuple(local_job(rounds, region, "local", model) for region in ("R0", "R2", "R1")))
    blocks = list(batch(ignore_progress))
    assert [(block.region, len(block.forecasts)) for block in blocks] == [("R0", 1), ("R2", 0), ("R1", 1)]
    assert [failure.reason for failure in blocks[1].failures.values()] == ["ZeroDivisionError: sevens"]


def test_a_batch_can_be_stopped_and_is_not_then_tried_one_by_one(trainings):
    def stop(share):
        if len(trainings) > 1:
            raise KeyError

    rounds = epivane.rounds(frame(waves(3, 20)), count=1)
    with pytest.raises(KeyError):
        list(Batch(tuple(local_job(rounds, region, "local", SMALL) for region in ("R0", "R1")))(stop))
    assert trainings == [1, 2]


def test_only_one_models_fits_are_joined_and_they_are_dealt_evenly():
    rounds, large = epivane.rounds(frame(waves(2, 20)), count=1), epivane.MODELS["transformer"]
    models = [*(replace(SMALL, seed=seed) for seed in range(5)), replace(SMALL, window=3), large, large]
    jobs = [model_job(rounds, str(place), model) for place, model in enumerate(models)]

    def dealt(workers):
        return ["".join(job.title for job in batch.jobs) for batch in batches(jobs, workers)]

    assert (dealt(1), dealt(2)) == (["01234", "5", "6", "7"], ["01", "234", "5", "6", "7"])


@pytest.mark.parametrize(("device", "message"), [("tpu", "must be cpu, cuda or mps"), (" CUDA", "finds no such GPU")])
def test_a_gpu_that_is_not_there_is_refused_and_not_replaced(monkeypatch, device, message):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    monkeypatch.setenv("EPIVANE_DEVICE", device)
    with pytest.raises(InputError, match=message):
        SMALL.fit(panel(waves(1, 20)), 4)


@pytest.mark.parametrize("name", [name for name, model in epivane.MODELS.items() if hasattr(model, "build")])
def test_no_tensor_stays_on_the_processor_when_a_network_is_moved(name):
    """A stand-in for a GPU: torch refuses to mix its "meta" device with the processor, too."""
    module = epivane.MODELS[name].build(Layout(Members([0, 1]), 4, 9, KNOTS, 8)).to("meta").train()
    module.schedule = Schedule("pinball", 0.01)
    shape = (9,) if name == "quantile-network" else (4, 9)
    batch = Tensors(*(torch.empty(2, 5, *rest, device="meta") for rest in (shape, (8,), (8,))))
    module.member_losses(batch).sum().backward()
    assert {parameter.grad.device.type for parameter in module.parameters()} == {"meta"}
