"""The axes, legends, tooltips and guides that charts share."""

from collections.abc import Mapping

import altair as alt
import pandas as pd

from epivane.charts import palette

WHEN = alt.Tooltip("date:T", title="Date", format="%-d %b %Y")
GUIDE = alt.MarkDef("rule", color=palette.OBSERVED, strokeDash=[4, 3], tooltip=None)


def number_axis() -> alt.Axis:
    label = "format(datum.value, abs(datum.value) >= 1e6 ? '~s' : abs(datum.value) >= 1 ? ',~f' : '~g')"
    # A log axis has minor ticks, whose labels Vega leaves empty.
    return alt.Axis(tickCount=4, labelExpr=f"datum.label && replace({label}, 'G', 'B')", labelSeparation=10)


def date_axis(grid: bool = False) -> alt.Axis:
    label = "timeFormat(datum.value, date(datum.value) == 1 ? '%b %Y' : '%-d %b')"
    return alt.Axis(
        labelExpr=label, tickCount=alt.ExprRef("clamp(ceil(width / 110), 3, 8)"), labelSeparation=10, grid=grid
    )


def colour_and_shape(
    field: str, styles: Mapping[str, tuple[str, str]], legend: alt.Legend
) -> tuple[alt.Color, alt.Shape]:
    """One legend for both. `styles` has each value's colour and shape."""
    colours, shapes = (alt.Scale(domain=list(styles), range=list(each)) for each in zip(*styles.values(), strict=True))
    return alt.Color(field, legend=legend, scale=colours), alt.Shape(field, legend=legend, scale=shapes)


def tip(field: str, title: str) -> alt.Tooltip:
    return alt.Tooltip(f"{field}:Q", title=title, format=",.3~f")


def range_tips() -> list[alt.Tooltip]:
    return [tip(f"{side}_{percent}", f"{percent}% {side}") for percent in (50, 95) for side in ("lower", "upper")]


def guide(field: str, level: float, channel: str = "y") -> alt.Chart:
    return alt.Chart(pd.DataFrame({field: [level]}), mark=GUIDE).encode(**{channel: f"{field}:Q"})
