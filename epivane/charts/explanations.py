"""What pushed a forecast, and what goes on inside a network."""

import altair as alt
import numpy as np
import pandas as pd

from epivane.charts import palette
from epivane.charts.panels import heat_map
from epivane.charts.parts import WHEN

_DIRECTION = alt.when(alt.datum.push > 0).then(alt.value(palette.UP)).otherwise(alt.value(palette.DOWN))


def _signed_axis(table: pd.DataFrame) -> alt.Axis:
    spelled = "+,~s" if table["push"].abs().max() > 1e4 else "+,~r"
    return alt.Axis(labelExpr=f"datum.value ? format(datum.value, '{spelled}') : 0", tickCount=5, labelSeparation=8)


def _with_labels(table: pd.DataFrame) -> pd.DataFrame:
    digits = int(np.clip(2 - np.floor(np.log10(table["push"].abs().max() or 1)), 0, 6))
    pushes = table["push"].round(digits)
    return table.assign(label=[f"{push:+,.{digits}f}".replace("-", "−") if push else "0" for push in pushes])


def push_chart(table: pd.DataFrame, label: str, title: str) -> alt.LayerChart:
    """A bar to either side for each row's `push`."""
    lowest, highest = min(table["push"].min(), 0), max(table["push"].max(), 0)
    rows = alt.Chart(_with_labels(table).assign(edge=table["push"].clip(lower=0))).encode(
        alt.Y(f"{label}:N", title=None, sort=list(table[label]), axis=alt.Axis(labelLimit=260, labelFlush=False)),
        tooltip=[f"{label}:N", alt.Tooltip("label:N", title="Push")],
    )
    # The longest bar's label needs the same room at any width.
    scale = alt.Scale(domain=[lowest, highest or int(not lowest)], rangeMax=alt.ExprRef("width - 65"), nice=False)
    axis = _signed_axis(table)
    bars = rows.mark_bar().encode(
        alt.X("push:Q", title=title, axis=axis, scale=scale),
        color=_DIRECTION,
    )
    text = rows.mark_text(align="left", dx=5, color=palette.OBSERVED).encode(x="edge:Q", text="label:N")
    return alt.LayerChart(layer=[bars, text], height=alt.Step(28))


def periods_chart(table: pd.DataFrame, title: str) -> alt.LayerChart:
    """`table` has `date, push`, and each bar stands on its date."""
    gap = table["date"].diff().min() if len(table) > 1 else pd.Timedelta(days=7)
    bars = alt.Chart(_with_labels(table).assign(start=table["date"] - 0.4 * gap, end=table["date"] + 0.4 * gap, zero=0))
    axis = alt.Axis(
        format="%-d %b",
        values=[alt.DateTime(year=day.year, month=day.month, date=day.day) for day in table["date"]],
        labelOverlap=True,
    )
    drawn = bars.mark_rect().encode(
        alt.X("start:T", title="Reports up to", axis=axis),
        alt.Y("push:Q", title=title, axis=_signed_axis(table)),
        x2="end:T",
        y2="zero:Q",
        color=_DIRECTION,
        tooltip=[WHEN, alt.Tooltip("label:N", title="Push")],
    )
    return alt.LayerChart(layer=[drawn], height=300)


def grid_chart(
    table: pd.DataFrame, columns: tuple[str, str, str], x_title: str, y_title: str, top: float = 0.5
) -> alt.LayerChart:
    """`columns` are x, y and a share. Shades run from 0 to `top` at least, so that like shares look alike."""
    x, y, share = columns
    cells = alt.Chart(table).encode(
        alt.X(f"{x}:O", title=x_title, sort=list(table[x].unique()), axis=alt.Axis(labelAngle=-35)),
        alt.Y(f"{y}:O", title=y_title, sort=list(table[y].unique()), axis=alt.Axis(labelLimit=260, labelFlush=False)),
        tooltip=[f"{x}:O", f"{y}:O", alt.Tooltip(f"{share}:Q", format=".1%")],
    )
    scale = alt.Scale(range=palette.FEW_TO_MANY, domain=[0, max(top, table[share].max())])
    fills = cells.mark_rect().encode(alt.Color(f"{share}:Q", legend=None, scale=scale))
    text = cells.mark_text(fontSize=10, color=palette.ON_FILL).encode(alt.Text(f"{share}:Q", format=".0%"))
    return alt.LayerChart(layer=[fills, text], height=alt.Step(26))


def units_chart(outputs: pd.DataFrame, title: str, top: float) -> alt.Chart:
    """Dates by units, which are sorted by their mean output. The colours reach from -`top` to `top`."""
    ordered = outputs[outputs.mean().sort_values().index].set_axis(range(outputs.shape[1]), axis="columns")
    cells = ordered.rename_axis("x").reset_index().melt("x", var_name="line", value_name="y")
    return heat_map(cells, title, "Output", top).properties(height=420)
