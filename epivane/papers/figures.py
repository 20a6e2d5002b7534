"""A reproduction's figures and claims as charts, and as files."""

import re
from pathlib import Path

import altair as alt
import pandas as pd

from epivane.charts import panels
from epivane.papers.findings import Figure, Findings
from epivane.papers.paper import Claim, Paper
from epivane.papers.results import evidence, rows_of

METRICS = {
    "rmse": "RMSE",
    "mse": "MSE",
    "mae": "MAE",
    "mape": "MAPE, %",
    "r2": "R²",
    "mape_cut": "MAPE below the plain Transformer's, %",
    "final_loss": "Training loss in the last fifth of the steps",
    "parameters": "Parameters",
    "seconds": "Seconds to train",
    "window": "Window, in days",
    "correlation": "Correlation with the true curve",
    "peak": "Peak of active cases",
}


def figure_charts(figure: Figure, findings: Findings) -> list[alt.Chart]:
    """One for each panel."""
    table = findings.table_of(figure)
    lines = list(table["line"].unique())
    return [
        panels.heat_map(rows, str(title), figure.y_title)
        if figure.kind == "heat-map"
        else panels.line_chart(rows, str(title), figure.x_title, figure.y_title, lines, log=figure.kind == "log-lines")
        for title, rows in table.groupby("panel", sort=False)
    ]


def claim_chart(claim: Claim, results: pd.DataFrame) -> alt.LayerChart:
    table, title = evidence(claim, results), METRICS[str(claim.where["metric"])]
    if claim.where["metric"] == "r2":  # it has no floor, and the claims are about values near 1
        floored = {name: table[name].clip(lower=-1).to_numpy() for name in ("value", "lowest", "highest")}
        table, title = table.assign(**floored), f"{title} (all below -1 are drawn at -1)"
    return panels.dot_chart(table, title)


def save_figures(paper: Paper, findings: Findings, results: pd.DataFrame, folder: Path) -> None:
    charts: dict[str, alt.TopLevelMixin] = {}
    for figure in findings.figures:
        sized = [chart.properties(width=380) for chart in figure_charts(figure, findings)]
        charts[figure.title] = alt.concat(*sized, columns=2 if len(sized) == 4 else 3, title=figure.title)
    for number, claim in enumerate(paper.claims, 1):
        if len(rows_of(claim, results)):
            charts[f"claim {number}"] = claim_chart(claim, results).properties(width=560, title=claim.text)
    for title, chart in charts.items():
        with alt.data_transformers.disable_max_rows():
            chart.save(folder / f"{re.sub(r'[^a-z0-9]+', '-', title.lower())}.png", scale_factor=1.5)
