"""The policy timeline's strips, which share their dates, and the charts around an event."""

import altair as alt
import pandas as pd

from epivane.analysis.policy.events import EASING, MEASURES, OWN, TIGHTENING, TRACKER
from epivane.analysis.policy.timeline import Timeline
from epivane.charts import palette
from epivane.charts.marks import Chart
from epivane.charts.parts import GUIDE, WHEN, colour_and_shape, date_axis, guide, number_axis

_LEFT = 112  # pixels for every strip's axis, so that their dates line up
_KINDS = {
    TIGHTENING: (palette.DOWN, "triangle-up"),
    EASING: (palette.UP, "triangle-down"),
    "other": (palette.OBSERVED, "diamond"),
}
_STEEPEST = 2.0  # growth a week that is drawn


def strips(timeline: Timeline, value_title: str, log: bool) -> dict[str, alt.LayerChart]:
    """By title, from top to bottom. One with nothing to show is left out."""
    ends = (min(timeline.growth["date"].min(), timeline.curve["date"].min()), timeline.curve["date"].max())
    scale = alt.Scale(domain=[alt.DateTime(year=end.year, month=end.month, date=end.day) for end in ends])

    def strip(layers: list[alt.Chart], height: int) -> alt.LayerChart:
        return alt.LayerChart(layer=layers, height=height)

    def x(field: str) -> alt.X:
        return alt.X(f"{field}:T", title=None, scale=scale, axis=date_axis(grid=True))

    found = {value_title: strip(_curve(timeline, x("date"), log), 250)}
    if len(growth := timeline.growth.dropna()):
        y = alt.Y("growth:Q", title=None, axis=alt.Axis(format="+.0%", tickCount=4))
        y = y.scale(
            domain=[min(growth["growth"].min(), 0), min(max(growth["growth"].max(), 0), _STEEPEST)],
            clamp=True,
            nice=False,
        )
        line = alt.Chart(timeline.growth).mark_line(color=palette.FORECAST, strokeWidth=1.5)
        tips = [WHEN, alt.Tooltip("growth:Q", title="Growth a week", format="+.0%")]
        found["Growth a week"] = strip([line.encode(x("date"), y, tooltip=tips), guide("growth", 0)], 150)
    if len(known := timeline.reproduction.dropna()):
        top: float = min(max(known["upper"].max(), 1.2), max(3.0, float(known["median"].quantile(0.95))))
        y = alt.Y("lower:Q", title=None, axis=alt.Axis(tickCount=4))
        y = y.scale(domain=[min(known["lower"].min(), 0.8), top], clamp=True, nice=False)
        each = alt.Chart(timeline.reproduction).encode(x("date"))
        band = each.mark_area(color=palette.FORECAST, opacity=0.25, tooltip=None).encode(y, y2="upper:Q")
        tips = [WHEN, *(alt.Tooltip(f"{name}:Q", format=".2f") for name in ("median", "lower", "upper"))]
        line = each.mark_line(color=palette.FORECAST, strokeWidth=1.5).encode(y="median:Q", tooltip=tips)
        found["Reproduction number R, by date of infection"] = strip([band, line, guide("median", 1)], 160)
    if len(timeline.stringency):
        bars = alt.Chart(_until_next_day(timeline.stringency).assign(zero=0)).mark_rect(
            color=palette.STRICT, opacity=0.75
        )
        y = alt.Y("level:Q", title=None, scale=alt.Scale(domain=[0, 100]), axis=alt.Axis(values=[0, 50, 100]))
        tips = [*_span_tips(), alt.Tooltip("level:Q", title="Index", format=".0f")]
        found["Stringency index"] = strip([bars.encode(x("first"), y, x2="end:T", y2="zero:Q", tooltip=tips)], 130)
    if len(timeline.measures):
        lanes = (
            alt.Chart(_until_next_day(timeline.measures))
            .mark_rect()
            .encode(
                x("first"),
                alt.Y(
                    "measure:N",
                    title=None,
                    sort=[name for name, _ in MEASURES.values()],
                    scale=alt.Scale(paddingInner=0.15),
                    axis=alt.Axis(labelLimit=_LEFT, labelOverlap=False),
                ),
                alt.Opacity("strictness:Q", legend=None, scale=alt.Scale(domain=[0, 1], range=[0.05, 1])),
                color=alt.value(palette.STRICT),
                x2="end:T",
                tooltip=[*_span_tips(), alt.Tooltip("text:N", title="In force")],
            )
        )
        found["Measures: the deeper the colour, the stricter"] = strip([lanes], 230)
    return found


def lined_up(strip: Chart, title: str) -> Chart:
    heading = alt.Title(title, fontSize=13, offset=6)
    return strip.properties(title=heading).configure_axisY(minExtent=_LEFT, maxExtent=_LEFT)


def _curve(timeline: Timeline, x: alt.X, log: bool) -> list[alt.Chart]:
    curve = (
        timeline.curve.assign(value=timeline.curve["value"].where(timeline.curve["value"] > 0))
        if log
        else timeline.curve
    )
    y = alt.Y("value:Q", title=None, axis=number_axis(), scale=alt.Scale(type="log" if log else "linear"))
    line = alt.Chart(curve).mark_line(color=palette.OBSERVED, strokeWidth=2)
    layers = [line.encode(x, y, tooltip=[WHEN, alt.Tooltip("value:Q", title="Reported", format=",.3~f")])]
    events = timeline.events[timeline.events["source"] != OWN]
    events = events.assign(
        date=events["date"].clip(lower=timeline.growth["date"].min()),
        paper=events["source"].str.extract(r"^(\w+ et al\.)")[0],
    )
    legend = alt.Legend(orient="top", title=None)
    colour, shape = colour_and_shape("kind:N", _KINDS, legend)
    what = alt.Tooltip("text:N", title="Event")
    if len(tracked := events[events["source"] == TRACKER]):
        marks = alt.Chart(tracked).mark_point(filled=True, opacity=0.85)
        size = alt.Size("size:Q", legend=None, scale=alt.Scale(domain=[0, 2], range=[25, 140], clamp=True))
        layers.append(marks.encode(x, colour, shape, size, y=alt.value(8), tooltip=[WHEN, what]))
    if len(discussed := events[events["source"] != TRACKER]):
        marks = alt.Chart(discussed.assign(when=when_of(discussed))).mark_point(filled=False, size=90, opacity=1)
        tips = [alt.Tooltip("when:N", title="Date"), what, alt.Tooltip("paper:N", title="From")]
        layers.append(marks.encode(x, colour, shape, y=alt.value(26), tooltip=tips))
    return layers


def when_of(events: pd.DataFrame) -> pd.Series:
    """A day, or the month or days that an event lasted."""
    first, last = (events[name].dt.strftime("%Y-%m-%d") for name in ("date", "until"))
    is_month = events["date"].dt.is_month_start & (events["until"] == events["date"] + pd.offsets.MonthEnd(0))
    return (first + (" to " + last).fillna("")).mask(is_month, first.str[:7])


def _until_next_day(stretches: pd.DataFrame) -> pd.DataFrame:
    return stretches.assign(end=(stretches["last"] + pd.Timedelta(days=1)).clip(upper=stretches["last"].max()))


def _span_tips() -> list[alt.Tooltip]:
    return [
        alt.Tooltip(f"{name}:T", title=title, format="%-d %b %Y") for name, title in (("first", "From"), ("last", "To"))
    ]


def placebo_chart(misses: pd.DataFrame) -> alt.LayerChart:
    """The dashed lines are at the size of the event's miss."""
    size, kinds = float(misses.loc[misses["is_event"], "miss"].abs().iloc[0]), ["The event", "Placebo date"]
    legend = alt.Legend(orient="top", title=None)
    points = (
        alt.Chart(misses.assign(kind=misses["is_event"].map({True: kinds[0], False: kinds[1]})))
        .mark_point(filled=True, opacity=1)
        .encode(
            alt.X("date:T", title=None, axis=date_axis(), scale=alt.Scale(padding=10)),
            alt.Y("miss:Q", title="Below ← miss → above", axis=alt.Axis(format="+~f", tickCount=6)),
            alt.Color(
                "kind:N", legend=legend, scale=alt.Scale(domain=kinds, range=[palette.THRESHOLD, palette.OBSERVED])
            ),
            alt.Shape("kind:N", legend=legend, scale=alt.Scale(domain=kinds, range=["diamond", "circle"])),
            size=alt.when(alt.datum.kind == kinds[0]).then(alt.value(220)).otherwise(alt.value(50)),
            tooltip=[WHEN, *(alt.Tooltip(f"{name}:Q", format=",.2~f") for name in ("forecast", "observed", "miss"))],
        )
    )
    guides = alt.Chart(pd.DataFrame({"miss": [-size, size]}), mark=GUIDE).encode(y="miss:Q")
    return alt.LayerChart(layer=[points, guides], height=380)


def aligned_chart(courses: pd.DataFrame, middle: pd.DataFrame, region: str) -> alt.LayerChart:
    own = courses[courses["region"] == region]
    lines = {"Each region": palette.OBSERVED, "Median, and the middle half": palette.FORECAST}
    lines |= {region: palette.THRESHOLD} if len(own) else {}
    legend = alt.Legend(
        orient="top",
        title=None,
        symbolOpacity=1,
        symbolType="stroke",
        labelLimit=240,
        columns=alt.ExprRef("width < 520 ? 1 : 3"),
    )
    colour = alt.Color("line:N", legend=legend, scale=alt.Scale(domain=list(lines), range=list(lines.values())))
    reach = pd.concat(
        [
            middle["lower"],
            middle["upper"],
            own["growth"],
            courses["growth"].quantile([0.05, 0.9]),
            pd.Series([-0.1, 0.1]),
        ]
    )
    scale = alt.Scale(domain=[reach.min(), min(reach.max(), 2 * _STEEPEST)], nice=False, padding=8)
    names, tips = list(lines), ["region:N", "day:Q", alt.Tooltip("growth:Q", format="+.0%")]
    layers = [
        alt.Chart(courses.assign(line=names[0]))
        .mark_line(strokeWidth=0.7, opacity=0.3, clip=True)
        .encode(colour, y="growth:Q", detail="region:N", tooltip=["region:N"]),
        alt.Chart(middle)
        .mark_area(color=palette.FORECAST, opacity=0.25, clip=True, tooltip=None)
        .encode(y="lower:Q", y2="upper:Q"),
        alt.Chart(middle.assign(line=names[1]))
        .mark_line(strokeWidth=3, clip=True)
        .encode(colour, y="median:Q", tooltip=["day:Q", alt.Tooltip("median:Q", format="+.0%")]),
        alt.Chart(own.assign(line=region))
        .mark_line(strokeWidth=2.5, clip=True)
        .encode(colour, y="growth:Q", tooltip=tips),
    ]
    drawn = alt.LayerChart(layer=layers).encode(
        alt.X(
            "day:Q",
            title="Days since the measure",
            axis=alt.Axis(values=list(range(-28, 57, 7))),
            scale=alt.Scale(nice=False),
        ),
        alt.Y(title="Growth a week", scale=scale, axis=alt.Axis(format="+.0%", tickCount=6)),
    )
    return alt.LayerChart(layer=[drawn, guide("day", 0, "x"), guide("growth", 0)], height=420)
