"""The forecast's fan over the history."""

import altair as alt
import numpy as np
import pandas as pd

from epivane.charts import palette
from epivane.charts.parts import colour_and_shape, range_tips, tip
from epivane.charts.prechecked import Prechecked
from epivane.core.arrays import Floats
from epivane.core.quantiles import MEDIAN, interval

_BANDS = {95: 0.16, 80: 0.18, 50: 0.26}  # percent -> opacity; they overlap, so the middle is darkest
_MARKERS = {
    "Observed": (palette.OBSERVED, "circle"),
    "Forecast": (palette.FORECAST, "square"),
    "What happened": (palette.LATER, "diamond"),
    "Reporting oddity": (palette.ODDITY, "triangle-down"),
    "Threshold": (palette.THRESHOLD, "M-1,-0.2H1V0.2H-1Z"),
}


def fan_table(dates: pd.DatetimeIndex, quantiles: Floats) -> pd.DataFrame:
    """The median and each band's bounds, from quantiles (steps, levels)."""
    table = pd.DataFrame({"date": dates, "value": quantiles[:, MEDIAN]})
    for percent in _BANDS:
        table[f"lower_{percent}"], table[f"upper_{percent}"] = interval(quantiles, percent)
    return table


def fan_chart(
    series: pd.DataFrame,
    fan: pd.DataFrame | None,
    *,
    date_title: str,
    value_title: str,
    log: bool = False,
    threshold: float | None = None,
) -> alt.LayerChart:
    """`series` has `date, value, reported, later, oddity`; `fan` is a `fan_table`, or None while awaited."""
    past, later = series[~series["later"]], series[series["later"]].dropna(subset="value")
    bounds = [] if fan is None else [fan["lower_95"], fan["upper_95"]]
    bottom, top = _domain(np.concatenate([series["value"], *bounds]), log)
    span = [series["date"].min(), (series if fan is None else fan)["date"].max()]
    when = alt.Tooltip("date:T", title=date_title, format="%a %-d %b %Y")
    odd = series[series["oddity"] != ""].assign(value=top)
    tables = {"Observed": past, "Forecast": fan, "What happened": later, "Reporting oddity": odd}
    if threshold is not None and bottom <= threshold <= top:
        tables["Threshold"] = pd.DataFrame({"date": span, "value": threshold})
    shown = {kind: table.assign(kind=kind) for kind, table in tables.items() if table is not None and len(table)}
    # Each kind has a shape as well as a colour, so that neither is needed alone.
    legend = alt.Legend(orient="top", title=None, columns=alt.ExprRef("width < 520 ? 2 : 5"))
    styles = colour_and_shape("kind:N", {kind: _MARKERS[kind] for kind in shown}, legend)

    def points(kind: str, size: int, *tips: alt.Tooltip, lift: int = 0) -> alt.Chart:
        size = size // 3 if len(shown[kind]) > 40 else size
        mark = alt.MarkDef("point", filled=True, opacity=1, size=size, yOffset=-lift)
        return alt.Chart(shown[kind], mark=mark).encode(*styles, tooltip=[when, *tips])

    layers = [_line(past, palette.OBSERVED), points("Observed", 30, tip("value", value_title))]
    if fan is not None:
        # The fan opens from the last observation, which is certain.
        start = past.dropna(subset="value").tail(1)
        joined = pd.concat([start[["date"]].assign(**dict.fromkeys(fan.columns[1:], start["value"])), fan])
        layers += [_band(joined, percent, opacity) for percent, opacity in _BANDS.items()]
        layers += [_line(joined, palette.FORECAST), points("Forecast", 60, tip("value", "Median"), *range_tips())]
    if "What happened" in shown:
        layers.append(points("What happened", 100, tip("value", value_title)))
    if "Reporting oddity" in shown:
        oddity = alt.Tooltip("oddity:N", title="Oddity")
        layers.append(points("Reporting oddity", 70, oddity, tip("reported", "Count reported"), lift=9))
    if "Threshold" in shown:
        layers.append(_line(shown["Threshold"], palette.THRESHOLD, dashes=(5, 4)))

    dates = "%b %Y" if (span[1] - span[0]).days > 150 else "%-d %b"
    scale = alt.Scale(type="log" if log else "linear", domain=[bottom, top], clamp=True, nice=False)
    return Prechecked(layer=layers, height=380).encode(
        alt.X("date:T", title=date_title, axis=alt.Axis(format=dates, tickCount=7, labelSeparation=12)),
        alt.Y("value:Q", title=value_title, scale=scale, axis=alt.Axis(format=",~f", tickCount=6)),
    )


def _line(table: pd.DataFrame, colour: str, dashes: tuple[int, ...] = ()) -> alt.Chart:
    return alt.Chart(table, mark=alt.MarkDef("line", color=colour, strokeDash=dashes, tooltip=None))


def _band(table: pd.DataFrame, percent: int, opacity: float) -> alt.Chart:
    mark = alt.MarkDef("area", color=palette.FORECAST, opacity=opacity, tooltip=None)
    return alt.Chart(table, mark=mark).encode(alt.Y(f"lower_{percent}:Q"), alt.Y2(f"upper_{percent}:Q"))


def _domain(values: Floats, log: bool) -> tuple[float, float]:
    """On a log axis, zeros are drawn at the foot."""
    positive = values[values > 0]
    if not len(positive):
        return (0.5, 2.0) if log else (0.0, 1.0)
    return (float(positive.min()) / 1.5, float(positive.max()) * 1.5) if log else (0.0, float(positive.max()) * 1.05)
