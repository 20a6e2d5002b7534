"""The Compare page's figures."""

from functools import partial

import streamlit as st

from epivane.analysis.comparison import Leaderboard, Sweep
from epivane.charts.maps import GAIN
from epivane.charts.skill import bar_chart, coverage_chart, lines_chart, ratio_chart
from epivane.evaluation.backtest import BASELINE
from epivane.ui.figures import annotated, figure, show_chart, show_map, show_table
from epivane.ui.studies.report import INTERVALS, OVER_BASELINE, percent, show_by_horizon, show_ratios, show_scores


def show_leaderboard(result: Leaderboard) -> None:
    show_ratios("Leaderboard", result)
    show_scores(result, more=True)


def show_skill(result: Leaderboard) -> None:
    with st.grid(2, min_column_width=420):
        show_by_horizon(result)
        if lines := result.models[1:]:
            draw = partial(
                lines_chart, columns=("model", "origin", "ratio"), x_title="Round", y_title=OVER_BASELINE, lines=lines
            )
            show_chart(
                "Error over time",
                "Each round by itself. Below the dashed line is better than the baseline.",
                result.relative(by="origin"),
                lambda table: annotated(draw(table), table["origin"], result.rounds),
            )


def show_regions(result: Leaderboard, model: str) -> None:
    table = result.by_region
    with st.grid(2, min_column_width=420):
        own = table[table["model"] == model].assign(gain=1 - table["ratio"])
        with figure("Error saved, on the map", f"By {model}, against the baseline. Blue is better.", own):
            show_map(result.rounds.dataset, own, GAIN, f"The error that {model} saved, by region")
        ratios = table.pivot(index="region", columns="model", values="ratio").dropna(how="all")
        ratios = ratios.assign(best=ratios.idxmin(axis="columns"))
        chosen_first = ratios.sort_index(key=lambda names: ~names.isin(result.rounds.regions or ()), kind="stable")
        columns = {"region": st.column_config.TextColumn("Region", pinned=True), "best": "Best"}
        numbers = {name: st.column_config.NumberColumn(format="%.2f") for name in result.models if name != BASELINE}
        caption = "Each model's error over the baseline's. One region's few rounds are mostly luck."
        show_table("Error by region", caption, chosen_first.reset_index(), columns | numbers)


def show_calibration(result: Leaderboard) -> None:
    table, phases, models = result.calibration, result.by_phase, [*result.models[1:], BASELINE]
    show_chart(
        "Calibration",
        "Ranges are honest on the diagonal, too narrow below it, and too wide above it.",
        table.assign(interval=100 * table["interval"], coverage=100 * table["coverage"]),
        partial(
            lines_chart,
            columns=("model", "interval", "coverage"),
            lines=models,
            level=None,
            x_title="Range, %",
            y_title="Times that it held, %",
        ),
    )
    caption = "By where in a wave the forecast date lay, judged with hindsight. The dashed line is the promise."
    with figure("Coverage through a wave", caption, phases), st.grid(2, min_column_width=380):
        for level in (95, 50):
            chart = coverage_chart(phases, level, models)
            st.altair_chart(chart, width="stretch", alt=f"Coverage of the {level}% range by phase")
    columns = {"phase": "Phase", "model": "Model", "forecasts": "Scored", "coverage_50": percent("50% held")}
    columns |= {"coverage_95": percent("95% held"), "bias": st.column_config.NumberColumn("Bias", format="%+.2f")}
    show_table("Phases", "A bias above 0 means forecasts that were too high.", phases, columns)


def show_sweep(result: Sweep) -> None:
    with st.grid(2, min_column_width=420):
        show_chart(
            "Error by window", INTERVALS, result.by_window, partial(ratio_chart, label="model", title=OVER_BASELINE)
        )
        draw = partial(bar_chart, label="model", value="seconds", title="Seconds", format=".2~f")
        show_chart("Time by window", "To train once.", result.by_window.dropna(subset="seconds"), draw)
