"""Pandianchery et al. (2022): an LSTM trained on Maharashtra's active cases, used in every state, and looked into.

Its 203 test days fit a split in half with a window of 8, which it feeds as one time step. Each state is scaled
by its whole range. The table of windows and widths that it tried is not in the text, so ours surround its choice.
"""

from dataclasses import replace
from functools import partial

import pandas as pd

from epivane.core.progress import Progress, portion
from epivane.core.steps import Step
from epivane.models.catalog import MODELS
from epivane.models.published import PANDIANCHERY_LSTM, pandianchery_networks
from epivane.models.regression import Plan, Regressor, regress
from epivane.models.transfer import Transferred
from epivane.papers.data import reported
from epivane.papers.findings import Figure, Findings, Protocol, Trial, naive_forecasts
from epivane.papers.framing import BOTH, Framed, lessons
from epivane.papers.paper import Experiment, Run
from epivane.papers.product import ProductRun
from epivane.sources.opening import open_dataset
from lightning_modules.schedule import Schedule

DONOR = "Maharashtra"
WINDOW, WINDOWS, WIDTHS = 8, (4, 8, 12), (50, 100, 150, 200)
DAYS = pd.date_range("2020-06-10", "2021-08-04")
TRAINED_UNTIL, TEST_DAYS = DAYS[len(DAYS) // 2 - 1], DAYS[len(DAYS) // 2 + WINDOW :]
INDIA_DAYS = pd.date_range("2021-02-09", "2021-12-15")
THIRD_WAVE = pd.date_range("2021-12-16", "2022-03-05")
EXPLAINED = ("Kerala", "Chhattisgarh", "Gujarat", "Karnataka", "Tamil Nadu")
LOCAL = PANDIANCHERY_LSTM.name  # the paper's approach 2
HEADLINE = f"transferred-{LOCAL}"  # its approach 1

_STATES = Figure("Five states, one day ahead", "Active cases")
_INDIA = Figure("India, one day ahead", "Active cases")
_WAVE = Figure("India, forecast from 15 December 2021", "Active cases")
_EXTREMES = Figure(
    "The extreme outputs of the LSTM against the true curve, paper-leaking", "Share of the highest in the state"
)


def active_cases() -> pd.DataFrame:
    return reported(open_dataset("india"), "active")


def state_trial(region: str, series: pd.Series) -> Trial:
    figure = _STATES if region in EXPLAINED else None
    return Trial("states", region, "active", series, TEST_DAYS, ("mae", "rmse"), figure=figure)


def india_trials(series: pd.Series) -> tuple[Trial, Trial]:
    one_step = Trial("india", "India", "active", series, INDIA_DAYS, ("mae", "rmse"), figure=_INDIA)
    return one_step, replace(one_step, experiment="third-wave", dates=THIRD_WAVE, growth_over=1, figure=_WAVE)


def _framed(table: pd.DataFrame, region: str, protocol: Protocol, window: int = WINDOW) -> Framed:
    return Framed(region, table[region][DAYS].to_frame("active"), window, TRAINED_UNTIL, protocol, flat=True)


def _plan(run: Run, steps: int) -> Plan:
    """The paper gives no schedule. At Keras's defaults, the training loss takes about 1,000 epochs to settle."""
    if run.full:
        return Plan(Schedule("mse", 1e-3, one_cycle=False), batch_size=32, epochs=1000)
    return Plan(Schedule("mse", 2e-2), batch_size=32, steps=steps)


def networks(width: int, run: Run, progress: Progress) -> Findings:
    findings, table = Findings(), active_cases()
    settings = [(window, architecture) for window in WINDOWS for architecture in pandianchery_networks(width)]
    for number, (window, architecture) in enumerate(settings):
        series = [_framed(table, DONOR, protocol, window) for protocol in BOTH]
        trained = regress(
            architecture, lessons(series), _plan(run, 1500), run.seed, portion(progress, number, len(settings))
        )
        trial = replace(state_trial(DONOR, table[DONOR]), experiment=f"window-{window}-units-{width}")
        for each, network in zip(series, trained, strict=True):
            trial.score(findings, architecture.name, each.protocol, each.one_step(network, TEST_DAYS))
    return findings


def states(protocol: Protocol, run: Run, progress: Progress) -> Findings:
    findings, table = Findings(), active_cases()
    series = {region: _framed(table, region, protocol) for region in table.columns.drop("India")}
    trained = regress(PANDIANCHERY_LSTM, lessons(list(series.values())), _plan(run, 4000), run.seed, progress)
    local = dict(zip(series, trained, strict=True))
    for region, each in series.items():
        trial = state_trial(region, table[region])
        both = {HEADLINE: local[DONOR], LOCAL: local[region]}
        for name, network in both.items():
            trial.score(findings, name, protocol, each.one_step(network, TEST_DAYS))
        if region in EXPLAINED:
            _explain(findings, trial, each, both)

    # The leaking range runs to the last day scored, and the leak-free one to the day before the first.
    days = table["India"][table.index <= INDIA_DAYS[-1]].to_frame("active")
    india = Framed("India", days, WINDOW, INDIA_DAYS[0] - pd.Timedelta(days=1), protocol, flat=True)
    one_step, wave = india_trials(table["India"])
    one_step.score(findings, HEADLINE, protocol, india.one_step(local[DONOR], INDIA_DAYS), {"mae": 19_547.95})
    # By the time of this forecast, all those days are in the past.
    predicted = replace(india, trained_until=INDIA_DAYS[-1]).recursive(local[DONOR], THIRD_WAVE)
    _score_wave(findings, wave, protocol, predicted)
    return findings


def _score_wave(findings: Findings, trial: Trial, protocol: Protocol, predicted: pd.Series) -> None:
    trial.score(findings, HEADLINE, protocol, predicted)
    trial.record(findings, HEADLINE, protocol, {"peak": predicted.max()}, {"peak": 300_000})
    for name, naive in naive_forecasts(trial.series, THIRD_WAVE, trial.growth_over).items():
        trial.record(findings, name, Protocol.NAIVE, {"peak": naive.max()})
    trial.record(findings, "none", Protocol.REPORTED, {"peak": trial.series[THIRD_WAVE].max()})


def _explain(findings: Findings, trial: Trial, series: Framed, networks: dict[str, Regressor]) -> None:
    """Each day's largest and smallest output over the 150 units, and how closely they follow the truth."""
    windows, truth = series.examples(TEST_DAYS).inputs, trial.series[TEST_DAYS]
    by_network = {name: pd.DataFrame(network.activations(windows), TEST_DAYS) for name, network in networks.items()}
    top = max(outputs.abs().max().max() for outputs in by_network.values())  # one scale, so that the two compare
    for name, outputs in by_network.items():
        largest, smallest = outputs.max(axis="columns"), outputs.min(axis="columns")
        likeness = {"correlation": (truth.corr(largest) + truth.corr(-smallest)) / 2}
        replace(trial, experiment="activations").record(findings, name, series.protocol, likeness)
        if series.protocol is not Protocol.LEAKING:
            continue
        panel = f"{series.region}, trained on {DONOR if name == HEADLINE else 'itself'}"
        findings.draw(_EXTREMES, panel, "Reported", truth / truth.max())
        findings.draw(_EXTREMES, panel, "Largest output", largest / top)
        findings.draw(_EXTREMES, panel, "Smallest output, negated", -smallest / top)
        figure = Figure(f"The LSTM's 150 outputs in {series.region}, paper-leaking", "Output", kind="heat-map")
        for unit, values in outputs.items():
            findings.draw(figure, panel, str(unit), values)


def product(run: Run, progress: Progress) -> Findings:
    findings, source = Findings(), open_dataset("india")
    table, transferred = reported(source, "active"), Transferred(base=MODELS[LOCAL], donor=DONOR)
    model = ProductRun.train(transferred, source, "active", Step.DAY, TRAINED_UNTIL, run.seed, progress)
    predicted = model.one_step(pd.date_range(TEST_DAYS[0], INDIA_DAYS[-1]))
    for region in table.columns.drop("India"):
        state_trial(region, table[region]).score(findings, HEADLINE, Protocol.PRODUCT, predicted[region])
    one_step, wave = india_trials(table["India"])
    one_step.score(findings, HEADLINE, Protocol.PRODUCT, predicted["India"])
    _score_wave(findings, wave, Protocol.PRODUCT, model.ahead(THIRD_WAVE)["India"])
    return findings


EXPERIMENTS = (
    Experiment(
        "states",
        "Maharashtra's LSTM against each state's own",
        "Each LSTM is trained on active cases from 10 June 2020 to 5 January 2021, and forecasts 203 days, one day "
        "ahead. Maharashtra's is then used for all of India, and run on from 15 December 2021 on its own forecasts.",
        (*(partial(states, protocol) for protocol in BOTH), product),
        effort=150,
    ),
    Experiment(
        "networks",
        "Six networks in Maharashtra",
        "A simple RNN, an LSTM and a GRU, in one layer and in two, with 50 to 200 units and windows of 4 to 12 days.",
        tuple(partial(networks, width) for width in WIDTHS),
        effort=150,
    ),
)
