"""Li, Wang and Ma (2022): Transformer-GCN against a plain Transformer, an LSTM and a GRU, under two losses.

The paper gives no window beyond a hint of a month, no batch size, no epochs and no scaling. We scale by the
training days, so nothing leaks. Its figures mix daily and cumulative counts, so both are run, one day ahead.
"""

from functools import partial

import pandas as pd

from epivane.core.progress import Progress, portion
from epivane.core.steps import Step
from epivane.models.catalog import MODELS
from epivane.models.published import LI_NETWORKS
from epivane.models.regression import Plan, regress
from epivane.papers.data import reported
from epivane.papers.findings import Figure, Findings, Protocol, Trial
from epivane.papers.framing import Framed, lessons
from epivane.papers.paper import Experiment, Run
from epivane.papers.product import ProductRun
from epivane.sources.dataset import Dataset
from epivane.sources.opening import open_dataset
from lightning_modules.schedule import Loss, Schedule

REGIONS = ("California", "New York", "Virginia")
COUNTS = ("daily", "cumulative")
LOSSES: tuple[Loss, ...] = ("mse", "mape")
WINDOWS = {"cases": 30, "deaths": 30, "vaccinations": 7}
HEADLINE, VARIANT = "transformer-gcn", "transformer-region-gcn"

# Percent by which its MAPE is below the plain Transformer's. The text names New York twice; the second is Virginia.
_PUBLISHED_CUTS = {
    "California": {"cases": 20, "deaths": 16.6, "vaccinations": 50},
    "New York": {"cases": 10, "deaths": 33.33, "vaccinations": 75},
    "Virginia": {"cases": 8, "deaths": 16.7, "vaccinations": 44.4},
}


def dataset(signal: str) -> Dataset:
    return open_dataset("vaccinations" if signal == "vaccinations" else "nyt")


def days(signal: str) -> tuple[pd.DatetimeIndex, pd.DatetimeIndex]:
    """The first 80% and the rest. The paper has 418 days by 22 April 2021, which count from 1 March 2020."""
    dates = pd.date_range("2021-01-13" if signal == "vaccinations" else "2020-03-01", "2021-05-05")
    split = int(0.8 * len(dates))
    return dates[:split], dates[split:]


def table(source: Dataset, signal: str, counts: str) -> pd.DataFrame:
    totals, (training, test) = reported(source, signal)[list(REGIONS)], days(signal)
    return (totals.diff() if counts == "daily" else totals).loc[training.union(test)]


def trial(counts: str, loss: Loss, region: str, signal: str, series: pd.Series) -> Trial:
    figure = Figure(f"{counts.capitalize()} {signal}, one day ahead, trained on MSE", f"{counts.capitalize()} {signal}")
    experiment, metrics = f"{counts}-{loss}-loss", ("mape", "mse")
    return Trial(experiment, region, signal, series, days(signal)[1], metrics, figure=figure if loss == "mse" else None)


def _plan(run: Run, loss: Loss) -> Plan:
    schedule = Schedule(loss, 1e-3, weight_decay=1e-6, one_cycle=not run.full)
    return Plan(schedule, batch_size=32, epochs=100) if run.full else Plan(schedule, batch_size=16, steps=200)


def networks(signal: str, counts: str, loss: Loss, run: Run, progress: Progress) -> Findings:
    findings, values, (training, test) = Findings(), table(dataset(signal), signal, counts), days(signal)
    series = [
        Framed(region, values[region].to_frame(signal), WINDOWS[signal], training[-1], Protocol.PAPER)
        for region in REGIONS
    ]
    trials = [trial(counts, loss, each.region, signal, each.series) for each in series]
    curves = Figure(f"Training on {loss.upper()}: {counts} {signal}", f"{loss.upper()}, scaled", "Step", "log-lines")
    errors = {}
    for number, architecture in enumerate(LI_NETWORKS):
        name, report = architecture.name, portion(progress, number, len(LI_NETWORKS))
        trained = regress(architecture, lessons(series), _plan(run, loss), run.seed, report)
        for each, tested, network in zip(series, trials, trained, strict=True):
            errors[name, each.region] = tested.score(findings, name, Protocol.PAPER, each.one_step(network, test))[
                "mape"
            ]
            stretch = len(network.losses) // 20
            smoothed = pd.Series(network.losses).rolling(stretch).mean().iloc[stretch - 1 :: stretch]
            findings.draw(curves, each.region, name, smoothed)
            tested.record(findings, name, Protocol.PAPER, {"final_loss": smoothed.iloc[-4:].mean()})
    for tested in trials:
        cut = 100 * (1 - errors[HEADLINE, tested.region] / errors["transformer", tested.region])
        published = {"mape_cut": _PUBLISHED_CUTS[tested.region][signal]}
        tested.record(findings, HEADLINE, Protocol.PAPER, {"mape_cut": cut}, published)
    return findings


def product(signal: str, name: str, run: Run, progress: Progress) -> Findings:
    """It has a loss of its own. Its rows stand beside those trained on MSE."""
    findings, source, (training, test) = Findings(), dataset(signal), days(signal)
    totals = ProductRun.train(MODELS[name], source, signal, Step.DAY, training[-1], run.seed, progress).one_step(test)
    daily = totals - reported(source, signal).shift(1).loc[test]
    for counts, predicted in zip(COUNTS, (daily, totals), strict=True):
        for region in REGIONS:
            tested = trial(counts, "mse", region, signal, table(source, signal, counts)[region])
            tested.score(findings, name, Protocol.PRODUCT, predicted[region], drawn=name == HEADLINE)
    return findings


EXPERIMENTS = (
    Experiment(
        "networks",
        "Four networks in three states",
        "Each is trained on the first 80% of the days to 5 May 2021, once on MSE and once on MAPE, and forecasts the "
        "rest, one day ahead. The paper mixes daily and cumulative counts, so both are run: daily-mse-loss is "
        "daily counts, trained on MSE. It gives no number of steps. Ours is only 200, which suits the small networks "
        "better: in that time the plain Transformer often fails to learn from MAPE, which flatters the cuts against "
        "it. Batch normalisation adds noise to Transformer-GCN's training loss.",
        tuple(partial(networks, signal, counts, loss) for signal in WINDOWS for counts in COUNTS for loss in LOSSES),
        effort=550,
    ),
    Experiment(
        "graphs",
        "epivane's Transformer-GCN, with a graph of time or of regions",
        "Each learns from all US states up to the same split, and forecasts the same days.",
        tuple(partial(product, signal, name) for signal in WINDOWS for name in (HEADLINE, VARIANT)),
        effort=110,
    ),
)
