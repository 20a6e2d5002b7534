"""Ben Yahia et al. (2021): three learners, three meta-learners over them, and China's networks used in Tunisia.

The paper does not say whether its counts are daily or cumulative, so both are run. It names no scaling; we give
its protocol each country's whole range, as the other papers' is. Its meta-learners see in-sample predictions.
The leak-free run scales by the training days, and predicts out of folds in time order.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats
from epivane.core.progress import Progress, portion
from epivane.core.steps import Step
from epivane.evaluation.search import GRID, Search, folds
from epivane.models.catalog import find_model
from epivane.models.published import BEN_YAHIA_NETWORKS
from epivane.models.regression import Examples, Plan, Regressor, regress
from epivane.models.transfer import Transferred
from epivane.papers.data import reported
from epivane.papers.findings import Figure, Findings, Protocol, Trial
from epivane.papers.framing import BOTH, Framed
from epivane.papers.paper import Experiment, Run
from epivane.papers.product import ProductRun
from epivane.sources.dataset import Dataset
from epivane.sources.opening import open_dataset
from lightning_modules.schedule import Schedule

REGIONS = ("Tunisia", "China")
COUNTS = ("daily", "cumulative")
WINDOW = 3
TRAINED_UNTIL = pd.Timestamp("2020-09-11")
TEST_DAYS = Step.DAY.dates_after(TRAINED_UNTIL, 59)
HEADLINE = "stacking-dnn"

# Its "accuracy" is read as R². Its commas are read as decimal points, and its RMSE has no stated unit.
_PUBLISHED = {
    ("alone", "Tunisia"): {"r2": 0.97, "rmse": 2.396},
    ("alone", "China"): {"r2": 0.92, "rmse": 5.43},
    ("transfer", "Tunisia"): {"r2": 0.99, "rmse": 2.1736},
}


def table(source: Dataset, region: str, counts: str) -> pd.DataFrame:
    signals = ("cases", "recovered", "deaths")
    totals = pd.DataFrame({signal: reported(source, signal)[region] for signal in signals})
    totals = totals[totals.index <= TEST_DAYS[-1]]
    return totals.diff().iloc[1:] if counts == "daily" else totals


def trial(scenario: str, region: str, counts: str, series: pd.Series) -> Trial:
    title = "China's networks in Tunisia" if scenario == "transfer" else "Each country alone"
    figure = Figure(f"{title}: {counts} cases, one day ahead", f"{counts.capitalize()} cases")
    return Trial(f"{scenario}-{counts}", region, "cases", series, TEST_DAYS, ("rmse", "r2"), figure=figure)


def _plan(run: Run, kind: str) -> Plan:
    """The paper gives no schedule. The full one is 100 epochs at Keras's defaults; the short one fits as well."""
    if run.full:
        return Plan(Schedule("mse", 1e-3, one_cycle=False), batch_size=32, epochs=100)
    return Plan(Schedule("mse", 3e-3), batch_size=32, steps={"lstm": 400, "search": 200}.get(kind, 1000))


def _side_by_side(learners: list[Regressor], inputs: Floats) -> Floats:
    """The learners' predictions, as a meta-learner's three time steps."""
    return np.stack([learner.predict(inputs) for learner in learners], axis=1)[..., None]


@dataclass(frozen=True)
class _Learners:
    networks: list[Regressor]
    predictions: Examples  # for the meta-learners to train on


def _learners(series: Framed, run: Run, progress: Progress) -> _Learners:
    inputs, targets = series.examples()
    everything = np.arange(len(targets))
    splits = [] if series.protocol is Protocol.LEAKING else list(folds(len(targets)))
    lessons = [Examples(inputs[rows], targets[rows]) for rows in (everything, *(train for train, _ in splits))]
    by_kind = [
        regress(architecture, lessons, _plan(run, kind), run.seed, portion(progress, number, len(BEN_YAHIA_NETWORKS)))
        for number, (kind, architecture) in enumerate(BEN_YAHIA_NETWORKS.items())
    ]
    final, *by_fold = map(list, zip(*by_kind, strict=True))
    tested = list(zip(by_fold, (test for _, test in splits), strict=True)) or [(final, everything)]
    predictions = np.concatenate([_side_by_side(networks, inputs[rows]) for networks, rows in tested])
    return _Learners(final, Examples(predictions, np.concatenate([targets[rows] for _, rows in tested])))


def stack(region: str, counts: str, protocol: Protocol, run: Run, progress: Progress) -> Findings:
    findings, source = Findings(), open_dataset("jhu")
    series = {name: Framed(name, table(source, name, counts), WINDOW, TRAINED_UNTIL, protocol) for name in REGIONS}
    learners = _learners(series[region], run, portion(progress, 0, 2))
    networks = {network.architecture.name: network for network in learners.networks}
    for number, (kind, architecture) in enumerate(BEN_YAHIA_NETWORKS.items()):
        report = portion(portion(progress, 1, 2), number, len(BEN_YAHIA_NETWORKS))
        [networks[f"stacking-{kind}"]] = regress(
            architecture, [learners.predictions], _plan(run, kind), run.seed, report
        )

    tests = [trial("alone", region, counts, series[region].series)]
    if region == "China":
        tests.append(trial("transfer", "Tunisia", counts, series["Tunisia"].series))
        if protocol is Protocol.LEAKING:
            # "Tunisia data" as the test may mean all of it, though China's training runs to September.
            whole = series["Tunisia"].dates
            tests.append(replace(tests[-1], experiment=f"transfer-all-days-{counts}", dates=whole, figure=None))
    for tested in tests:
        scenario, target = tested.experiment.partition("-")[0], tested.region
        windows = series[target].examples(tested.dates).inputs
        stacked = _side_by_side(learners.networks, windows)
        for name, network in networks.items():
            inputs = stacked if name.startswith("stacking") else windows
            predicted = series[target].unscaled(network.predict(inputs), tested.dates)
            published = _PUBLISHED[scenario, target] if name == HEADLINE else None
            tested.score(findings, name, protocol, predicted, published, drawn=name == HEADLINE)
            times = {"seconds": network.seconds, "prediction_seconds": network.seconds_to_predict(inputs)}
            tested.record(findings, name, protocol, times)
    return findings


def product(scenario: str, run: Run, progress: Progress) -> Findings:
    findings, source = Findings(), open_dataset("jhu")
    model = find_model(HEADLINE) if scenario == "alone" else Transferred(base=find_model(HEADLINE), donor="China")
    totals = ProductRun.train(model, source, "cases", Step.DAY, TRAINED_UNTIL, run.seed, progress).one_step(TEST_DAYS)
    daily = totals - reported(source, "cases").shift(1).loc[TEST_DAYS]
    for region in REGIONS if scenario == "alone" else ("Tunisia",):
        for counts, predicted in zip(COUNTS, (daily, totals), strict=True):
            tested = trial(scenario, region, counts, table(source, region, counts)["cases"])
            tested.score(findings, HEADLINE, Protocol.PRODUCT, predicted[region])
    return findings


def search(region: str, protocol: Protocol, stacked: bool, kind: str, run: Run, progress: Progress) -> Findings:
    """On the daily counts of the training days. Meta-learners have no window, and stand on the paper's learners."""
    findings = Findings()
    series = Framed(region, table(open_dataset("jhu"), region, "daily"), WINDOW, TRAINED_UNTIL, protocol)
    predictions = _learners(series, run, lambda share: progress(0)).predictions if stacked else None
    architecture = BEN_YAHIA_NETWORKS[kind]
    model = f"stacking-{kind}" if stacked else architecture.name
    name = f"search-{region.lower()}-{model}-{protocol}"
    folder = run.folder if run.folder and run.folder.is_dir() else None  # a cluster's workers may not see it
    journal = folder and folder / f"{name}-seed-{run.seed}{'-full' * run.full}.jsonl"
    trials = Search(
        architecture,
        lambda window: predictions or replace(series, window=window).examples(),
        _plan(run, "search"),
        run.seed,
        random_folds=protocol is Protocol.LEAKING,
        grid={**GRID, "window": (WINDOW,)} if stacked else GRID,
    ).run(run.trials, journal, progress)
    findings.tables[name] = trials
    best = {metric: trials[metric].iloc[0] for metric in ("r2", "window", "layers", "units", "dropout")}
    chosen = {"window": WINDOW, "layers": 3, "units": architecture.widths[0], "dropout": architecture.dropout}
    published = chosen if protocol is Protocol.LEAKING and not stacked else None
    findings.record(("search", region, "cases", model, protocol), best, published)
    return findings


EXPERIMENTS = (
    Experiment(
        "stacking",
        "Learners and meta-learners, alone and from China to Tunisia",
        "The last three days' cases, recoveries and deaths forecast the next day's cases. Training ends on 11 "
        "September 2020, and the test is the next 59 days. The paper does not say whether counts are daily or "
        "cumulative, so both are run. The meta-learners' names start with stacking; stacked-lstm is the learner of "
        "three layers.",
        (
            *(partial(stack, region, counts, protocol) for region in REGIONS for counts in COUNTS for protocol in BOTH),
            partial(product, "alone"),
            partial(product, "transfer"),
        ),
        effort=280,
    ),
    Experiment(
        "search",
        "The search over the paper's grid",
        "Windows, layers, units, optimizers and dropout, chosen by R² in five folds.",
        tuple(
            partial(search, region, protocol, stacked, kind)
            for stacked in (False, True)
            for region in REGIONS
            for protocol in BOTH
            for kind in BEN_YAHIA_NETWORKS
        ),
        effort=math.inf,
        is_search=True,
    ),
)
