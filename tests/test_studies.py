from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import epivane
from epivane import DonorStudy, EnsembleStudy, FineTuningStudy, MarkovStudy, MetaSearch, TransferStudy
from epivane.analysis.meta_search import Tried
from epivane.core.errors import InputError
from epivane.core.quantiles import SCORES
from epivane.core.steps import Step
from epivane.models.base import Model, Projection, random_walk_correlation
from epivane.models.chain import Chain
from epivane.models.curves import Curves
from epivane.models.windows import gather_windows, simulated_windows
from epivane.sources.opening import open_dataset
from epivane.sources.policies import stringency
from tests.invented import briefly, frame, panel, waves

TABLE = frame(waves(5, 50))
WEEKS = TABLE["date"].unique()
NETWORK = briefly(epivane.MODELS["indrnn"], 20)


@dataclass(frozen=True)
class Growth(Model):
    """Learns one growth rate from all that it is shown, so that what a study showed it can be read off."""

    name = "growth"
    summary = "The mean growth, continued."

    def learn(self, history, progress):
        return self.tune({}, history, history.dates[0], True, progress)

    def tune(self, parameters, history, since, head_only, progress):
        panels = filter(None, (history, history.donors))
        logs = [np.log(np.where(each.target > 0, each.target, np.nan))[:, each.dates >= since] for each in panels]
        changes = np.concatenate([np.diff(each).ravel() for each in logs])
        known = changes[np.isfinite(changes)]
        return {"rate": np.array([known.mean()])} if len(known) else {"rate": np.zeros(1), **parameters}

    def project(self, parameters, history, horizon):
        logs = parameters["rate"] * np.arange(1, horizon + 1)[:, None] + 0.02 * SCORES
        return Projection(history.target[:, -1, None, None] * np.exp(logs), random_walk_correlation(horizon))


def growing(*rates, weeks=40):
    """Each rate is a number, or one for every week."""
    return frame([np.rint(1e6 * np.exp(np.broadcast_to(rate, weeks).cumsum())) for rate in rates])


def rates_used(result, region="R0"):
    """By model, at its first round."""
    first = result.fans(region).query("step == 1").groupby("model").first()
    truth = pd.Series(result.rounds.truth.select([region]).target[0], result.rounds.truth.dates)
    return np.log(first["median"] / first["origin"].map(truth)).round(3).to_dict()


def values(result, model):
    return result.quantiles[result.tasks["model"] == model]


STUDIES = {
    "fine-tuning": lambda rounds: FineTuningStudy(rounds, NETWORK, (1, 2)),
    "transfer": lambda rounds: TransferStudy(rounds, ["R3", "R4"], NETWORK, lengths=[0, 4]),
    "donors": lambda rounds: DonorStudy(rounds, NETWORK, count=2, random_sets=1),
    "markov": lambda rounds: MarkovStudy(rounds, NETWORK),
    "ensemble": lambda rounds: EnsembleStudy(rounds, [NETWORK, "last-value"]),
    "search": lambda rounds: MetaSearch(rounds, ["straight-line", "last-value"], trials=1, widest=16),
}


@pytest.mark.parametrize("name", STUDIES)
def test_no_study_sees_past_its_rounds_and_each_answers_at_every_stage(name):
    def run(table):
        study = STUDIES[name](epivane.rounds(table, regions="R0", start=WEEKS[28], end=WEEKS[30]))
        parts = list(study.parts())
        assert all(str(study.result(parts[:count]).answer) for count in range(len(parts)))
        return study.result(parts)

    before = run(TABLE)
    after = run(TABLE.assign(cases=TABLE["cases"].where(TABLE["date"] <= WEEKS[30], 2 * TABLE["cases"])))
    assert before.failures.empty and before.conclude()
    assert "baseline" in set(before.scores["model"])
    assert_array_equal(before.quantiles, after.quantiles)


def test_each_update_learns_from_its_own_weeks_and_all_share_one_test():
    table = growing(np.r_[[0.1] * 21, -0.1, -0.2, [-0.3] * 17])
    result = FineTuningStudy(epivane.rounds(table, start=WEEKS[20], horizon=1, count=12), Growth(), (1, 3)).run()
    used = rates_used(result)
    assert (used["untouched"], used["head only (1 week)"], used["all layers (3 weeks)"]) == (0.1, -0.1, -0.2)
    assert used["from scratch (3 weeks)"] == round((20 * 0.1 - 0.6) / 23, 3)
    assert set(result.tasks.groupby("model")["origin"].min()) == {WEEKS[23]}
    assert result.answer.headline.startswith("Yes, and better.")


def test_the_layers_shown_as_frozen_are_those_that_tuning_leaves_alone():
    rounds = epivane.rounds(TABLE, count=3)
    layers = FineTuningStudy(rounds, NETWORK, [1]).run().layers
    fitted = NETWORK.fit(rounds.past(rounds.origins[0]), 4)
    tuned = fitted.tuned(rounds.past(rounds.origins[1]), rounds.origins[0], head_only=True)
    changed = [array.size for name, array in tuned.parameters.items() if (array != fitted.parameters[name]).any()]
    assert list(layers["head only"]) == ["frozen", "trained"]
    assert sum(changed) == layers["parameters"][1]
    with pytest.raises(epivane.EpivaneError, match="cannot forecast from"):
        tuned.predict(rounds.past(rounds.origins[0]))


def test_each_way_of_borrowing_learns_from_what_it_should():
    rounds = epivane.rounds(
        growing(np.r_[[0.0] * 17, [0.1] * 23], -0.1, 0.3), regions="R0", start=WEEKS[20], count=8, horizon=1
    )
    used = rates_used(TransferStudy(rounds, "R1", Growth(), lengths=[0, 4]).run())
    assert used == {
        "baseline": 0,
        "local only": 0.02,
        "borrowed as is": -0.1,
        "borrowed then tuned": 0.02,
        "pooled": -0.04,
        "local only (history of 0)": 0,
        "borrowed then tuned (history of 0)": -0.1,
        "pooled (history of 0)": -0.1,
        "local only (history of 4)": 0.1,
        "borrowed then tuned (history of 4)": 0.1,
        "pooled (history of 4)": round((3 * 0.1 - 20 * 0.1) / 23, 3),
    }


def test_a_like_donor_helps_a_target_with_no_history_and_an_unlike_one_draws_a_warning():
    rounds = epivane.rounds(growing(0.1 + 0.002 * (-1) ** np.arange(40), 0.1, -0.1), regions="R0", horizon=1)
    helped = TransferStudy(rounds, "R1", Growth(), lengths=[0]).run()
    gains = helped.by_history.query("way == 'borrowed as is'").set_index("length")["gain"]
    assert gains[0] > 0.9 and abs(gains[np.nan]) < 0.02
    assert not helped.answer.warnings
    assert "Borrowed as is clearly hurt in R0." in TransferStudy(rounds, "R2", Growth()).run().answer.warnings


def test_another_sources_regions_can_lend():
    lender = growing(-0.1, 0.3).rename(columns={"cases": "visits"})
    rounds = epivane.rounds(growing(0.1), donors=lender, horizon=1, count=2)
    used = rates_used(TransferStudy(rounds, "R1", Growth()).run())
    assert (used["borrowed as is"], used["pooled"]) == (0.3, 0.2)


def test_pooling_with_all_the_others_is_the_usual_forecast_and_a_target_with_no_case_has_no_history():
    table = frame(waves(16, 50))
    table.loc[(table["region"] == "R0") & (table["date"] < WEEKS[32]), "cases"] = 0
    result = TransferStudy(epivane.rounds(table, regions=["R0", "R1"], start=WEEKS[30], count=1), model=NETWORK).run()
    usual = epivane.forecast(table, model=NETWORK, as_of=WEEKS[30], regions=["R0", "R1"])
    assert_array_equal(values(result, "pooled").ravel(), usual.quantiles.ravel())
    assert result.gains.groupby("region")["local_history"].first().to_dict() == {"R0": 0, "R1": 31}


def test_a_lent_region_weighs_as_much_as_donors_do():
    def real_share(is_lent):
        own, simulated = Curves.of(panel(waves(1, 30))), simulated_windows(NETWORK, Curves)
        windows = gather_windows(NETWORK, own, -1, simulated, None, is_lent, np.random.default_rng(0))
        return windows.chances[windows.blocks >= 0].sum()

    assert_allclose([real_share(False), real_share(True)], [29 / 529, 0.7 / 1.7])


def test_rounds_with_no_cases_give_no_verdict_however_steady_the_gap():
    table = TABLE.assign(cases=TABLE["cases"].mask(TABLE["region"] == "R0", 0))
    result = TransferStudy(epivane.rounds(table, regions="R0", count=8), "R1", NETWORK).run()
    assert str(result.answer) == "Every count in R0 was 0 in these rounds, so they cannot tell models apart."
    assert not result.gains["difference"].isin(["better", "worse"]).any()


def test_suggestions_find_the_like_regions_and_beat_random_donors():
    noise = np.random.default_rng(0).normal(0, 0.01, (12, 40))
    rounds = epivane.rounds(growing(*(np.r_[[0.1] * 3, [-0.1] * 9][:, None] + noise)), regions="R0", horizon=1)
    result = DonorStudy(rounds, Growth(), count=2, random_sets=5).run()
    assert set(result.study.sets["R0"]["suggested donors"]) == {"R1", "R2"}
    assert result.against_random["difference"] == "better"


def test_suggestions_read_policies_up_to_the_first_round_and_leave_out_totals(real_data):
    first, last = pd.Timestamp("2020-03-01"), pd.Timestamp("2020-03-25")
    assert stringency(open_dataset("jhu"), first, last)["India"].iloc[-1] == 100
    assert stringency(open_dataset("sample"), first, last).shape == (25, 51)
    table = epivane.suggest_donors(epivane.rounds("india", start="2021-01-02"), "Lakshadweep")
    assert len(table) == 35 and table["curves"].isna().all()
    assert table["policies"].is_monotonic_decreasing


def test_suggestions_do_without_policies_that_cannot_be_had():
    table = epivane.suggest_donors(epivane.rounds("sample", start="2020-06-06"), "New York")
    assert table["policies"].isna().all()
    assert "New Jersey" in list(table["donor"][:3])


def test_the_long_run_distribution_by_hand():
    assert_allclose(Chain(np.zeros(1), np.zeros(2), np.array([[9.0, 1], [5, 5]])).long_run, [5 / 6, 1 / 6])
    assert_allclose(Chain(np.zeros(1), np.zeros(2), np.array([[0.0, 9], [1, 0]])).long_run, [0.5, 0.5])


def test_errors_that_persist_are_found_and_corrected_and_a_random_walks_are_not():
    smooth = epivane.rounds(frame(waves(12, 80, size=5000)), horizon=1, count=24)
    result = MarkovStudy(smooth, "last-value", states=3).run()
    assert result.answer.headline.startswith("The held-out errors across all regions persist. Correcting them helped")
    assert result.chain.counts.sum() == 12 * 15
    assert np.diag(result.chain.matrix).min() > 0.6
    assert list(result.states_over_time("R0")["date"]) == list(Step.WEEK.dates(smooth.origins[1], 16))

    walk = growing(*np.random.default_rng(0).normal(0, 0.1, (12, 80)), weeks=80)
    headline = MarkovStudy(epivane.rounds(walk, horizon=1, count=24), "last-value").run().answer.headline
    assert "show no clear pattern" in headline and "helped" not in headline


def test_the_held_out_correction_is_the_markov_models_and_other_states_train_nothing():
    study = MarkovStudy(epivane.rounds(TABLE, count=3), NETWORK, states=4)
    wrapped = epivane.Comparison(study.rounds, {"wrapped": epivane.MarkovCorrected(base=NETWORK, states=4)}).run()
    result = study.run()
    assert_allclose(values(result, "corrected by held-out errors"), values(wrapped, "wrapped"), 1e-3, 1)
    assert np.abs(values(result, "corrected by training errors") - values(wrapped, "wrapped")).max() > 1
    other = replace(study, states=2, errors="training", pooled=False)
    assert [job.key for job in other.jobs()] == [job.key for job in study.jobs()]


def test_the_stacks_are_the_stacking_model_and_the_median_is_the_members():
    study = EnsembleStudy(epivane.rounds(TABLE, count=2), [NETWORK, "straight-line", "baseline"], "cnn", seed=2)
    result = study.run()
    assert_array_equal(
        values(result, "stacking-cnn"), values(epivane.Comparison(study.rounds, study.stack).run(), "stacking-cnn")
    )
    assert {"stacking-dnn", "stacking-lstm"} < set(result.models)
    assert set(result.scores["forecasts"]) == {2 * 5 * 4}
    members = [values(result, name) for name in ("indrnn", "straight-line", "baseline")]
    assert_array_equal(values(result, "plain median")[:, 11], np.median(members, axis=0)[:, 11])


def test_a_member_that_fails_takes_its_ensembles_with_it():
    result = EnsembleStudy(epivane.rounds(TABLE, start=WEEKS[2], count=2), [NETWORK, "last-value"]).run()
    failed = result.scores.set_index("model")["failed_rounds"]
    assert failed.to_dict() == dict.fromkeys(result.models, 1) | {"baseline": 0, "last-value": 0}
    assert "too little history to teach a meta-learner" in str(result.answer)


def test_the_search_gives_its_trials_as_they_finish_and_backtests_the_best():
    study = MetaSearch(epivane.rounds(TABLE, count=2), ["straight-line", "last-value"], trials=8, widest=32)
    parts = list(study.parts())
    result = study.result(parts)
    assert sum(isinstance(part, Tried) for part in parts) == len(result.trials) == 8
    assert set(result.importances["setting"]) == {"layers", "units", "optimizer", "dropout"}
    layers, units = result.trials.loc[0, ["layers", "units"]]
    assert (
        result.costs["parameters"]["best of the search"] == 5 * units + (layers - 1) * (units + 1) * units + units + 1
    )


@pytest.mark.parametrize(
    ("study", "words"),
    [
        (lambda rounds: FineTuningStudy(rounds, "baseline"), "fixed rule"),
        (lambda rounds: FineTuningStudy(rounds, periods=[20]), "no round to test on"),
        (lambda rounds: FineTuningStudy(rounds, periods=[]), "at least one"),
        (lambda rounds: TransferStudy(rounds), "none is left to borrow from"),
        (lambda rounds: TransferStudy(replace(rounds, regions=("R0",)), "R0"), "cannot borrow from itself"),
        (lambda rounds: DonorStudy(rounds, count=4), "needs more than 4"),
        (lambda rounds: MarkovStudy(rounds, states=1), "2 or more"),
        (lambda rounds: MarkovStudy(rounds, errors="test"), "Choose from: held-out, training"),
        (lambda rounds: EnsembleStudy(rounds, ["gru"]), "two members or more"),
        (lambda rounds: EnsembleStudy(rounds, meta_learner="gru"), "Choose from: dnn, cnn, lstm"),
        (lambda rounds: EnsembleStudy("sample"), "starts from epivane.rounds"),
    ],
)
def test_bad_settings_are_refused_before_any_training(study, words):
    with pytest.raises(InputError, match=words):
        study(epivane.rounds(TABLE)).jobs()
