from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import torch
from numpy.testing import assert_allclose

import epivane
from epivane.analysis.explaining.attribution import CONTINUED, DRIFT
from epivane.analysis.explaining.hidden_units import is_recurrent
from epivane.analysis.explaining.movement import NEW_DATA, REPAIRS, RETRAINING
from epivane.core.errors import InputError
from epivane.core.progress import ignore_progress
from epivane.core.steps import Step
from epivane.models import features
from epivane.models.probing import probes
from epivane.models.settings import with_settings
from lightning_modules.attention import Attention
from lightning_modules.layers import Members
from tests.invented import briefly, frame, waves

NETWORKS = [name for name, model in epivane.MODELS.items() if model.learns]
DEFAULT = epivane.MODELS["quantile-network"]
QUICK = briefly(DEFAULT, 30)


@pytest.fixture(scope="module")
def situation():
    return epivane.situation(frame(waves(4, 60, size=50_000)), region="R1")


def probe_of(situation, model):
    known = situation.known
    [probe] = probes(model, situation.fitted(model, ignore_progress).parameters, known, known, situation.region)
    return probe


@pytest.mark.parametrize("name", NETWORKS)
def test_attributions_add_up_to_the_change_in_each_networks_output(situation, name):
    study = epivane.Attribution(situation, briefly(epivane.MODELS[name], 5))
    for probe in study.probes(study.fitted(ignore_progress)):
        steps = probe.reach(4)[1]
        change = (probe.outputs(probe.window) - probe.outputs(probe.flat_window)).mean(axis=0) @ steps
        pushes = probe.pushes(steps)
        assert len(pushes) == len(probe.network.inputs(probe.curves))
        assert np.abs(pushes).sum() > 0
        assert pushes.sum() == pytest.approx(change, abs=0.02 * np.abs(pushes).sum())


@pytest.mark.parametrize(
    ("name", "signal", "step", "horizon"),
    [
        ("quantile-network", "cases", Step.WEEK, 3),
        ("gru", "cases", Step.MONTH, 2),
        ("gru", "active", Step.DAY, 14),
        ("quantile-network", "active", Step.DAY, 7),
    ],
)
def test_the_parts_in_cases_lead_to_the_real_forecast_with_next_to_nothing_left_over(name, signal, step, horizon):
    days = 7 if step is Step.DAY else 1
    values = waves(4, 40 * days, 26 * days, size=50_000)
    first = pd.Timestamp("2021-01-31") if step is Step.MONTH else pd.Timestamp("2021-01-02")
    table, model = frame(values, step, first).rename(columns={"cases": signal}), briefly(epivane.MODELS[name], 30)
    options = {"step": step, "horizon": horizon}
    result = epivane.Attribution(epivane.situation(table, region="R1", **options), model).run()
    assert result.expected == epivane.forecast(table, regions=["R1"], model=model, **options).median[0, -1]
    assert result.latest == pytest.approx(values[1, -1])
    for parts in (result.by_input["push"], result.by_member["push"]):
        assert abs(parts.iloc[-1]) < 0.01 * parts.abs().sum()


def test_a_wrappers_correction_and_a_stacks_models_get_rows_of_their_own(situation):
    corrected = epivane.Attribution(situation, briefly(epivane.MODELS["lstm-markov"])).run()
    assert corrected.by_input["input"].iloc[-1] == "Markov correction"
    stacked = epivane.Attribution(situation, briefly(epivane.MODELS["stacking-dnn"])).run().by_member
    assert list(stacked["member"][:3]) == ["1. stacked-lstm", "2. dnn", "3. cnn"]
    with pytest.raises(InputError, match="no network"):
        epivane.Attribution(situation, "baseline").run()


LONG_GRU = briefly(epivane.MODELS["gru"], 900)  # it needs some 300 steps on data to learn what no simulation shows


@pytest.mark.parametrize(("model", "lag"), [("quantile-network", 3), ("quantile-network", 6), (LONG_GRU, 4)])
def test_a_planted_lag_is_found(model, lag):
    """Next week's growth repeats that of `lag` weeks before the latest, and no other week bears on it."""
    random = np.random.default_rng(lag)
    growth = random.normal(0, 0.15, (60, 100))
    for week in range(lag + 1, 100):
        growth[:, week] = 0.85 * growth[:, week - lag - 1] + 0.5 * growth[:, week]
    table = frame(np.rint(1e6 * np.exp(growth.cumsum(axis=1))))
    situation, weights = epivane.situation(table, horizon=1), 0
    for region in range(8):
        rows = epivane.Attribution(replace(situation, regions=(f"R{region}",)), model).run()
        own = rows.by_period[rows.by_period["input"] == features.GROWTH].set_index("date")["push"]
        weights += own.abs() / rows.latest
        planted = own[situation.origin - pd.Timedelta(weeks=lag)]
        assert np.sign(planted) == np.sign(growth[region, -1 - lag])
    assert weights.idxmax() == situation.origin - pd.Timedelta(weeks=lag)
    assert weights.max() > 1.5 * weights.nlargest(2).iloc[1]


@pytest.mark.parametrize("name", ["quantile-network", "gru"])
def test_attributions_change_when_the_weights_are_randomised(situation, name):
    probe = probe_of(situation, briefly(epivane.MODELS[name], 100))
    steps, random = probe.reach(4)[1], np.random.default_rng(0)
    trained, likeness = probe.pushes(steps), []
    for _ in range(10):
        shuffled = {
            key: random.permutation(values.ravel()).reshape(values.shape) if "weight" in key else values
            for key, values in probe.parameters.items()
        }
        pushes = replace(probe, parameters=shuffled).pushes(steps)
        assert np.abs(pushes - trained).sum() > 0.5 * np.abs(trained).sum()
        likeness.append(np.corrcoef(pushes, trained)[0, 1])
    assert abs(np.mean(likeness)) < 0.35


@pytest.mark.parametrize("name", ["quantile-network", "gru"])
def test_a_flat_curve_has_no_input_to_thank_but_the_calendar(name):
    values = np.vstack([np.full(60, 800.0)] * 3)
    result = epivane.Attribution(epivane.situation(frame(values)), briefly(epivane.MODELS[name])).run()
    assert set(result.by_input["input"][:-1]) <= {DRIFT, CONTINUED, "Season", "New-year holidays"}


@pytest.mark.parametrize("name", ["quantile-network", "gru"])
def test_each_input_of_growth_is_dated_by_its_own_week(name):
    values = np.full((1, 60), 1000.0)
    values[0, -3:] = 1500
    situation = epivane.situation(frame(values))
    periods = epivane.Attribution(situation, briefly(epivane.MODELS[name])).run().by_period
    assert list(periods.loc[periods["input"] == features.GROWTH, "date"]) == [situation.truth.dates[-3]]


def test_only_growth_that_was_never_seen_is_warned_of():
    values = waves(12, 80)
    assert not epivane.Attribution(epivane.situation(frame(values), region="R0"), QUICK).run().answer.warnings
    values[0, -1] = 4 * values[0, -2]
    [warning] = epivane.Attribution(epivane.situation(frame(values), region="R0"), QUICK).run().answer.warnings
    assert "growth here" in warning


def test_the_move_since_last_week_runs_between_the_two_real_forecasts():
    values = waves(3, 50)
    table = frame(values)
    situation = epivane.situation(table, region="R2")
    result = epivane.Movement(situation, QUICK).run()
    then = epivane.forecast(table, regions=["R2"], as_of=situation.truth.dates[-2], horizon=5, model=QUICK)
    now = epivane.forecast(table, regions=["R2"], model=QUICK)
    assert (result.before, result.after) == (then.median[0, -1], now.median[0, -1])
    assert result.parts["push"].sum() == result.after - result.before

    # A rule learns nothing, so all of its move is the new week's.
    parts = epivane.Movement(situation, "last-value").run().parts.set_index("cause")["push"]
    assert dict(parts) == {REPAIRS: 0, NEW_DATA: values[2, -1] - values[2, -2], RETRAINING: 0}


def test_the_suspect_report_is_the_planted_one_and_its_pull_is_measured():
    values = np.full((1, 30), 100.0)
    values[0, -1] = 190
    result = epivane.SuspectPoints(epivane.situation(frame(values)), "last-value").run()
    assert list(result.table["shift"]) == [0] * 7 + [-90]
    values[0, -4], values[0, -1] = 190, 100
    result = epivane.SuspectPoints(epivane.situation(frame(values)), "last-value").run()
    assert result.answer.headline.startswith("Without the 190 cases in the week ending 3 July 2021")


def test_the_most_alike_episode_is_a_planted_copy_with_what_followed_it():
    values = np.rint(np.random.default_rng(0).uniform(800, 1600, (12, 60)))
    values[5, 20:28], values[5, 28:32] = 2 * values[0, -8:], 3 * values[0, -1]
    situation = epivane.situation(frame(values), region="R0")
    result = epivane.Episodes(situation, "baseline").run()
    first = result.table.iloc[0]
    assert (first["region"], first["date"]) == ("R5", situation.truth.dates[27])
    assert first["change"] == pytest.approx(0.5)
    assert result.table["date"].max() <= situation.truth.dates[-5]


@pytest.mark.parametrize("name", [name for name in NETWORKS if is_recurrent(epivane.MODELS[name])])
def test_every_recurrent_model_has_hidden_units_for_a_borrowed_and_a_local_network(situation, name):
    result = epivane.HiddenUnits(situation, briefly(epivane.MODELS[name]), "R3", "2021-10-02").run()
    borrowed, local = (result.outputs[key] for key in ("Borrowed from R3", "Local"))
    assert list(local.index) == list(pd.date_range("2021-10-09", situation.origin, freq="7D"))
    assert borrowed.shape == local.shape and not np.allclose(borrowed, local)
    assert result.extremes["value"].abs().max() == pytest.approx(1)


def test_the_attention_shown_is_the_attention_used():
    layer, sequence = Attention(Members([0], 1), 8, 2), torch.randn(1, 3, 5, 8, generator=torch.manual_seed(0))
    remembered = layer.remember(sequence)
    by_hand = layer.output((layer.weights(sequence, remembered) @ remembered[1]).transpose(1, 2).reshape(1, 3, 5, 8))
    assert_allclose(by_hand.detach(), layer(sequence, remembered).detach(), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "edge"),
    [("transformer", None), ("transformer-gcn", "2022-02-12 → 2022-02-19"), ("transformer-region-gcn", "→ R1")],
)
def test_attention_adds_up_and_gates_name_their_edges(situation, name, edge):
    result = epivane.AttentionStudy(situation, briefly(epivane.MODELS[name], 5)).run()
    assert_allclose(result.decoder.groupby("step")["weight"].sum(), 1, atol=1e-5)
    assert_allclose(result.encoder.groupby(["layer", "asking"])["weight"].sum(), 1, atol=1e-5)
    assert result.gates["edge"].str.contains(edge).any() if edge else result.gates.empty
    assert result.gates["openness"].between(0, 1).all()


@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *((kind, "quantile-network") for kind in ("Attribution", "Movement", "SuspectPoints", "Episodes")),
        ("HiddenUnits", "rnn"),
        ("AttentionStudy", "transformer-region-gcn"),
    ],
)
def test_no_explanation_depends_on_later_data(kind, name):
    values, answers = waves(4, 60), []
    model = with_settings(epivane.MODELS[name], {"training_steps": 3})
    for later in (values[:, 50:], 7 * values[::-1, 50:] + 0.5):
        situation = epivane.situation(frame(np.hstack([values[:, :50], later])), region="R1", as_of="2021-12-11")
        answers.append(getattr(epivane, kind)(situation, model).run().answer)
    assert answers[0] == answers[1]
