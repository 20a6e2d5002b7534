"""The Markov correction page's figures."""

from functools import partial

import streamlit as st

from epivane.analysis.correction import CORRECTED, UNCORRECTED, Corrections
from epivane.charts.chain import matrix_chart, states_chart
from epivane.charts.skill import bar_chart
from epivane.ui.figures import annotated, show_chart
from epivane.ui.studies.report import show_by_horizon, show_forecasts, show_ratios, show_scores


def show_chain(result: Corrections, region: str) -> None:
    if not result.chain.counts.any():
        return
    show_chart(
        "Error states over time",
        f"{region}'s {result.study.errors} errors one {result.rounds.step} ahead, up to the last fit. The unit is the "
        "distance from a forecast's median to its 90% quantile.",
        result.states_over_time(region),
        lambda table: annotated(states_chart(table, list(result.chain.edges)), table["date"], result.rounds, region),
    )
    with st.grid(2, min_column_width=420):
        caption = "The chance of each move, over the number counted. Errors that persist lie on the diagonal."
        show_chart("Transition matrix", caption, result.transitions, matrix_chart)
        states = result.states
        names = [
            f"{state}: mean error {mean:+.2f}"
            for state, mean in zip(states["state"], states["mean_error"], strict=True)
        ]
        show_chart(
            "Long-run distribution",
            "Where the chain settles. The states are cut to hold equal shares, so it is seldom far from even.",
            states.assign(name=names),
            partial(bar_chart, label="name", value="long_run", title="Share of the time", format=".0%"),
        )


def show_correction(result: Corrections, region: str) -> None:
    with st.grid(2, min_column_width=420):
        show_ratios("Out of sample", result, UNCORRECTED, "no correction")
        show_by_horizon(result, UNCORRECTED, "no correction")
    show_forecasts(result, region, [UNCORRECTED, CORRECTED[result.study.errors]])
    show_scores(result)
