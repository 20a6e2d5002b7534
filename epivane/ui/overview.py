"""All regions at once: the map of expected growth, the table, and the downloads."""

import re
from dataclasses import replace
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from epivane.analysis import wording
from epivane.analysis.outlook import compared_spans, outlook
from epivane.charts.maps import GROWTH
from epivane.core.export import forecast_workbook, to_csv
from epivane.core.forecast import Forecast
from epivane.evaluation import hubverse
from epivane.ui import data
from epivane.ui.answer import offer_brief
from epivane.ui.controls import Request
from epivane.ui.display import Display
from epivane.ui.downloads import brief_of, in_turn
from epivane.ui.figures import offer_csv, show_map
from epivane.ui.frame import literal
from epivane.ui.sharing import shown_annotations
from epivane.ui.training import Training

_AMOUNTS = {"latest": "Latest", "expected": "Expected", "lower": "95% low", "upper": "95% high"}


@data.by_selection(32)
def _outlook(selection: data.Selection, model: str, horizon: int, _forecast: Forecast) -> pd.DataFrame:
    return outlook(_forecast, data.snapshot(selection).panel)


def show_overview(request: Request, display: Display, forecast: Forecast) -> None:
    selection = request.selection
    table = _outlook(selection, request.model, request.horizon, forecast).reset_index()
    factors = [display.factor(selection, region) for region in table["region"]]
    table[list(_AMOUNTS)] = table[list(_AMOUNTS)].mul(factors, axis="index")

    st.subheader("All regions", anchor=False)
    span, latest_span = compared_spans(data.snapshot(selection).panel, selection.source.step, request.horizon)
    st.caption(
        f"The {span} ending {wording.day(forecast.dates[-1])} against the {latest_span}, in "
        f"{literal(display.measure(selection))}. Click a column's heading to sort by it. "
        "Unshaded regions have no forecast, or too little to measure growth by."
    )
    with st.grid(2, min_column_width=420):
        show_map(selection.dataset, table, GROWTH, "Expected weekly growth by region")
        _show_table(table)
    if forecast.skipped:
        with st.expander(f"Regions with no forecast: {len(forecast.skipped)}"):
            st.text("\n".join(f"{region}: {reason}." for region, reason in forecast.skipped.items()))


def _show_table(table: pd.DataFrame) -> None:
    whole = (table[list(_AMOUNTS)] % 1 == 0).all(axis=None)
    number = st.column_config.NumberColumn
    st.dataframe(
        table.assign(growth=100 * table["growth"], chance_of_rise=100 * table["chance_of_rise"].clip(0.01, 0.99))
        .sort_values("growth", ascending=False)
        .round(3),
        hide_index=True,
        height=420,
        placeholder="–",
        column_order=["region", "growth", "chance_of_rise", *_AMOUNTS],
        column_config={
            "region": st.column_config.TextColumn("Region", width=125),
            "growth": number("Growth", format="%+.0f%%", help="Expected growth a week"),
            "chance_of_rise": number("Rise", format="%.0f%%", help="The chance of a rise, from 1% to 99%"),
            **{name: number(title, format="%,d" if whole else "%,.2f") for name, title in _AMOUNTS.items()},
        },
        alt="Each region's outlook",
    )


def show_downloads(request: Request, display: Display, forecast: Forecast, training: Training) -> None:
    selection = request.selection
    stem = re.sub(r"[^\w-]+", "-", f"{selection.source.name}-{selection.signal}-{selection.origin.date()}")
    chosen = [region for region in request.regions if region not in forecast.skipped]

    advice = "All 23 quantiles, before any change of units, as `epivane forecast --format csv` gives them."
    parts, annotations = training.parts(), shown_annotations()

    thresholds = {  # a brief is in new counts
        region: display.threshold / factor
        for region in chosen
        if display.threshold is not None
        and not display.cumulative
        and (factor := display.factor(selection, region)) > 0
    }

    def make_brief() -> str:
        studies = [replace(training.study.in_region(region), threshold=thresholds.get(region)) for region in chosen]
        whole = parts() if parts else ()
        return brief_of([study.result(whole) for study in studies], annotations)

    with st.container(horizontal=True):
        if chosen:
            offer_brief(make_brief if parts else None, stem)
            offer_csv("Chosen regions (CSV)", forecast.select(chosen).to_frame, stem, "chosen-csv", help=advice)
        offer_csv("All regions (CSV)", forecast.to_frame, f"{stem}-all", "all-csv", help=advice)
        options: dict[str, Any] = {"icon": ":material/download:", "on_click": "ignore"}
        if len(forecast.regions):
            st.download_button(
                "Excel",
                in_turn(partial(forecast_workbook, forecast)),
                f"{stem}.xlsx",
                key="excel",
                help="All regions.",
                **options,
            )
        reason = hubverse.obstacle(forecast)
        st.download_button(
            "Hubverse",
            in_turn(lambda: to_csv(hubverse.to_hubverse(forecast, selection.dataset))),
            hubverse.file_name(forecast),
            "text/csv",
            "hubverse",
            help=reason or "All regions, in the forecast hubs' format. Put your team's name in the file's.",
            disabled=bool(reason),
            **options,
        )
