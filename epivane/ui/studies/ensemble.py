"""The Ensemble page's figures."""

from functools import partial

import streamlit as st

from epivane.analysis.ensemble import Ensembles
from epivane.analysis.meta_search import Searched
from epivane.charts.skill import bar_chart, scatter_chart
from epivane.ui.figures import show_chart, show_table
from epivane.ui.studies.report import show_by_horizon, show_ratios, show_scores

_OUTCOMES = ("finished", "pruned", "diverged")


def show_ensembles(result: Ensembles) -> None:
    with st.grid(2, min_column_width=420):
        if best := result.best_member:
            show_ratios("Ensembles beside their members", result, best, "the best member")
        show_by_horizon(result)
    show_scores(result)


def show_search(result: Searched) -> None:
    with st.grid(2, min_column_width=420):
        show_chart(
            "Trials in turn",
            "The share of the members' error that each explained, in folds that follow its training. Under 0 is "
            "worse than no meta-learner. A trial that lags is pruned before its last fold, so its R² "
            "cannot be set against a finished one's.",
            result.trials,
            partial(
                scatter_chart,
                columns=("outcome", "trial", "r2"),
                x_title="Trial",
                y_title="R²",
                kinds=_OUTCOMES,
                format=".2~f",
            ),
        )
        show_chart(
            "Which settings mattered",
            "How much each sets the best quarter of the trials apart. With few trials it is a rough guide.",
            result.importances,
            partial(bar_chart, label="setting", value="importance", title="Importance", format=".0%"),
        )
    columns = {
        name: name.capitalize() for name in ("trial", "layers", "units", "optimizer", "dropout", "folds", "outcome")
    }
    show_table(
        "Trials",
        "Best first, of those that finished.",
        result.trials,
        columns | {"r2": st.column_config.NumberColumn("R²", format="%.3f")},
    )
    if len(result.models) > 1:
        show_scores(result)
