"""The Fine-tuning page's figures."""

from functools import partial

import streamlit as st

from epivane.analysis import wording
from epivane.analysis.fine_tuning import ALL_LAYERS, HEAD_ONLY, UPDATES, Updates
from epivane.charts.skill import bar_chart, lines_chart, ratio_chart
from epivane.ui.figures import show_chart, show_table
from epivane.ui.studies.report import INTERVALS, OVER_BASELINE, show_scores


def show_updates(result: Updates) -> None:
    study, table = result.study, result.updates
    most = table[table["periods"] == study.amounts[-1]]
    weeks = result.rounds.spell_weeks(study.amounts[-1])
    until = f"First trained up to {wording.day(study.pretrained_until)}, then updated on {weeks}."
    with st.grid(2, min_column_width=420):
        show_chart(
            "Error of each update",
            f"{until} {INTERVALS}",
            most,
            partial(ratio_chart, label="update", title=OVER_BASELINE),
        )
        draw = partial(bar_chart, label="update", value="seconds", title="Seconds", format=".2~f")
        show_chart(
            "Time of each update",
            "Without the first training, whose time Scores gives under untouched.",
            most.dropna(subset="seconds"),
            draw,
        )
        show_chart(
            "Error against the amount of tuning data",
            "Every point is tested on the same rounds. The dashed line is the baseline.",
            table,
            partial(
                lines_chart,
                columns=("update", "periods", "ratio"),
                x_title=f"{result.rounds.step.spacing.capitalize()}s of new data",
                y_title=OVER_BASELINE,
                lines=UPDATES,
            ),
        )
        columns = {"layer": "Layer", "parameters": st.column_config.NumberColumn("Parameters", format="%,d")}
        state = partial(st.column_config.MultiselectColumn, options=["frozen", "trained"], color=["blue", "orange"])
        show_table(
            "Frozen layers",
            "The head is the last dense layers, which turn what the network has read into a forecast.",
            result.layers,
            columns | {HEAD_ONLY: state("Head only"), ALL_LAYERS: state("All layers")},
        )
    show_scores(result)
