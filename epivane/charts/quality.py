"""A region's reports, with its oddities and their repairs."""

import altair as alt

from epivane.analysis.quality import Quality
from epivane.charts import palette
from epivane.charts.parts import date_axis, number_axis
from epivane.sources.oddities import KINDS

_SHAPES = ("square", "triangle-up", "triangle-left", "triangle-down", "diamond", "circle", "cross", "triangle-right")
_LINES = {"reported": "As reported", "used": "As the models see it"}


def quality_chart(quality: Quality, title: str) -> alt.LayerChart:
    """The axis fits the repaired curve, so that one dump does not flatten it. Marks past it sit on its edge."""
    curve, oddities = quality.curve, quality.oddities
    used = curve["used"].max() if curve["used"].max() > 0 else 1
    scale = alt.Scale(domain=[0, 1.05 * max(used, min(curve["reported"].max(), 2 * used))], nice=False, clamp=True)
    x, y = alt.X("date:T", title=None, axis=date_axis()), alt.Y("value:Q", title=title, scale=scale, axis=number_axis())
    styles = {_LINES["reported"]: palette.OBSERVED, _LINES["used"]: palette.FORECAST}
    lines = alt.Chart(curve.rename(columns=_LINES).melt("date", var_name="line")).mark_line(strokeWidth=1.3)
    legend = alt.Legend(orient="top", title=None, symbolType="stroke")
    stroke = alt.Stroke("line:N", legend=legend, scale=alt.Scale(domain=list(styles), range=list(styles.values())))
    layers = [lines.encode(x, y, stroke, tooltip=[alt.Tooltip("date:T"), "line:N", alt.Tooltip("value:Q", format=",")])]
    if len(quality.patterns):
        spans = alt.Chart(quality.patterns.rename(columns={"first": "date"})).encode(x, tooltip=["text:N"])
        layers.insert(0, spans.mark_rect(color=palette.OBSERVED, opacity=0.12).encode(x2="last:T"))
        label = spans.transform_window(place="rank()").mark_text(align="right", dx=-4, color=palette.OBSERVED)
        layers.append(label.encode(x="last:T", y=alt.value(alt.ExprRef("13 * datum.place")), text="kind:N"))
    if len(oddities):
        kinds = [kind for kind in KINDS.values() if (oddities["kind"] == kind).any()]
        places = [list(KINDS.values()).index(kind) for kind in kinds]
        heights = curve.set_index("date")["reported"].fillna(0)[oddities["last"]].to_numpy()
        legend = alt.Legend(orient="bottom", title=None, columns=alt.ExprRef("width < 520 ? 2 : 5"))
        tips = ["kind:N", alt.Tooltip("first:T", title="From"), alt.Tooltip("date:T", title="To"), "treatment:N"]
        marks = alt.Chart(oddities.assign(date=oddities["last"], value=heights)).mark_point(
            filled=True, size=70, opacity=1
        )
        layers.append(
            marks.encode(
                x,
                y,
                alt.Fill(
                    "kind:N",
                    legend=legend,
                    scale=alt.Scale(domain=kinds, range=[palette.series(1 + place % 7) for place in places]),
                ),
                alt.Shape(
                    "kind:N",
                    legend=legend,
                    scale=alt.Scale(domain=kinds, range=[_SHAPES[place % 8] for place in places]),
                ),
                tooltip=[*tips, alt.Tooltip("reported:Q", format=","), alt.Tooltip("used:Q", format=",")],
            )
        )
    return alt.LayerChart(layer=layers, height=400)
