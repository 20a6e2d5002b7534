"""Hong et al. (2021): seven networks on weekly totals, before and after fine-tuning.

The authors feed the window as one time step of 45 features, and scale by the whole series, test weeks included.
"""

from dataclasses import replace
from functools import partial

import pandas as pd

from epivane.core.progress import Progress, portion
from epivane.core.steps import Step
from epivane.models.architectures import Convolutional, Recurrent
from epivane.models.catalog import MODELS
from epivane.models.published import HONG_NETWORKS, INDRNN
from epivane.models.regression import Plan, Regressor, regress
from epivane.papers.data import jhu_with, reported
from epivane.papers.findings import Figure, Findings, Protocol, Trial
from epivane.papers.framing import BOTH, Framed, lessons
from epivane.papers.paper import Experiment, Run
from epivane.papers.product import ProductRun
from epivane.sources.dataset import Dataset
from lightning_modules.schedule import Schedule

REGIONS = ("US", "India", "Brazil", "France", "Russia", "China", "World")
SIGNALS = ("cases", "deaths")
WINDOW, WINDOWS = 45, range(5, 46, 4)
TRAINED_UNTIL = pd.Timestamp("2021-03-13")
SIX_WEEKS = Step.WEEK.dates_after(TRAINED_UNTIL, 6)
FORECAST_WEEKS = Step.WEEK.dates_after(SIX_WEEKS[-1], 4)
SPLITS = {tuned: f"tune-{tuned}-test-{6 - tuned}" for tuned in (1, 3, 5)}
HEADLINE = "fine-tuned-indrnn"

# MAPE in percent. For the other countries the text gives only a bound, which stands in its place.
_BOUNDS = {"test": 1.2, "validation": 6.2}
_PUBLISHED = {
    ("test", "France", "cases"): {"mape": 5.89},
    ("test", "India", "deaths"): {"mape": 2.99},
    ("test", "China", "deaths"): {"mape": 0.04, "rmse": 2.0},
    ("validation", "France", "cases"): {"mape": 11.53},
    ("validation", "India", "deaths"): {"mape": 13.92},
    ("validation", "China", "deaths"): {"mape": 0.05, "rmse": 1.17},
    ("last-week", "World", "cases"): {"mape": 2.81},
    ("last-week", "World", "deaths"): {"mape": 2.3},
}

_SWEEP = Figure("Error in India against the window", "MAPE, %", "Window, in weeks", "log-lines")
_TUNING = Figure("Error in India against the weeks tuned on", "MAPE, %", "Weeks tuned on", "log-lines")
_FORECASTS = Figure("Four weeks from 24 April 2021", "Running total")


def dataset() -> Dataset:
    """Its China is the mainland."""
    return jhu_with("China", lambda province: province not in ("Hong Kong", "Macau", "Unknown"))


def weekly_totals(source: Dataset) -> dict[tuple[str, str], pd.Series]:
    """Saturdays, from each series' first that is not zero."""
    saturdays = pd.date_range("2020-01-25", FORECAST_WEEKS[-1], freq="7D")
    tables = {signal: reported(source, signal).loc[saturdays] for signal in SIGNALS}
    series = {(region, signal): tables[signal][region].rename(signal) for region in REGIONS for signal in SIGNALS}
    return {key: totals[totals > 0] for key, totals in series.items()}


def framed(totals: dict[tuple[str, str], pd.Series], regions: tuple[str, ...], window: int = WINDOW) -> list[Framed]:
    return [
        Framed(region, series[series.index <= SIX_WEEKS[-1]].to_frame(), window, TRAINED_UNTIL, protocol, flat=True)
        for (region, _), series in totals.items()
        if region in regions
        for protocol in BOTH
    ]


def country_trials(region: str, signal: str, series: pd.Series) -> list[Trial]:
    test = Trial("test", region, signal, series, SIX_WEEKS[-1:], ("rmse", "mape"))
    validation = replace(test, experiment="validation", dates=FORECAST_WEEKS, growth_over=1, figure=_FORECASTS)
    last_week = replace(validation, experiment="last-week", scored=FORECAST_WEEKS[-1:], metrics=("mape",), figure=None)
    return [test, validation, last_week] if region == "World" else [test, validation]


def _plan(run: Run, is_deep: bool = False) -> Plan:
    """The short one takes full batches until the training loss is as low as the paper's schedule brings it."""
    if run.full:
        return Plan(Schedule("mse", 1e-3, one_cycle=False), batch_size=1, epochs=3000)
    return Plan(Schedule("mse", 1e-2), batch_size=None, steps=400 if is_deep else 1200)


def _trained(
    architecture: Recurrent | Convolutional, series: list[Framed], run: Run, progress: Progress
) -> list[Regressor]:
    return regress(architecture, lessons(series), _plan(run, is_deep=len(architecture.widths) > 1), run.seed, progress)


def _tuned(
    series: list[Framed], networks: list[Regressor], weeks: int, run: Run, progress: Progress
) -> list[Regressor]:
    latest = [each.examples(SIX_WEEKS[:weeks]) for each in series]
    return regress(networks[0].architecture, latest, _plan(run), run.seed, progress, tuning=networks)


def sweep(architecture: Recurrent | Convolutional, run: Run, progress: Progress) -> Findings:
    findings, totals = Findings(), weekly_totals(dataset())
    errors: dict[str, dict[int, float]] = {}
    for number, window in enumerate(WINDOWS):
        series = framed(totals, ("India",), window)
        networks = _trained(architecture, series, run, portion(progress, number, len(WINDOWS)))
        for each, network in zip(series, networks, strict=True):
            trial = Trial(f"window-{window}", "India", each.signal, each.series, SIX_WEEKS, ("rmse", "mape"))
            scores = trial.score(findings, architecture.name, each.protocol, each.one_step(network, SIX_WEEKS))
            errors.setdefault(f"{each.signal}, {each.protocol}", {})[window] = scores["mape"]
    for panel, by_window in errors.items():
        findings.draw(_SWEEP, panel, architecture.name, pd.Series(by_window))
    return findings


def fine_tuning(architecture: Recurrent | Convolutional, run: Run, progress: Progress) -> Findings:
    findings, series = Findings(), framed(weekly_totals(dataset()), ("India",))
    networks = _trained(architecture, series, run, portion(progress, 0, 4))
    errors: dict[tuple[str, str], dict[int, float]] = {}
    for number, (weeks, experiment) in enumerate(SPLITS.items(), 1):
        tuned = _tuned(series, networks, weeks, run, portion(progress, number, 4))
        for each, before, after in zip(series, networks, tuned, strict=True):
            trial = Trial(experiment, "India", each.signal, each.series, SIX_WEEKS[weeks:], ("rmse", "mape"))
            for name, network in ((architecture.name, before), (f"fine-tuned-{architecture.name}", after)):
                scores = trial.score(findings, name, each.protocol, each.one_step(network, trial.dates))
                trial.record(findings, name, each.protocol, {"parameters": network.size, "seconds": network.seconds})
            errors.setdefault((f"{each.signal}, {each.protocol}", name), {})[weeks] = scores["mape"]
    for (panel, name), by_weeks in errors.items():
        findings.draw(_TUNING, panel, name, pd.Series(by_weeks))
    return findings


def countries(run: Run, progress: Progress) -> Findings:
    findings, totals = Findings(), weekly_totals(dataset())
    series = framed(totals, REGIONS)
    networks = _trained(INDRNN, series, run, portion(progress, 0, 2))
    for each, network in zip(series, _tuned(series, networks, 5, run, portion(progress, 1, 2)), strict=True):
        predicted = pd.concat([each.one_step(network, SIX_WEEKS[-1:]), each.recursive(network, FORECAST_WEEKS)])
        for trial in country_trials(each.region, each.signal, totals[each.region, each.signal]):
            bound = {} if each.region == "World" else {"mape": _BOUNDS[trial.experiment]}
            published = _PUBLISHED.get((trial.experiment, each.region, each.signal), bound)
            trial.score(findings, HEADLINE, each.protocol, predicted, published)
    return findings


def product(run: Run, progress: Progress) -> Findings:
    findings, source = Findings(), dataset()
    totals = weekly_totals(source)
    for number, signal in enumerate(SIGNALS):
        report = portion(progress, number, len(SIGNALS))
        model = ProductRun.train(MODELS[HEADLINE], source, signal, Step.WEEK, SIX_WEEKS[-2], run.seed, report)
        predicted = pd.concat([model.one_step(SIX_WEEKS[-1:]), model.ahead(FORECAST_WEEKS)])
        for region in REGIONS:
            for trial in country_trials(region, signal, totals[region, signal]):
                trial.score(findings, HEADLINE, Protocol.PRODUCT, predicted[region])
    return findings


EXPERIMENTS = (
    Experiment(
        "fine-tuning",
        "Seven networks in India, before and after fine-tuning",
        "Each network is trained on weekly totals up to 13 March 2021. Its last layers are then tuned on 1, 3 or 5 of "
        "the next six weeks, and it forecasts the rest, one week ahead: tune-1-test-5 is tuned on one and tested "
        "on five. The three deep networks end in a sigmoid, so they cannot pass the top of their scale. Without the "
        "leak, that is the total of 13 March, and they all stop there.",
        tuple(partial(fine_tuning, architecture) for architecture in HONG_NETWORKS),
        effort=100,
    ),
    Experiment(
        "countries",
        "Six countries and the world",
        "The IndRNN, tuned on five weeks, is tested on the week ending 24 April 2021. It then forecasts four weeks "
        "from its own forecasts, which the paper calls validation.",
        (countries, product),
        effort=10,
    ),
    Experiment(
        "windows",
        "The length of the window",
        "Each network reads 5 to 45 weeks of India's totals, and forecasts the six weeks after 13 March 2021, one week "
        "ahead, without tuning.",
        tuple(partial(sweep, architecture) for architecture in HONG_NETWORKS),
        effort=390,
    ),
)
