"""A Markov chain over a model's errors: its states in time, and its moves."""

from collections.abc import Sequence

import altair as alt
import pandas as pd

from epivane.charts import palette
from epivane.charts.parts import WHEN


def states_chart(table: pd.DataFrame, edges: Sequence[float]) -> alt.LayerChart:
    """`table` has `date, error, state`. The dashed lines divide the states."""
    colours = alt.Scale(domain=[1, len(edges) + 1], range=palette.FALLING_TO_RISING, interpolate="lab")
    legend = alt.Legend(orient="bottom", type="symbol", values=list(range(1, len(edges) + 2)), format="d")
    errors = alt.Chart(table).encode(
        alt.X("date:T", title=None, axis=alt.Axis(format="%-d %b %y", tickCount=6)),
        alt.Y("error:Q", title="Too high ← error → too low"),
    )
    layers = [
        alt.Chart(pd.DataFrame({"error": edges}))
        .mark_rule(color=palette.OBSERVED, strokeDash=[4, 3])
        .encode(y="error:Q"),
        errors.mark_line(color=palette.OBSERVED, strokeWidth=1, tooltip=None),
        errors.mark_circle(size=90, opacity=1, stroke=palette.BORDER, strokeWidth=0.7).encode(
            alt.Color("state:Q", title="State", scale=colours, legend=legend),
            tooltip=[WHEN, alt.Tooltip("error:Q", format="+.2f"), "state:Q"],
        ),
    ]
    return alt.LayerChart(layer=layers, height=320)


def matrix_chart(table: pd.DataFrame) -> alt.LayerChart:
    """`table` has `from, to, count, chance`."""
    cells = alt.Chart(table).encode(
        alt.X("to:O", title="Next state", axis=alt.Axis(labelAngle=0)),
        alt.Y("from:O", title="State"),
        tooltip=["from:O", "to:O", "count:Q", alt.Tooltip("chance:Q", format=".0%")],
    )
    # Light fills under dark text, whatever the theme.
    fills = cells.mark_rect().encode(
        alt.Color("chance:Q", legend=None, scale=alt.Scale(domainMin=0, range=palette.FEW_TO_MANY))
    )
    chances = cells.mark_text(dy=-7, fontWeight="bold", color=palette.ON_FILL).encode(
        alt.Text("chance:Q", format=".0%")
    )
    counts = cells.mark_text(dy=8, fontSize=10, color=palette.ON_FILL).encode(alt.Text("count:Q", format=",d"))
    return alt.LayerChart(layer=[fills, chances, counts], height=alt.Step(46))
