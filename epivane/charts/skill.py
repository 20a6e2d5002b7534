"""How models compare: ratios with their intervals, lines against a reference, and bars."""

from collections.abc import Sequence

import altair as alt
import numpy as np
import pandas as pd

from epivane.charts import palette
from epivane.charts.panels import line_chart
from epivane.charts.parts import guide
from epivane.evaluation.relative import Difference

_DIFFERENCES = {
    Difference.BETTER: (palette.BETTER, "triangle-left"),
    Difference.UNCLEAR: (palette.OBSERVED, "circle"),
    Difference.WORSE: (palette.WORSE, "triangle-right"),
    Difference.UNKNOWN: (palette.OBSERVED, "diamond"),
    Difference.REFERENCE: (palette.OBSERVED, "square"),
}
_ROUND_RATIOS = (0.01, 0.03, 0.1, 0.2, 0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5, 10, 30, 100)
_RATIOS = sorted((*_ROUND_RATIOS, 0.4, 0.6, 0.8, 0.9, 0.95, 1.05, 1.1, 1.2, 1.3))

# Plain Vega-Lite that never changes, so that the browser only swaps the data as training goes on.
LOSS_CURVE = {
    "height": 150,
    "mark": {"type": "line", "color": palette.FORECAST, "strokeWidth": 1.5},
    "encoding": {
        "x": {"field": "step", "type": "quantitative", "title": "Training step"},
        "y": {"field": "loss", "type": "quantitative", "title": "Error in training", "scale": {"zero": False}},
    },
}


def ratio_chart(table: pd.DataFrame, label: str, title: str) -> alt.LayerChart:
    """A row for each `label`, from the columns of `relative_scores`. A long interval runs off the axis."""
    table = table.dropna(subset="ratio")
    lowest, highest = max(min([*table["ratio"], 1]), 0.01), min(max([*table["ratio"], 1]), 100)
    domain = [
        max(np.nanmin([*table["lower"], lowest]) / 1.05, lowest / 2.5),
        min(np.nanmax([*table["upper"], highest]) * 1.05, highest * 2.5),
    ]
    scale = alt.Scale(type="log", domain=domain, clamp=True, nice=False)
    kinds = [kind for kind in _DIFFERENCES if kind in set(table["difference"])]
    colours, shapes = ([_DIFFERENCES[kind][side] for kind in kinds] for side in (0, 1))
    names, columns = list(map(str, kinds)), alt.ExprRef("width < 330 ? 1 : 5")
    legend = alt.Legend(orient="top", title=None, symbolOpacity=1, symbolStrokeWidth=0, columns=columns)
    rows = alt.Chart(table).encode(
        alt.Y(
            f"{label}:N",
            title=None,
            sort=list(table[label]),
            axis=alt.Axis(labelLimit=alt.ExprRef("min(300, 0.42 * windowSize()[0])"), grid=True, labelFlush=False),
        ),
        alt.Color("difference:N", legend=legend, scale=alt.Scale(domain=names, range=colours)),
        tooltip=[f"{label}:N", *(alt.Tooltip(f"{name}:Q", format=".3f") for name in ("ratio", "lower", "upper"))],
    )
    layers = [
        guide("ratio", 1.0, "x"),
        rows.mark_rule(strokeWidth=2).encode(alt.X("lower:Q"), x2="upper:Q"),
        rows.mark_point(filled=True, size=130, opacity=1).encode(
            alt.X("ratio:Q"), alt.Shape("difference:N", legend=legend, scale=alt.Scale(domain=names, range=shapes))
        ),
    ]
    return alt.LayerChart(layer=layers, height=alt.Step(28)).encode(
        alt.X(title=title, scale=scale, axis=_ratio_axis(*domain))
    )


def lines_chart(
    table: pd.DataFrame,
    columns: tuple[str, str, str],
    x_title: str,
    y_title: str,
    lines: Sequence[str],
    level: float | None = 1.0,
) -> alt.LayerChart:
    """`columns` are the line, x and y. The dashed guide is at `level`, or with None on the diagonal.

    A guide at 1 is for ratios, which get a log axis: twice the error is then as far from it as half.
    """
    points = table[list(columns)].set_axis(["line", "x", "y"], axis="columns").dropna()
    points = points[points["line"].isin(lines)]
    drawn = line_chart(points, "", x_title, y_title, lines, log=level == 1).mark_line(
        point={"size": 30, "strokeDash": [1, 0]}
    )
    if level == 1:
        ratios = [1, *points["y"][points["y"] > 0]]
        domain = [min(ratios) / 1.06, max(ratios) * 1.06]
        scale = alt.Scale(type="log", domain=domain, nice=False)
        drawn = drawn.encode(alt.Y("y:Q", title=y_title, scale=scale, axis=_ratio_axis(*domain)))
    if level is None:
        ends = pd.DataFrame({"x": [points["x"].min(), points["x"].max()]})
        reference = (
            alt.Chart(ends).mark_line(color=palette.OBSERVED, strokeDash=[4, 3], strokeWidth=1).encode(x="x:Q", y="x:Q")
        )
    else:
        reference = guide("y", level)
    return alt.LayerChart(layer=[drawn.properties(height=300 + 20 * len(lines)), reference])


def coverage_chart(table: pd.DataFrame, percent: int, models: Sequence[str]) -> alt.LayerChart:
    """From `Backtest.by_phase`."""
    held, legend = f"coverage_{percent}", alt.Legend(orient="bottom", title=None, columns=2, labelLimit=280)
    x = alt.X(f"{held}:Q", title="Times that it held", axis=alt.Axis(format=".0%", tickCount=5))
    dots = (
        alt.Chart(table)
        .mark_point(filled=True, size=70, opacity=1)
        .encode(
            x.scale(domain=[0, 1], padding=8, nice=False),
            alt.Y(
                "phase:N",
                title=None,
                sort=list(table["phase"].unique()),
                axis=alt.Axis(labelLimit=200, grid=True, tickBand="extent"),
            ),
            alt.YOffset("model:N", sort=list(models)),
            alt.Color("model:N", legend=legend, scale=alt.Scale(domain=models, range=palette.for_each(models))),
            alt.Shape("model:N", legend=legend, scale=alt.Scale(domain=models)),
            tooltip=["phase:N", "model:N", "forecasts:Q", alt.Tooltip(f"{held}:Q", format=".0%")],
        )
    )
    promised = guide(held, percent / 100, "x").encode(x)
    return alt.LayerChart(layer=[dots, promised], title=f"The {percent}% range", height=170 + 50 * len(models))


def _ratio_axis(lowest: float, highest: float) -> alt.Axis:
    ticks = [ratio for ratio in _RATIOS if lowest <= ratio <= highest]
    if highest > 4 * lowest:
        ticks = [ratio for ratio in ticks if ratio in _ROUND_RATIOS]
    elif highest > 1.5 * lowest:  # or the label of a neighbour would crowd out that of 1
        ticks = [ratio for ratio in ticks if ratio == 1 or not 0.85 < ratio < 1.15]
    return alt.Axis(values=ticks, format="~g", labelOverlap="greedy", labelSeparation=8)


def bar_chart(table: pd.DataFrame, label: str, value: str, title: str, format: str) -> alt.LayerChart:
    rows = alt.Chart(table).encode(
        alt.Y(f"{label}:N", title=None, sort=list(table[label]), axis=alt.Axis(labelLimit=300, labelFlush=False)),
        alt.X(
            f"{value}:Q",
            title=title,
            axis=alt.Axis(format=format, tickCount=5),
            scale=alt.Scale(domainMax=1.15 * table[value].max()),
        ),
        tooltip=[f"{label}:N", alt.Tooltip(f"{value}:Q", format=format)],
    )
    text = rows.mark_text(align="left", dx=5, color=palette.OBSERVED).encode(alt.Text(f"{value}:Q", format=format))
    return alt.LayerChart(layer=[rows.mark_bar(color=palette.FORECAST), text], height=alt.Step(28))


def scatter_chart(
    table: pd.DataFrame, columns: tuple[str, str, str], x_title: str, y_title: str, kinds: Sequence[str], format: str
) -> alt.LayerChart:
    """`columns` are each point's kind, x and y. The guide is at 0, and the tooltip has the whole row."""
    kind, x, y = columns
    legend = alt.Legend(orient="bottom", title=None)
    colours = alt.Scale(domain=kinds, range=palette.for_each(kinds))
    points = (
        alt.Chart(table.dropna(subset=y), height=320)
        .mark_point(filled=True, size=80, opacity=0.85, tooltip={"content": "data"})
        .encode(
            alt.X(f"{x}:Q", title=x_title, axis=alt.Axis(tickMinStep=1), scale=alt.Scale(padding=14, nice=False)),
            alt.Y(
                f"{y}:Q",
                title=y_title,
                axis=alt.Axis(format=format),
                scale=alt.Scale(domainMin=max(np.nanmin([*table[y], 0]), -1), clamp=True, padding=10),
            ),
            alt.Color(f"{kind}:N", legend=legend, scale=colours),
            alt.Shape(f"{kind}:N", legend=legend, scale=alt.Scale(domain=kinds)),
        )
    )
    return alt.LayerChart(layer=[points, guide(y, 0.0)])
