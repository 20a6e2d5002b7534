"""The claims of Ma et al. (2021). Each holds if it does on either reading of the test."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from epivane.models.published import MA
from epivane.papers.claims.judging import beats_naive, by_model
from epivane.papers.experiments.ma import CHOSEN_WINDOWS, EXPERIMENTS, HEADLINE, READINGS, THREE_DAYS, WINDOWS
from epivane.papers.findings import Protocol
from epivane.papers.paper import Claim, Paper, Verdict


def _on_each_reading(
    figure: Callable[[pd.DataFrame], float], bar: float, text: str, rows: pd.DataFrame, protocol: Protocol
) -> Verdict:
    one_step, recursive = (
        figure(by_model(rows[rows["experiment"].str.startswith(reading)], protocol)) for reading in READINGS
    )
    return Verdict(max(one_step, recursive) >= bar, text.format(one_step, recursive))


def _cut(table: pd.DataFrame) -> float:
    return float(100 * (1 - table[HEADLINE].mean() / table["lstm"].mean()))


def _countries_at_their_best(table: pd.DataFrame) -> float:
    errors = table[HEADLINE].droplevel("signal").unstack("region")
    return sum(str(errors[region].idxmin()).endswith(f"-{window}") for region, window in CHOSEN_WINDOWS.items())


_CUT = "It is cut by {:z.0f}% one step ahead, and by {:z.0f}% recursively."

PAPER = Paper(
    name="ma",
    authors="Ma et al. 2021",
    title="LSTM with Markov correction",
    citation=MA,
    idea="A small LSTM forecasts a country's running total of cases, and drifts further off the longer it runs. Its "
    "past errors are sorted into states, a Markov chain learns how one state follows another, and the error that the "
    "chain expects is taken off each forecast.",
    leak="Each series is scaled by its whole range, so the network is told how high the test days go.",
    sources=("jhu",),
    experiments=EXPERIMENTS,
    claims=(
        Claim(
            "The correction cuts the mean RMSE by over 60%.",
            "correction",
            {"experiment": READINGS, "metric": "rmse"},
            ("experiment", "region"),
            partial(_on_each_reading, _cut, 60, _CUT),
        ),
        Claim(
            "It cuts the mean error rate on three dates by over 75%, from 15.2% to 3.8%.",
            "correction",
            {"experiment": tuple(f"{reading}-{day}" for reading in READINGS for day in THREE_DAYS), "metric": "mape"},
            ("experiment", "region"),
            partial(_on_each_reading, _cut, 75, _CUT),
        ),
        Claim(
            "With the correction, the mean R² is over 0.96.",
            "correction",
            {"experiment": READINGS, "metric": "r2"},
            ("experiment", "region"),
            partial(
                _on_each_reading,
                lambda table: float(table[HEADLINE].mean()),
                0.96,
                "It is {:.2f} one step ahead, and {:.2f} recursively.",
            ),
        ),
        Claim(
            "The best windows are 9 days for the US, 7 for the United Kingdom, 10 for Brazil and 7 for Russia.",
            "windows",
            {
                "experiment": tuple(f"{reading}-window-{window}" for reading in READINGS for window in WINDOWS),
                "model": (HEADLINE, "last-value", "straight-line"),
                "metric": "rmse",
            },
            ("region", "experiment"),
            partial(
                _on_each_reading,
                _countries_at_their_best,
                len(CHOSEN_WINDOWS),
                "That is so for {} of the 4 countries one step ahead, and for {} recursively.",
            ),
        ),
        beats_naive(
            "It beats the naive forecasts one day ahead, by RMSE.",
            "correction",
            HEADLINE,
            {"experiment": "one-step", "metric": "rmse"},
            ("region",),
        ),
        beats_naive(
            "It beats them over all 100 days from one origin, by RMSE.",
            "correction",
            HEADLINE,
            {"experiment": "recursive", "metric": "rmse"},
            ("region",),
        ),
    ),
)
