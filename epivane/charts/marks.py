"""A user's annotations, laid over any chart with dates along its foot."""

import altair as alt
import pandas as pd

from epivane.charts import palette
from epivane.charts.parts import WHEN

Chart = alt.Chart | alt.LayerChart
_MOST_LABELLED = 5


def marked(chart: Chart, annotations: pd.DataFrame, dates: pd.Series | pd.Index, labels: bool = True) -> Chart:
    """`annotations` has `date, until, kind, text`. Those outside the chart's `dates` are left out."""
    if not len(dates):
        return chart
    first, last = dates.min(), dates.max()
    table = annotations[(annotations["until"].fillna(annotations["date"]) >= first) & (annotations["date"] <= last)]
    if table.empty:
        return chart
    table = table.assign(start=table["date"].clip(lower=first), end=table["until"].clip(upper=last))
    tips = [
        WHEN,
        alt.Tooltip("kind:N", title="Kind"),
        alt.Tooltip("text:N", title="Annotation"),
    ]
    each = alt.Chart(table).encode(x="start:T", tooltip=tips)
    layers = [each.mark_rule(color=palette.ANNOTATION, strokeDash=[3, 3], strokeWidth=1.5)]
    if len(lasting := table.dropna(subset="end")):
        band = alt.MarkDef("rect", color=palette.ANNOTATION, opacity=0.1, tooltip=None)
        layers.append(alt.Chart(lasting, mark=band).encode(x="start:T", x2="end:T"))
    if labels and len(table) <= _MOST_LABELLED:
        for place in range(len(table)):
            is_late = table["start"].iloc[place] > first + 0.7 * (last - first)
            limit = alt.ExprRef("min(170, width / 3)")
            mark = alt.MarkDef(
                "text",
                color=palette.ANNOTATION,
                limit=limit,
                baseline="top",
                align="right" if is_late else "left",
                dx=-4 if is_late else 4,
            )
            label = alt.Chart(table.iloc[[place]], mark=mark)
            layers.append(label.encode(x="start:T", y=alt.value(30 + 13 * place), text="text:N", tooltip=tips))
    return alt.layer(chart, *layers)  # type: ignore[return-value]
