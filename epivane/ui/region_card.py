"""One region's answer: a sentence, the key figures, the fan chart, the track record and the oddities."""

import pandas as pd
import streamlit as st

from epivane.analysis import wording
from epivane.analysis.outlook import Units
from epivane.analysis.situation import RECENT
from epivane.analysis.verdict import FEWEST_ROUNDS, Verdict, verdict
from epivane.analysis.wording import capitalised
from epivane.charts.fan import fan_chart, fan_table
from epivane.core.forecast import Forecast
from epivane.core.steps import Step
from epivane.evaluation.backtest import data_version
from epivane.evaluation.track_record import ROUNDS_A_FIT
from epivane.sources.oddities import most_recent
from epivane.ui import data
from epivane.ui.controls import Request
from epivane.ui.display import Display
from epivane.ui.figures import annotated
from epivane.ui.frame import literal
from epivane.ui.link import redraw
from epivane.ui.summary import show_summary
from epivane.ui.training import POLL_EVERY, RecentScores, Training


def show_region(request: Request, display: Display, region: str, forecast: Forecast | None, training: Training) -> None:
    selection = request.selection
    series = data.series(selection, region)
    opening = series.loc[~series["later"], "total"].fillna(0).iloc[-1] if display.cumulative else None
    units = Units(display.factor(selection, region), opening)

    with st.container(border=True):
        st.subheader(literal(region), anchor=False)
        summary, chart, record = st.container(), st.container(), st.container()
        fan = None
        if forecast and region in forecast.skipped:
            summary.warning(literal(f"No forecast: {forecast.skipped[region]}."), icon=":material/block:")
        elif forecast:
            own = forecast.select([region])
            fan = fan_table(own.dates, units.quantiles(own))
            with summary:
                show_summary(selection, display, own, units)
            with record:
                pending = training.record().is_pending
                st.fragment(_show_verdict, run_every=2 * POLL_EVERY if pending else None)(
                    request, region, training, pending
                )
        visible = _visible(series, request, display, units)
        drawn = fan_chart(
            visible,
            fan,
            date_title="Date" if selection.step is Step.DAY else f"{selection.step.capitalize()} ending",
            value_title=_axis_title(selection, display),
            log=display.log,
            threshold=display.threshold,
        )
        dates = pd.concat([table["date"] for table in (visible, fan) if table is not None])
        chart.altair_chart(
            annotated(drawn, dates, training.study.in_region(region).rounds),
            alt=f"{_axis_title(selection, display)} in {region}, with the forecast",
        )
        if fan is not None:
            chart.caption("The line is the median. From the inside out, the bands are the 50%, 80% and 95% ranges.")
        _show_oddities(selection, region)


def _visible(series: pd.DataFrame, request: Request, display: Display, units: Units) -> pd.DataFrame:
    known = int((~series["later"]).sum())
    first = 0 if display.whole_history else max(known - RECENT[request.selection.step], 0)
    shown = series.iloc[first : known + request.horizon]
    return shown.assign(value=units.factor * shown["total" if display.cumulative else "value"])


def _axis_title(selection: data.Selection, display: Display) -> str:
    measure = display.measure(selection)
    if selection.signal in selection.source.levels:
        return capitalised(measure)
    return f"{'Cumulative' if display.cumulative else selection.step.adjective.capitalize()} {measure}"


@data.by_selection(48)
def _verdict(
    selection: data.Selection, model: str, region: str, horizon: int, arrived: tuple[int, ...], _record: RecentScores
) -> Verdict | None:
    return verdict(_record.scores, region, horizon)


def _show_verdict(request: Request, region: str, training: Training, was_pending: bool) -> None:
    record = training.record()
    if was_pending and not record.is_pending:
        redraw()  # stops the polling
    found = _verdict(request.selection, request.model, region, request.horizon, record.arrived, record)
    if record.error:
        text = f"The recent rounds could not be replayed. {literal(record.error)}"
    elif found:
        text = wording.track_record(found, request.model)
    elif record.is_pending:
        text = ""
    else:
        text = f"There is too little history to judge by: it takes {FEWEST_ROUNDS} earlier forecasts."
    st.markdown(
        f"**Can you trust it?** {text}{' :gray[Replaying recent rounds…]' * record.is_pending}",
        help="Each round is a forecast from an earlier week that used nothing later, retrained every "
        f"{ROUNDS_A_FIT} rounds. It is scored against the repaired counts up to the as-of date, by the weighted "
        "interval score on the log scale. The rounds overlap, so they are a rough guide. "
        + data_version(request.selection.dataset),
    )


@data.by_selection(48)
def _oddities(selection: data.Selection, region: str) -> tuple[pd.DataFrame, str]:
    """The newest first, and the kinds of the most recent."""
    oddities = data.snapshot(selection).oddities_in(region)
    kinds = {kind.lower() for kind in most_recent(oddities, selection.origin)["kind"]}
    return oddities.drop(columns="region").iloc[::-1], ", ".join(sorted(kinds))


def _show_oddities(selection: data.Selection, region: str) -> None:
    oddities, kinds = _oddities(selection, region)
    place, source = selection.dataset.places[region], selection.source
    if kinds:
        text = f"Reporting was irregular in the last two weeks, which weigh most ({kinds}). The repairs are below."
        st.warning(text, icon=":material/flag:")
    count = f"{len(oddities):,} reporting oddit{'y' if len(oddities) == 1 else 'ies'}"
    with st.expander(f"About this series: {count if len(oddities) else 'no reporting oddities'}"):
        for note in filter(None, (place.note, *source.notes)):
            st.caption(literal(note))
        if len(oddities):
            dates = {name: st.column_config.DateColumn(title) for name, title in (("first", "From"), ("last", "To"))}
            st.dataframe(
                oddities,
                hide_index=True,
                placeholder="–",
                column_config=dates
                | {
                    "kind": "Oddity",
                    "reported": st.column_config.NumberColumn("Reported", format="localized"),
                    "used": st.column_config.NumberColumn("Used", format="localized"),
                    "treatment": "Treatment",
                },
            )
