"""A backtest's forecasts, drawn over what happened."""

import altair as alt
import pandas as pd

from epivane.charts import palette
from epivane.charts.parts import WHEN, number_axis


def forecasts_chart(fans: pd.DataFrame, truth: pd.Series, title: str, value_title: str, top: float) -> alt.LayerChart:
    """One model's rows of `Backtest.fans`. Each fan opens from its origin's count, and is cut off at `top`."""
    origins = fans["origin"].drop_duplicates()
    values = ["median", "lower_50", "upper_50", "lower_95", "upper_95"]
    starts = pd.DataFrame({"origin": origins, "date": origins} | dict.fromkeys(values, origins.map(truth)))
    joined = pd.concat([starts.dropna(), fans])[["origin", "date", *values]]
    each = alt.Chart(joined).encode(detail="origin:T")
    bands = [
        each.mark_area(color=palette.FORECAST, opacity=opacity, clip=True, tooltip=None).encode(
            y=f"lower_{percent}:Q", y2=f"upper_{percent}:Q"
        )
        for percent, opacity in ((95, 0.16), (50, 0.3))
    ]
    medians = each.mark_line(color=palette.FORECAST, clip=True).encode(
        y="median:Q", tooltip=[WHEN, *(alt.Tooltip(f"{name}:Q", format=",.4~r") for name in values)]
    )
    happened = (
        alt.Chart(truth.rename_axis("date").reset_index(name="observed"))
        .mark_line(
            color=palette.OBSERVED,
            strokeWidth=1.5,
            point={"color": palette.OBSERVED, "size": 24 if len(truth) < 60 else 6},
        )
        .encode(y="observed:Q", tooltip=[WHEN, alt.Tooltip("observed:Q", format=",.6~r")])
    )
    return alt.LayerChart(layer=[*bands, happened, medians], title=title, height=280).encode(
        alt.X("date:T", title=None, axis=alt.Axis(format="%-d %b %y", tickCount=5)),
        alt.Y(title=value_title, scale=alt.Scale(domain=[0, top], nice=False), axis=number_axis()),
    )
