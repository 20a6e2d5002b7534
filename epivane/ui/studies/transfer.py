"""The Transfer page's own controls, and its figures."""

from dataclasses import replace
from functools import partial

import pandas as pd
import streamlit as st

from epivane.analysis.donors import SUGGESTED, DonorTrial
from epivane.analysis.transfer import LOCAL, WAYS, Gains
from epivane.charts.maps import GAIN
from epivane.charts.skill import lines_chart, ratio_chart, scatter_chart
from epivane.evaluation.rounds import Rounds
from epivane.sources.catalog import SERIES_SOURCES
from epivane.sources.dataset import Dataset
from epivane.ui import controls, data
from epivane.ui.figures import figure, show_chart, show_map, show_table
from epivane.ui.link import choose
from epivane.ui.studies.report import INTERVALS, OVER_BASELINE, RATIO_COLUMNS, percent, show_ratios, show_scores
from epivane.ui.studies.setup import Setup
from epivane.ui.widgets import select

_SAME = "same"


def default_targets(dataset: Dataset) -> list[str]:
    """Most regions are left to lend, even in a small table."""
    largest = sorted(dataset.parts, key=lambda region: -(dataset.places[region].population or 0))
    return largest[: min(max(len(largest) // 3, 1), 3)]


def choose_donors(setup: Setup) -> tuple[Rounds, list[str] | None]:
    """The rounds with their donor source, if that is another, and the regions that lend."""
    rounds = setup.rounds.without_usual_donors()
    others = controls.lending_sources(rounds.dataset, rounds.step)
    advice = "Another source's regions can lend too, such as another country, or past flu seasons to a new one."
    name = select(
        setup.link, "donor_source", {_SAME: "The same source"} | others, _SAME, advice, ["donor"], "Donors' source"
    )
    if name != _SAME:
        rounds = replace(rounds, donors=data.open_source(SERIES_SOURCES[name])[0])
    advice = "The regions whose past is borrowed. The view 'Suggested donors' ranks them."
    donors = controls.choose_regions(
        setup.link, "donor", "Donors", rounds.donors or rounds.dataset, [], advice, "All other regions"
    )
    return rounds, donors or None


def show_gains(result: Gains, way: str) -> None:
    gains = result.gains
    own = gains[gains["model"] == way].sort_values("gain")
    show_ratios("Four ways, on the same dates", result, LOCAL, "the local model")
    if len(gains):
        with st.grid(2, min_column_width=420):
            with figure("Gain or harm, on the map", f"{way.capitalize()}, against local only. Blue is a gain.", own):
                show_map(result.rounds.dataset, own, GAIN, "Each target's gain from borrowing")
            columns = {"region": "Target", "gain": percent("Error saved"), "difference": "Verdict"}
            caption = "Most harmed first. Among many targets, up to one verdict in ten is clear by chance alone."
            show_table("Gain or harm in each target", caption, own, columns | RATIO_COLUMNS)
    if gains["region"].nunique() > 1:
        show_chart(
            "Gain against each target's own history",
            "A point is a target and a way. One with no case yet, at 0, has only simulations to learn from locally.",
            gains[["region", "model", "local_history", "gain"]],
            partial(
                scatter_chart,
                columns=("model", "local_history", "gain"),
                x_title=f"{result.rounds.step.spacing.capitalize()}s from the first case to the first round",
                y_title="Error saved",
                kinds=WAYS[1:],
                format="+.0%",
            ),
        )
    show_scores(result)
    st.caption(
        "Every network also learns from simulated outbreaks, so a local model is never helpless. They are half or "
        "more of a borrowing network's examples, and nearly all of a local one's."
    )


def show_history(result: Gains) -> None:
    table = result.by_history
    if result.gains.empty:
        return
    # All of it, or the longest that was tried if that is more than there is.
    whole = max(result.gains["local_history"].iloc[0], *result.study.lengths)
    table = table.assign(length=table["length"].fillna(whole), gain=100 * table["gain"])
    table = table.drop_duplicates(["way", "length"])
    lines = partial(
        lines_chart, x_title=f"{result.rounds.step.spacing.capitalize()}s of local history to learn from", lines=WAYS
    )
    with st.grid(2, min_column_width=420):
        draw = partial(lines, columns=("way", "length", "gain"), y_title="Error saved, %", level=0)
        caption = "Against a local model with as little to learn from. Each forecast still reads the recent curve."
        show_chart("Gain against local history", caption, table, draw)
        draw = partial(lines, columns=("way", "length", "ratio"), y_title=OVER_BASELINE)
        show_chart(
            "Error against local history",
            "The last point is the whole history. Below the dashed line beats the baseline.",
            table,
            draw,
        )


def show_suggestions(result: DonorTrial) -> None:
    [(target, table)], [sets] = result.study.suggestions.items(), result.study.sets.values()

    def borrow() -> None:
        choose("donor", list(sets[SUGGESTED]))
        choose("view", None)

    st.button("Borrow from the suggested donors", icon=":material/swap_horiz:", on_click=borrow)
    with st.grid(2, min_column_width=420):
        number = partial(st.column_config.NumberColumn, format="%.2f")
        columns = {
            "donor": "Donor",
            "likeness": number("Likeness", help="From the ranks of the other two; 1 is first in both"),
        }
        columns |= {
            "curves": number("Curves", help="1 is the same growth"),
            "policies": number("Policies", help="1 is as strict"),
        }
        basis = (
            "growth and strictness of policies"
            if table["policies"].notna().any()
            else "growth alone, as no policy index is at hand,"
        )
        show_table("Most alike", f"To {target}, by {basis} in the 26 weeks up to the first round.", table, columns)
        names = result.sets["donors"].fillna(result.sets["model"])
        labels = pd.Series("★ ", names.index).where(result.sets["model"] == SUGGESTED, "") + names
        draw = partial(ratio_chart, label="set", title=OVER_BASELINE)
        show_chart(
            "Suggested against random donors",
            f"The star marks the suggestions. {INTERVALS}",
            result.sets.assign(set=labels),
            draw,
        )
