"""The forecast's fan over the history."""

import math
from collections import Counter
from typing import Any

import altair as alt
import numpy as np
import pandas as pd

from epivane.charts import palette
from epivane.charts.parts import colour_and_shape, range_tips, tip
from epivane.charts.prechecked import Prechecked
from epivane.core.arrays import Floats
from epivane.core.quantiles import MEDIAN, interval

_BANDS = {95: 0.16, 80: 0.18, 50: 0.26}  # percent -> opacity; they overlap, so the middle is darkest
_FAN = "Fan"  # the kind of the rows that the bands and the median's line join
_MARKERS = {
    "Observed": (palette.OBSERVED, "circle"),
    "Forecast": (palette.FORECAST, "square"),
    "What happened": (palette.LATER, "diamond"),
    "Reporting oddity": (palette.ODDITY, "triangle-down"),
    "Threshold": (palette.THRESHOLD, "M-1,-0.2H1V0.2H-1Z"),
}


def fan_table(dates: pd.DatetimeIndex, quantiles: Floats) -> pd.DataFrame:
    """The median and each band's bounds, from quantiles (steps, levels)."""
    columns: dict[str, Any] = {"date": dates, "value": quantiles[:, MEDIAN]}
    for percent in _BANDS:
        columns[f"lower_{percent}"], columns[f"upper_{percent}"] = interval(quantiles, percent)
    return pd.DataFrame(columns)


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
    bounds = [] if fan is None else [fan["lower_95"], fan["upper_95"]]
    bottom, top = _domain(np.concatenate([series["value"], *bounds]), log)
    span = [series["date"].min(), (series if fan is None else fan)["date"].max()]
    rows = _rows(series, fan, top)
    if threshold is not None and bottom <= threshold <= top:
        rows += [{"kind": "Threshold", "date": date, "value": threshold} for date in span]
    counts = Counter(row["kind"] for row in rows)

    when = alt.Tooltip("date:T", title=date_title, format="%a %-d %b %Y")
    # Each kind has a shape as well as a colour, so that neither is needed alone.
    legend = alt.Legend(orient="top", title=None, columns=alt.ExprRef("width < 520 ? 2 : 5"))
    colour, shape = colour_and_shape("kind:N", {kind: _MARKERS[kind] for kind in _MARKERS if counts[kind]}, legend)

    def points(kind: str, size: int, *tips: alt.Tooltip, lift: int = 0) -> alt.Chart:
        size = size // 3 if counts[kind] > 40 else size
        mark = alt.MarkDef("point", filled=True, opacity=1, size=size, yOffset=-lift)
        return _layer(kind, mark, color=colour, shape=shape, tooltip=[when, *tips])

    layers = [_line("Observed", palette.OBSERVED), points("Observed", 30, tip("value", value_title))]
    if fan is not None:
        layers += [_band(percent, opacity) for percent, opacity in _BANDS.items()]
        layers += [_line(_FAN, palette.FORECAST), points("Forecast", 60, tip("value", "Median"), *range_tips())]
    if counts["What happened"]:
        layers.append(points("What happened", 100, tip("value", value_title)))
    if counts["Reporting oddity"]:
        oddity = alt.Tooltip("oddity:N", title="Oddity")
        layers.append(points("Reporting oddity", 70, oddity, tip("reported", "Count reported"), lift=9))
    if counts["Threshold"]:
        layers.append(_line("Threshold", palette.THRESHOLD, dashes=(5, 4)))

    dates = "%b %Y" if (span[1] - span[0]).days > 150 else "%-d %b"
    scale = alt.Scale(type="log" if log else "linear", domain=[bottom, top], clamp=True, nice=False)
    axes: dict[str, Any] = {
        "x": alt.X("date:T", title=date_title, axis=alt.Axis(format=dates, tickCount=7, labelSeparation=12)),
        "y": alt.Y("value:Q", title=value_title, scale=scale, axis=alt.Axis(format=",~f", tickCount=6)),
    }
    return Prechecked(pd.DataFrame(rows), layers, encoding=alt.SharedEncoding(**axes), height=380)


def _rows(series: pd.DataFrame, fan: pd.DataFrame | None, top: float) -> list[dict[Any, Any]]:
    """Those of all layers, told apart by `kind`. A table for each would take a quarter of a redraw to send."""
    periods, rows = series.to_dict("records"), list[dict[Any, Any]]()
    for period in periods:
        point = {"date": period["date"], "value": period["value"]}
        if not (period["later"] and math.isnan(period["value"])):
            rows.append(point | {"kind": "What happened" if period["later"] else "Observed"})
        if period["oddity"]:
            oddity = {"oddity": period["oddity"], "reported": period["reported"]}
            rows.append(point | oddity | {"kind": "Reporting oddity", "value": top})
    if fan is not None:
        steps = fan.to_dict("records")
        # The fan opens from the last observation, which is certain.
        known = [period for period in periods if not (period["later"] or math.isnan(period["value"]))]
        start = [dict.fromkeys(fan.columns, last["value"]) | {"date": last["date"]} for last in known[-1:]]
        rows += [step | {"kind": "Forecast"} for step in steps] + [step | {"kind": _FAN} for step in start + steps]
    return rows


def _layer(kind: str, mark: alt.MarkDef, **channels: Any) -> alt.Chart:
    only = alt.FilterTransform(f"datum.kind == {kind!r}")
    return alt.Chart(mark=mark, transform=[only], encoding=alt.FacetedEncoding(**channels))


def _line(kind: str, colour: str, dashes: tuple[int, ...] = ()) -> alt.Chart:
    return _layer(kind, alt.MarkDef("line", color=colour, strokeDash=dashes, tooltip=None))


def _band(percent: int, opacity: float) -> alt.Chart:
    mark = alt.MarkDef("area", color=palette.FORECAST, opacity=opacity, tooltip=None)
    return _layer(_FAN, mark, y=alt.Y(f"lower_{percent}:Q"), y2=alt.Y2(f"upper_{percent}:Q"))


def _domain(values: Floats, log: bool) -> tuple[float, float]:
    """On a log axis, zeros are drawn at the foot."""
    positive = values[values > 0]
    if not len(positive):
        return (0.5, 2.0) if log else (0.0, 1.0)
    return (float(positive.min()) / 1.5, float(positive.max()) * 1.5) if log else (0.0, float(positive.max()) * 1.05)
