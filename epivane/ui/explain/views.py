"""What each view of the Explain page shows."""

from functools import partial

import pandas as pd
import streamlit as st

from epivane.analysis.explaining.attention import Attended
from epivane.analysis.explaining.attribution import Pushes
from epivane.analysis.explaining.episodes import Alike
from epivane.analysis.explaining.hidden_units import LARGEST, REPORTED, SMALLEST, Activations
from epivane.analysis.explaining.movement import Moved
from epivane.analysis.explaining.suspects import Influences
from epivane.analysis.situation import Situation
from epivane.charts.explanations import grid_chart, periods_chart, push_chart, units_chart
from epivane.charts.panels import line_chart
from epivane.ui.answer import show_answer
from epivane.ui.figures import PERCENT, amount_column, annotated, figure, show_chart, show_fans, show_table


def _push_title(situation: Situation) -> str:
    return f"Push, in {situation.measure}"


def _adding_up(situation: Situation, start: float, end: float) -> str:
    return f"The bars add up to the move from {situation.figure(start)} to {situation.figure(end)}."


def _show_periods(situation: Situation, title: str, caption: str, table: pd.DataFrame, pushes: pd.DataFrame) -> None:
    def draw(_: pd.DataFrame) -> object:
        return annotated(periods_chart(pushes, _push_title(situation)), pushes["date"], situation)

    show_chart(title, caption, table, draw)


def show_pushes(situation: Situation, result: Pushes) -> None:
    show_answer(result.answer)
    with st.grid(2, min_column_width=440):
        show_chart(
            "What pushed the forecast",
            f"{_adding_up(situation, result.latest, result.expected)} "
            "Each is an input's integrated gradient, against a world where every curve is flat at its latest count.",
            result.by_input,
            partial(push_chart, label="input", title=_push_title(situation)),
        )
        caption = (
            "The inputs that belong to one period, added up. Those that sum up many, and the calendar, are left out."
        )
        pushes = result.by_period.groupby("date", as_index=False)[["push"]].sum()
        _show_periods(situation, "Which reports pushed it", caption, result.by_period, pushes)


def show_members(situation: Situation, result: Pushes) -> None:
    show_answer(result.members_answer)
    with st.grid(2, min_column_width=440):
        caption = "A member is one of the networks whose forecasts the model combines. "
        caption += _adding_up(situation, result.latest, result.expected)
        draw = partial(push_chart, label="member", title=_push_title(situation))
        show_chart("Each member's share", caption, result.by_member, draw)
        columns = {"member": "Member", "expected": amount_column(situation, "Its own median")}
        caption = "The members count equally, on the log scale."
        show_table("Each member alone", caption, result.by_member.dropna(subset="expected"), columns)


def show_movement(situation: Situation, result: Moved) -> None:
    show_answer(result.answer)
    caption = _adding_up(situation, result.before, result.after)
    show_chart("Why it moved", caption, result.parts, partial(push_chart, label="cause", title=_push_title(situation)))
    show_fans("Then and now", "Medians with their 50% ranges.", situation, situation.curve(), result.fans)


def show_suspects(situation: Situation, result: Influences, date: pd.Timestamp) -> None:
    show_answer(result.answer_about(date))
    with st.grid(2, min_column_width=440):
        caption = "Medians with their 50% and 95% ranges. The model is not retrained; the What-if page does that."
        show_fans("With and without it", caption, situation, situation.curve(), result.fans_about(date))
        pushes = result.table.assign(push=-result.table["shift"]).dropna(subset="push")[["date", "push"]]
        caption = "The forecast with each report, less the forecast without it."
        _show_periods(situation, "What each report adds", caption, result.table, pushes)


def show_episodes(situation: Situation, result: Alike) -> None:
    show_answer(result.answer)
    caption = "Each episode is moved to today's date and scaled to today's count. All had ended by the as-of date."
    show_fans("What followed alike episodes", caption, situation, situation.curve(), result.fans, result.courses)
    columns = {
        "region": "Region",
        "date": st.column_config.DateColumn("Looked like today on"),
        "value": amount_column(situation, "Then"),
    }
    columns |= {
        "later": amount_column(situation, "Later"),
        "change": st.column_config.NumberColumn("Change", format=PERCENT),
    }
    columns["distance"] = st.column_config.NumberColumn("Distance", format="%.2f", help="In logs; 0.1 is about 10% off")
    caption = "By the shape of the last eight weeks, the latest counting most, and a little by size."
    show_table("Most alike episodes", caption, result.table, columns)


def show_attention(situation: Situation, result: Attended) -> None:
    show_answer(result.answer)
    with st.grid(2, min_column_width=440):
        draw = partial(grid_chart, columns=("heeded", "step", "weight"), x_title="Reports up to", y_title="Ahead")
        show_chart(
            "The decoder's attention", "Each row adds up to 100%. It is the mean over heads.", result.decoder, draw
        )
        draw = partial(grid_chart, columns=("layer", "edge", "openness"), x_title="", y_title="", top=1)
        caption = "How much passes along each edge, from the first to the second, as the mean over the gate's units."
        show_chart("The graph's gates", caption, result.gates, draw)
    caption = "How much each period, in a row, heeds each other one. It is the mean over heads."
    with figure("The encoder's attention", caption, result.encoder), st.grid(2, min_column_width=440):
        for layer, table in result.encoder.groupby("layer"):
            chart = grid_chart(table, ("heeded", "asking", "weight"), "", "").properties(title=str(layer))
            st.altair_chart(chart, width="stretch", alt=f"Attention in {layer}")


def show_hidden_units(situation: Situation, result: Activations) -> None:
    show_answer(result.answer)
    top = max(float(outputs.abs().stack().quantile(0.995)) for outputs in result.outputs.values()) or 1  # type: ignore[arg-type]
    table = pd.concat(result.outputs, names=["network"]).round(4).reset_index()
    caption = "The last recurrent layer's output after the window that ends on each date. Units are sorted by mean."
    with figure("Hidden units over time", caption, table), st.grid(2, min_column_width=420):
        for name, outputs in result.outputs.items():
            chart = annotated(units_chart(outputs, name, top), outputs.index, situation)
            chart = chart.properties(usermeta={"embedOptions": {"renderer": "canvas"}})
            st.altair_chart(chart, width="stretch", alt=f"Hidden units: {name}")
    caption = "Each date's largest and smallest output. Both networks share a scale, and the curve has its own."
    with figure("Extreme activations against the curve", caption, result.extremes), st.grid(2, min_column_width=420):
        for network, rows in result.extremes.groupby("network", sort=False):
            points = rows.rename(columns={"date": "x", "value": "y"})
            drawn = line_chart(points, str(network), "", "Share of the highest", [REPORTED, LARGEST, SMALLEST])
            drawn = drawn.properties(height=360)
            drawn.encoding.y["scale"] = {"domain": [min(result.extremes["value"].min(), 0), 1]}
            st.altair_chart(
                annotated(drawn, rows["date"], situation), width="stretch", alt=f"Extreme activations: {network}"
            )
