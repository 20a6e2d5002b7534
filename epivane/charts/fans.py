"""Several forecasts of one region, over its curve."""

import altair as alt
import numpy as np
import pandas as pd

from epivane.analysis.scenarios.what_if import CORRECTED, MOST_WITH_WIDE_BANDS
from epivane.analysis.situation import LATER, OBSERVED
from epivane.charts import palette
from epivane.charts.parts import colour_and_shape, date_axis, number_axis, range_tips, tip

_POINTS = {
    OBSERVED: (palette.OBSERVED, "circle"),
    CORRECTED: (palette.THRESHOLD, "cross"),
    LATER: (palette.LATER, "diamond"),
}
_SHAPES = ("square", "triangle-up", "triangle-down", "triangle-right", "triangle-left", "circle", "diamond", "cross")
_EPISODES = "Alike episodes"
_HEADROOM = 2.5  # times the highest count or median; a range past that would flatten the rest


def fans_chart(
    curve: pd.DataFrame,
    fans: pd.DataFrame,
    value_title: str,
    courses: pd.DataFrame | None = None,
    event: pd.Timestamp | None = None,
    height: int = 380,
    threshold: float | None = None,
) -> alt.LayerChart:
    """From `Situation.curve` and rows of `fan`. `courses` has `episode, date, value`, and is drawn behind."""
    names = list(fans["name"].unique())
    colours = [colour for colour in map(palette.series, range(2 * len(names))) if colour != palette.LATER]
    styles = {kind: style for kind, style in _POINTS.items() if (curve["kind"] == kind).any()}
    styles |= {name: (colours[place], _SHAPES[place % len(_SHAPES)]) for place, name in enumerate(names)}
    if courses is not None:
        styles[_EPISODES] = (palette.ODDITY, "M-1,-0.2H1V0.2H-1Z")
    legend = alt.Legend(
        orient="top",
        title=None,
        labelLimit=220,
        symbolOpacity=1,
        symbolStrokeWidth=0,
        columns=alt.ExprRef("width < 330 ? 1 : width < 620 ? 2 : 4"),
    )
    colour, shape = colour_and_shape("name:N", styles, legend)
    when = alt.Tooltip("date:T", title="Date", format="%a %-d %b %Y")
    bands = {95: 0.12, 50: 0.22} if len(names) <= MOST_WITH_WIDE_BANDS else {50: 0.12}

    each, layers = alt.Chart(fans).encode(colour), []
    for percent, opacity in bands.items():
        band = each.mark_area(opacity=opacity, clip=True, tooltip=None)
        layers.append(band.encode(alt.Y(f"lower_{percent}:Q", stack=None), y2=f"upper_{percent}:Q"))
    if courses is not None:
        line = alt.Chart(courses.assign(name=_EPISODES)).mark_line(strokeWidth=1.2, opacity=0.7, clip=True)
        layers.append(line.encode(colour, y="value:Q", detail="episode:N", tooltip=["episode:N"]))
    points = alt.Chart(curve.rename(columns={"kind": "name"}).dropna()).mark_point(filled=True, opacity=1, clip=True)
    size = 45 if len(curve) < 60 else 18
    layers += [
        alt.Chart(curve[curve["kind"] == OBSERVED]).mark_line(color=palette.OBSERVED, tooltip=None).encode(y="value:Q"),
        each.mark_line(clip=True, tooltip=None).encode(y="median:Q"),
        alt.Chart(fans[fans["step"] > 0])
        .mark_point(filled=True, opacity=1, size=size, clip=True)
        .encode(colour, shape, y="median:Q", tooltip=["name:N", when, tip("median", "Median"), *range_tips()]),
        points.encode(
            colour,
            shape,
            y="value:Q",
            size=alt.when(alt.datum.name == OBSERVED).then(alt.value(size / 1.5)).otherwise(alt.value(2 * size)),
            tooltip=["name:N", when, tip("value", "Count")],
        ),
    ]
    if event:
        mark = alt.Chart(pd.DataFrame({"date": [event]}))
        text = mark.mark_text(text="The event", align="right", dx=-5, dy=8, color=palette.THRESHOLD, tooltip=None)
        layers += [mark.mark_rule(color=palette.THRESHOLD).encode(tooltip=[when]), text.encode(y=alt.value(0))]
    highest = np.nanmax([*curve["value"], *fans["median"]])
    highest = threshold if threshold is not None and highest < threshold <= _HEADROOM * highest else highest
    reach = np.nanmax([*fans[f"upper_{max(bands)}"], *(() if courses is None else courses["value"])])
    top = 1.05 * max(highest, min(reach, _HEADROOM * highest)) or 1
    chart = alt.LayerChart(layer=layers, height=height).encode(
        alt.X("date:T", title=None, axis=date_axis(), scale=alt.Scale(padding=6)),
        alt.Y(title=value_title, scale=alt.Scale(domain=[0, top], nice=False), axis=number_axis()),
    )
    if threshold is None or threshold > top:
        return chart
    level = alt.Chart(pd.DataFrame({"value": [threshold]})).encode(y="value:Q")
    label = level.mark_text(text="Threshold", x=4, dy=-7, align="left", color=palette.THRESHOLD, tooltip=None)
    return alt.LayerChart(layer=[chart, level.mark_rule(color=palette.THRESHOLD, strokeDash=[5, 4]), label])
