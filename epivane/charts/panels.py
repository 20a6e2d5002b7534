"""Plain charts for comparing models: lines, dots with ranges, and a heat map."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from epivane.charts import palette
from epivane.charts.parts import date_axis, number_axis

_SHAPES = ("circle", "square", "triangle-up", "diamond", "triangle-down", "cross", "triangle-left", "triangle-right")
_DASHES = ((1, 0), (6, 3), (2, 2), (8, 3, 2, 3))
_ROW = 22  # pixels


def line_chart(
    table: pd.DataFrame, title: str, x_title: str, y_title: str, lines: Sequence[str], log: bool = False
) -> alt.Chart:
    """`table` has `line, x, y`. Panels that are given the same `lines` share their colours."""
    is_dated = pd.api.types.is_datetime64_any_dtype(table["x"])
    others = [line for line in lines if line != "Reported"]
    colours = [palette.OBSERVED if line == "Reported" else palette.series(others.index(line)) for line in lines]
    dashes = [_DASHES[0 if line == "Reported" else others.index(line) % len(_DASHES)] for line in lines]
    legend = alt.Legend(
        orient="bottom", title=None, columns=alt.ExprRef("width < 330 ? 1 : 2"), labelLimit=280, symbolType="stroke"
    )
    x = (
        alt.X("x:T", axis=alt.Axis(format="%-d %b %y", tickCount=5))
        if is_dated
        else alt.X("x:Q").axis(tickMinStep=1).scale(zero=False)
    )
    scale = alt.Scale(type="log", nice=False, padding=8) if log else alt.Scale(zero=False)
    return (
        alt.Chart(table[table["y"] > 0] if log else table, title=title, height=240)
        .mark_line()
        .encode(
            x.title(x_title),
            alt.Y("y:Q", title=y_title, scale=scale, axis=number_axis()),
            alt.Color("line:N", legend=legend, scale=alt.Scale(domain=lines, range=colours)),
            alt.StrokeDash("line:N", legend=legend, scale=alt.Scale(domain=lines, range=dashes)),
            # A good forecast lies on the reported line, which must show from under it.
            strokeWidth=alt.when(alt.datum.line == "Reported").then(alt.value(5)).otherwise(alt.value(1.8)),
            tooltip=[alt.Tooltip("line:N", title="Line"), alt.Tooltip("y:Q", title=y_title, format=",.4~r")],
        )
    )


def heat_map(table: pd.DataFrame, title: str, value_title: str, top: float | None = None) -> alt.Chart:
    """`table` has `x` as dates, `line` as each unit's number, and `y` as its value. Colours reach to ±`top`."""
    step = table["x"].drop_duplicates().diff().min()
    cells = pd.DataFrame({"x": table["x"], "start": table["x"] - step, "unit": table["line"].astype(int)})
    colours = (
        alt.Scale(range=palette.FALLING_TO_RISING, domainMid=0)
        if top is None
        else alt.Scale(
            domain=[-top, -top / 3, 0, top / 3, top], range=palette.FALLING_TO_RISING, clamp=True, interpolate="lab"
        )
    )
    return (
        alt.Chart(cells.assign(value=table["y"].round(3)), title=title, height=300)
        .transform_calculate(next_unit="datum.unit + 1")
        .mark_rect(aria=False, tooltip=None)  # tens of thousands of labels would slow the browser
        .encode(
            alt.X("start:T", title=None, axis=date_axis()),
            alt.Y("unit:Q", title="Unit", scale=alt.Scale(nice=False)),
            alt.Color("value:Q", title=value_title, scale=colours, legend=alt.Legend(orient="bottom", tickCount=3)),
            x2="x:T",
            y2="next_unit:Q",
        )
    )


def dot_chart(table: pd.DataFrame, value_title: str) -> alt.LayerChart:
    """A row for each `case`, with each `series`' `value` as a dot on a line from `lowest` to `highest`.

    Those whose `protocol` is published or naive have colours of their own. The axis is logarithmic
    where the values span two orders of magnitude.
    """
    table = table.dropna(subset="value")
    sizes = table["value"].abs()
    smallest = sizes[sizes > 0].min()
    scale = alt.Scale(zero=False, padding=12)
    if table["lowest"].min() < 0 and sizes.max() > 20:
        scale, value_title = alt.Scale(type="symlog", padding=12), f"{value_title} (log axis)"
    elif sizes.max() > 100 * smallest and table["lowest"].min() >= 0:
        scale = alt.Scale(type="log", domain=[smallest / 2, table["highest"].max() * 1.3], clamp=True, nice=False)
        value_title += " (log axis; 0 is at its end)" if sizes.min() == 0 else " (log axis)"

    series = list(table["series"].unique())
    fixed = {"published": palette.PUBLISHED, "naive": palette.OBSERVED}
    own = {name: fixed.get(" ".join(set(protocols))) for name, protocols in table.groupby("series")["protocol"]}
    others = [name for name in series if not own[name]]
    colours = [own[name] or palette.series(others.index(name)) for name in series]
    legend = alt.Legend(
        orient="top",
        title=None,
        labelLimit=320,
        symbolOpacity=1,
        columns=alt.ExprRef("width < 520 ? 1 : width < 800 ? 2 : 3"),
    )
    shapes = [_SHAPES[place % len(_SHAPES)] for place in range(len(series))]
    rows = alt.Chart(table).encode(
        alt.Y(
            "case:N",
            title=None,
            sort=list(table["case"].unique()),
            axis=alt.Axis(grid=True, labelLimit=340, labelFlush=False),
        ),
        alt.Color("series:N", legend=legend, scale=alt.Scale(domain=series, range=colours)),
    )
    ranges = rows.mark_rule(opacity=0.5).encode(
        alt.X("lowest:Q", title=value_title, scale=scale, axis=number_axis()), x2="highest:Q"
    )
    dots = rows.mark_point(filled=True, size=70, opacity=0.9).encode(
        alt.X("value:Q", title=value_title, scale=scale, axis=number_axis()),
        alt.Shape("series:N", legend=legend, scale=alt.Scale(domain=series, range=shapes)),
        tooltip=["case:N", "series:N", alt.Tooltip("value:Q", format=",.4~r")],
    )
    return alt.LayerChart(layer=[ranges, dots], height=alt.Step(_ROW))
