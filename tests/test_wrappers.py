"""Sequence networks as models, and fine-tuning, transfer, Markov correction and stacking around any model."""

import tracemalloc
from dataclasses import dataclass, replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from epivane.core.errors import InputError
from epivane.core.quantiles import SCORES
from epivane.core.steps import Step
from epivane.evaluation.scores import covers, log_score
from epivane.models.architectures import Dense
from epivane.models.base import Model, Projection, random_walk_correlation
from epivane.models.catalog import MODELS, find_model
from epivane.models.chain import Chain
from epivane.models.curves import Curves
from epivane.models.daily_levels import DailyLevels
from epivane.models.fine_tuning import FineTuned
from epivane.models.markov import MarkovCorrected
from epivane.models.sequences import most_alike, sequences
from epivane.models.stacking import Stacking
from epivane.models.transfer import Transferred
from epivane.models.wrapping import part, replayed
from tests.invented import briefly, panel, waves

NAN = np.nan


@dataclass(frozen=True)
class Informed(Model):
    """Is told its medians in advance: (regions, dates). Or says the last date that it was trained on."""

    name = summary = "informed"
    medians: np.ndarray | None = None

    def learn(self, history, progress):
        return {"seen": np.array([len(history.dates)])}

    def project(self, parameters, history, horizon):
        now = len(history.dates)
        seen = np.full((len(history.regions), horizon), parameters["seen"])
        medians = seen if self.medians is None else self.medians[:, now : now + horizon]
        return Projection(medians[..., None] * np.exp(0.2 * SCORES), random_walk_correlation(horizon))


def forecast(model, history, horizon=4):
    return model.fit(history, horizon).predict(history)


def error(model, values, origin, horizon=1):
    medians = forecast(model, panel(values[:, :origin]), horizon).median
    return np.abs(np.log(medians / values[:, origin : origin + horizon])).mean()


@pytest.mark.parametrize("view", [Curves, DailyLevels])
def test_sequences_never_look_ahead_nor_do_their_peers(view):
    logs, lead = np.log1p(waves(6, 60)), np.log1p(waves(6, 60, seed=1))
    logs[np.random.default_rng(0).random(logs.shape) < 0.2] = np.nan
    whole, early = (sequences(view(logs[:, :end], (lead[:, :end],)), 0, window=5, peers=3) for end in (60, 35))
    assert_array_equal(early, whole[:, :35])


def test_peers_are_the_regions_that_grew_most_alike():
    growth = np.array([[0.1, 0.2, 0], [0.2, 0.4, 0], [0.1, 0, 0], [-0.1, -0.2, 0]])
    others, likeness = most_alike(growth, 3)
    assert others[0, -1, :2].tolist() == [1, 2]
    assert_allclose(likeness[[0, 3], -1], [[1, 5**-0.5, 0], [0, 0, 0]], atol=1e-4)
    inputs = sequences(Curves(5 + np.pad(growth, [(0, 0), (1, 0)]).cumsum(axis=1)), -1, window=3, peers=3)
    assert_array_equal(inputs[0, -1, :, -6:-3].T, [inputs[1, -1, :, 0], inputs[2, -1, :, 0], [0, 0, 0]])


@pytest.mark.parametrize("name", ["fine-tuned-indrnn", "lstm-markov", "transferred-lstm", "cnn"])
def test_a_wave_is_learned_far_better_than_by_the_baseline(name):
    values = waves(20, 84)
    ours, naive = (forecast(find_model(each), panel(values[:, :80])) for each in (name, "baseline"))
    assert log_score(ours.quantiles, values[:, 80:]).mean() < 0.4 * log_score(naive.quantiles, values[:, 80:]).mean()


@pytest.mark.parametrize("name", ["fine-tuned-indrnn", "lstm-markov", "deep-cnn"])
def test_intervals_hold_on_a_random_walk(name):
    values = np.rint(np.exp(9 + np.random.default_rng(0).normal(0, 0.15, (600, 64)).cumsum(axis=1)))
    quantiles = forecast(MODELS[name], panel(values[:, :60])).quantiles
    assert covers(quantiles, values[:, 60:], 50).mean() == pytest.approx(0.5, abs=0.06)
    assert covers(quantiles, values[:, 60:], 95).mean() == pytest.approx(0.95, abs=0.03)


def test_a_smooth_daily_level_is_forecast_better_than_by_a_straight_line():
    phases = np.linspace(0, 6, 40)[:, None]
    values = np.rint(1e5 * np.exp(np.sin(2 * np.pi * np.arange(307) / 90 + phases)))
    history = panel(values[:, :300], Step.DAY, levels=frozenset({"cases"}))
    ours, line = (forecast(MODELS[name], history, 7).median - values[:, 300:] for name in ("gru", "straight-line"))
    assert (np.abs(ours).mean(axis=0) < np.abs(line).mean(axis=0)).all()


@pytest.mark.parametrize("name", ["fine-tuned-indrnn", "dnn"])
def test_a_level_that_flickers_is_not_forecast_to_explode(real_data, name):
    """Tripura's active cases flicker between 0 and 65 in May 2022, and Nagaland's between 2 and 1,495."""
    history = epivane.load("india", signal="active", step="day")
    assert (forecast(MODELS[name], history, 28).median.max(axis=1) < np.nanmax(history.target, axis=1)).all()


def test_a_model_of_a_daily_level_refuses_daily_counts():
    counts = panel(waves(2, 60), Step.DAY)
    with pytest.raises(InputError, match="daily level"):
        briefly(MODELS["dnn"]).fit(replace(counts, levels=frozenset({"cases"})), 3).predict(counts)


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("fine-tuned-indrnn", {"base": "gru"}, "Give models"),
        ("fine-tuned-indrnn", {"periods": 2.5}, "periods must be a whole number"),
        ("lstm-markov", {"states": 0}, "states must"),
        ("stacking-dnn", {"learners": ()}, "Give models"),
        ("stacking-dnn", {"meta_learner": "dnn"}, "must be an architecture"),
        ("gru", {"window": 0}, "window must"),
    ],
)
def test_a_wrong_setting_is_named(name, settings, words):
    with pytest.raises(InputError, match=words):
        replace(MODELS[name], **settings)


def test_a_recurrent_models_activations_are_exposed():
    model, history = briefly(MODELS["hard-sigmoid-lstm"]), panel(waves(3, 30))
    parameters = model.fit(history, 1).parameters
    activations = model.activations(parameters, history)
    assert activations.shape == (1, 3, 30, 150)
    assert_allclose(model.activations(parameters, history.until(history.dates[19])), activations[:, :, :20], atol=1e-6)
    assert 0 < np.abs(activations).max() <= 1


@pytest.mark.parametrize("name", ["indrnn", "transformer-gcn", "quantile-network"])
def test_fine_tuning_starts_from_the_earlier_history_and_leaves_all_before_the_head(name):
    base, history = briefly(MODELS[name], 20), panel(waves(4, 40))
    earlier = base.fit(history.until(history.dates[-6]), 4).parameters

    def moved(model):
        tuned = part("base", model.fit(history, 4).parameters)
        return {name.startswith("head.") for name in earlier if not np.array_equal(earlier[name], tuned[name])}

    assert moved(FineTuned(base=base)) == {True}
    assert moved(FineTuned(base=base, head_only=False)) == {True, False}


def test_fine_tuning_follows_a_law_that_has_just_changed():
    random = np.random.default_rng(0)
    growth = random.normal(0, 0.1, (100, 61)) + 0.1 * (np.arange(61) >= 55)
    values = np.rint(np.exp(9 + growth.cumsum(axis=1)))
    history = panel(values[:, :60])
    untouched = MODELS["indrnn"].fit(history.until(history.dates[-6]), 1).predict(history)
    tuned = forecast(MODELS["fine-tuned-indrnn"], history, 1)
    before, after = (np.log(each.median[:, 0] / values[:, 59]).mean() for each in (untouched, tuned))
    assert abs(after - 0.1) < 0.5 * abs(before - 0.1)


def test_a_transferred_model_learns_from_its_donor_alone():
    base, values = briefly(MODELS["gru"]), waves(3, 30) * [[1], [5], [1]]
    alone = base.fit(panel(values[1]), 1).parameters
    for model in (Transferred(base=base), Transferred(base=base, donor="r1")):
        learned = part("base", model.fit(panel(values), 1).parameters)
        assert_array_equal(learned["head.median.weight"], alone["head.median.weight"])
    with pytest.raises(InputError, match="Unknown region 'Atlantis'"):
        Transferred(base=base, donor="Atlantis").fit(panel(values), 1)


def test_a_chain_by_hand():
    chain = Chain.of(np.array([[-1, -3, 1, 3, NAN, 2, -2]]), states=2)
    assert (chain.edges.tolist(), chain.means.tolist()) == ([0], [-2, 2])
    assert chain.counts.tolist() == [[1, 1], [1, 1]]  # no move is counted across the gap
    sticky = replace(chain, counts=np.array([[3.0, 1.0], [1.0, 1.0]]))
    # P = [[3/4, 1/4], [1/2, 1/2]], so P² = [[11/16, 5/16], [5/8, 3/8]].
    assert_allclose(sticky.expected(np.array([-9, 9, NAN]), 2), [[-1, -0.75], [0, -0.5], [0, 0]])


def test_a_state_never_left_or_never_visited_gives_the_usual_error():
    never_left = Chain.of(np.array([[-1, -1, -1, 5.0]]), states=2)
    assert_allclose(never_left.expected(np.array([5.0]), 1), [[2 / 3 * -1 + 1 / 3 * 5]])
    all_alike = Chain.of(np.full((1, 9), 0.5))
    assert_allclose(all_alike.expected(np.array([-4, 0.5, 4]), 2), 0.5)
    assert_array_equal(Chain.of(np.full((2, 5), NAN)).expected(np.array([1.0]), 2), 0)


@pytest.mark.parametrize(("persistence", "least", "most"), [(0.9, 0.3, 0.7), (0, 0.95, 1.05)])
def test_the_correction_removes_errors_that_persist_and_leaves_others(persistence, least, most):
    random = np.random.default_rng(0)
    errors = [random.normal(0, 0.2, 300)]
    for _ in range(40):
        errors.append(persistence * errors[-1] + random.normal(0, 0.2 * (1 - persistence**2) ** 0.5, 300))
    values, base = np.rint(1e4 * np.exp(np.array(errors).T)), Informed(medians=np.full((300, 50), 1e4))
    assert least < error(MarkovCorrected(base=base), values, 40) / error(base, values, 40) < most


def test_replayed_forecasts_come_from_fits_that_saw_nothing_later():
    history = panel(waves(1, 8))
    medians = replayed(Informed(), history, history.dates[:-1], 1, 2, lambda share: None)[0, :, 0, 0]
    assert_array_equal(medians, [NAN, NAN, 3, 3, 5, 5, 5])


def test_a_daily_lesson_takes_less_room_than_its_learners_whole_forecasts_would():
    stack = replace(epivane.MODELS["stacking-dnn"], learners=(epivane.MODELS["last-value"],) * 3)
    history = panel(waves(40, 600), Step.DAY)
    tracemalloc.start()
    lesson = stack.lesson(history, lambda share: None)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert lesson.forecasts == 40 * 28 and peak < 3 * 40 * 28 * 56 * 23 * 8 / 2


@pytest.mark.parametrize("name", ["stacking-lstm", "stacking-dnn", "stacking-cnn"])
def test_each_meta_learner_finds_the_learner_that_is_right(name):
    random = np.random.default_rng(0)
    values = np.rint(1e4 * np.exp(random.normal(0, 0.3, (100, 50))))
    learners = tuple(
        Informed(medians=values * np.exp(random.normal(0, size, values.shape))) for size in (0.3, 0.01, 0.3)
    )
    mean = Informed(medians=np.exp(np.mean([np.log(each.medians) for each in learners], axis=0)))
    assert error(replace(MODELS[name], learners=learners), values, 40, 4) < 0.6 * error(mean, values, 40, 4)


def test_wrappers_nest_by_name_and_are_saved_whole(tmp_path):
    assert find_model("Fine-Tuned-GRU-markov") == FineTuned(base=MarkovCorrected(base=MODELS["gru"]))
    assert find_model("fine-tuned-lstm-markov").base is MODELS["lstm-markov"]
    stack = Stacking(learners=[MODELS["baseline"], find_model("last-value-markov")], meta_learner=Dense((8,)))
    history = panel(waves(5, 30))
    fitted = FineTuned(base=stack, periods=2).fit(history, 3)
    epivane.save_model(fitted, tmp_path / "model")
    loaded = epivane.load_model(tmp_path / "model")
    assert loaded.model == fitted.model
    assert_array_equal(loaded.predict(history).quantiles, fitted.predict(history).quantiles)


def test_a_model_that_could_not_be_loaded_again_is_not_saved(tmp_path):
    with pytest.raises(InputError, match="catalog has none"):
        epivane.save_model(FineTuned(base=Informed()).fit(panel(waves(1, 9)), 1), tmp_path / "model")
    assert not (tmp_path / "model").exists()
