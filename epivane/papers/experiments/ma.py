"""Ma et al. (2021): a 4-unit LSTM on daily totals, corrected by a Markov chain over its training errors.

The text ends the data on 31 December 2020, but its RMSE and R² fit only a test on the 100 days to 20 February.
It does not say whether that test is one step ahead or recursive, so both are run.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from epivane.core.progress import Progress, portion
from epivane.core.steps import WEEK, Step
from epivane.models.catalog import MODELS
from epivane.models.chain import Chain
from epivane.models.published import MA_LSTM
from epivane.models.regression import Plan, Regressor, regress
from epivane.papers.data import jhu_with, reported
from epivane.papers.experiments import ma_published
from epivane.papers.findings import Figure, Findings, Protocol, Trial
from epivane.papers.framing import BOTH, Framed, lessons
from epivane.papers.paper import Experiment, Run
from epivane.papers.product import ProductRun
from epivane.sources.dataset import Dataset
from lightning_modules.schedule import Schedule

CHOSEN_WINDOWS = {"US": 9, "United Kingdom": 7, "Brazil": 10, "Russia": 7}
WINDOWS = range(3, 16)
TRAINED_UNTIL = pd.Timestamp("2020-11-12")
TEST_DAYS = Step.DAY.dates_after(TRAINED_UNTIL, 100)
THREE_DAYS = ("2020-12-05", "2021-01-05", "2021-02-05")
READINGS = ("one-step", "recursive")
HEADLINE = "lstm-markov"

_EPOCHS = 50
_FORECASTS = {
    "one-step": Figure("Each day forecast from the day before", "Running total of cases"),
    "recursive": Figure("All 100 days forecast from 12 November 2020", "Running total of cases"),
}
_LOSS = Figure("Training loss by epoch", "Mean squared error, scaled", "Epoch", "log-lines")


def dataset() -> Dataset:
    """Its United Kingdom has no territories."""
    return jhu_with("United Kingdom", lambda province: province == "")


def totals(source: Dataset) -> pd.DataFrame:
    return reported(source, "cases").loc[pd.date_range("2020-03-01", TEST_DAYS[-1]), list(CHOSEN_WINDOWS)]


def trials(reading: str, region: str, series: pd.Series) -> list[Trial]:
    """The 100 days, then each of Table 4's three."""
    growth_over = WEEK if reading == "recursive" else None
    whole = Trial(reading, region, "cases", series, TEST_DAYS, ("rmse", "r2", "mape"), growth_over)
    days = [
        replace(whole, experiment=f"{reading}-{day}", scored=pd.DatetimeIndex([day]), metrics=("mape",))
        for day in THREE_DAYS
    ]
    return [replace(whole, figure=_FORECASTS[reading]), *days]


def forecasts(series: Framed, network: Regressor) -> dict[tuple[str, str], pd.Series]:
    """By reading and model. An error is the log of the truth over the forecast."""
    fitted = series.one_step(network, series.dates)
    errors = pd.Series(np.log(series.series[series.dates].clip(lower=1) / fitted.clip(lower=1)))
    # On an outbreak's first few cases, a relative error is enormous and says nothing.
    grown = series.series[series.training_dates] >= 0.1 * series.series[TRAINED_UNTIL]
    chain = Chain.of(errors[series.training_dates][grown].to_numpy()[None])
    from_yesterday = chain.expected(errors.shift(1)[TEST_DAYS].to_numpy(), 1)[:, 0]
    from_origin = chain.expected(np.array([errors[TRAINED_UNTIL]]), len(TEST_DAYS))[0]
    recursive = series.recursive(network, TEST_DAYS)
    return {
        ("one-step", "lstm"): fitted[TEST_DAYS],
        ("one-step", HEADLINE): fitted[TEST_DAYS] * np.exp(from_yesterday),
        ("recursive", "lstm"): recursive,
        ("recursive", HEADLINE): recursive * np.exp(from_origin),
    }


def _plan(run: Run) -> Plan:
    """The paper gives no batch size, but its loss has converged in 50 epochs, which at Adam's default takes 1."""
    if run.full:
        return Plan(Schedule("mse", 1e-3, one_cycle=False), batch_size=1, epochs=_EPOCHS)
    return Plan(Schedule("mse", 3e-2), batch_size=32, epochs=_EPOCHS)


def _trained(table: pd.DataFrame, window: int, run: Run, progress: Progress) -> list[tuple[Framed, Regressor]]:
    series = [
        Framed(region, table[region].to_frame("cases"), window, TRAINED_UNTIL, protocol)
        for region in table.columns
        for protocol in BOTH
    ]
    return list(zip(series, regress(MA_LSTM, lessons(series), _plan(run), run.seed, progress), strict=True))


def _published(model: str, region: str, window: int) -> dict[str, float]:
    place = WINDOWS.index(window)
    return {"rmse": ma_published.RMSE[model, region][place], "r2": ma_published.R2[model, region][place]}


def correction(run: Run, progress: Progress) -> Findings:
    findings, table = Findings(), totals(dataset())
    for number, (region, window) in enumerate(CHOSEN_WINDOWS.items()):
        outliers = ((table[region] - table[region].mean()).abs() > 3 * table[region].std()).sum()
        findings.record(
            ("three-sigma", region, "cases", "none", Protocol.REPORTED), {"outliers": outliers}, {"outliers": 0}
        )
        for series, network in _trained(table[[region]], window, run, portion(progress, number, len(CHOSEN_WINDOWS))):
            by_epoch = network.losses.reshape(_EPOCHS, -1).mean(axis=1)
            findings.draw(_LOSS, region, f"{series.protocol}, lstm", pd.Series(by_epoch, range(1, _EPOCHS + 1)))
            for (reading, model), predicted in forecasts(series, network).items():
                whole, *days = trials(reading, region, series.series)
                whole.score(findings, model, series.protocol, predicted, _published(model, region, window))
                for trial, rate in zip(days, ma_published.ERROR_RATES[model, region], strict=True):
                    trial.score(findings, model, series.protocol, predicted, {"mape": rate})
    return findings


def product(run: Run, progress: Progress) -> Findings:
    findings, source = Findings(), dataset()
    model = ProductRun.train(MODELS[HEADLINE], source, "cases", Step.DAY, TRAINED_UNTIL, run.seed, progress)
    for reading, predicted in zip(READINGS, (model.one_step(TEST_DAYS), model.ahead(TEST_DAYS)), strict=True):
        for region, series in totals(source).items():
            for trial in trials(reading, str(region), series):
                trial.score(findings, HEADLINE, Protocol.PRODUCT, predicted[str(region)])
    return findings


def sweep(run: Run, progress: Progress) -> Findings:
    findings, table = Findings(), totals(dataset())
    errors: dict[tuple[str, str, str], dict[int, float]] = {}
    for number, window in enumerate(WINDOWS):
        for series, network in _trained(table, window, run, portion(progress, number, len(WINDOWS))):
            for (reading, model), predicted in forecasts(series, network).items():
                trial = trials(reading, series.region, series.series)[0]
                trial = replace(trial, experiment=f"{reading}-window-{window}", metrics=("rmse", "r2"), figure=None)
                published = _published(model, series.region, window)
                scores = trial.score(findings, model, series.protocol, predicted, published)
                errors.setdefault((reading, series.region, f"{series.protocol}, {model}"), {})[window] = scores["rmse"]
                errors.setdefault((reading, series.region, f"published, {model}"), {})[window] = published["rmse"]
    for (reading, region, line), by_window in errors.items():
        figure = Figure(f"Error against the window, {reading}", "RMSE", "Window, in days", "log-lines")
        findings.draw(figure, region, line, pd.Series(by_window))
    return findings


EXPERIMENTS = (
    Experiment(
        "correction",
        "The LSTM with and without the correction",
        "Each country's LSTM is trained on daily totals from 1 March to 12 November 2020, and tested on the next 100 "
        "days. The paper does not say whether each day is forecast from the day before (one-step) or all from the "
        "start (recursive), so both are run.",
        (correction, product),
        effort=20,
    ),
    Experiment("windows", "The length of the window", "The same, with windows of 3 to 15 days.", (sweep,), effort=20),
)
