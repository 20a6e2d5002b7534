"""A scenario's forecast over the standard one, the scenarios side by side, and the backtest."""

from functools import partial

import streamlit as st

from epivane.analysis.scenarios.what_if import MOST_WITH_WIDE_BANDS, STANDARD, Outcome
from epivane.charts.skill import ratio_chart
from epivane.ui.answer import show_answer
from epivane.ui.figures import PERCENT, amount_column, show_chart, show_fans, show_table
from epivane.ui.frame import literal


def show_outcome(outcome: Outcome, is_whole: bool) -> None:
    situation, fans = outcome.situation, outcome.fans
    show_answer(outcome.answer, is_whole)
    bands = "50% and 95% ranges" if fans["name"].nunique() <= MOST_WITH_WIDE_BANDS else "50% ranges"
    caption = f"Medians with their {bands}, which may run off the top."
    caption += " An assumption is yours, not the model's." * any(course.assumed.sentences for course in outcome.courses)
    threshold = outcome.study.threshold
    show_fans("Scenarios over the standard forecast", caption, situation, outcome.curve, fans, threshold=threshold)
    if len(table := outcome.table) > 1:
        number = partial(amount_column, situation)
        columns = {
            "name": "Scenario",
            "expected": number("Expected"),
            "lower": number("95% low"),
            "upper": number("95% high"),
        }
        if threshold is not None:
            advice = "At any time within the horizon, from 1% to 99%"
            columns["chance"] = st.column_config.NumberColumn("Chance of passing", format=PERCENT, help=advice)
            table = table.assign(chance=table["chance"].clip(0.01, 0.99))
        if table["added"].notna().any():
            columns |= {
                "added": number("Added"),
                "added_lower": number("Added, low"),
                "added_upper": number("Added, high"),
            }
        caption = (
            f"Expected {situation.when}. Added is what a scenario's assumptions add or, if negative, avert, "
            f"{'by then' if situation.truth.is_level else 'over the whole horizon'}. Its range comes from the "
            "forecast's, and takes the assumption as certain."
        )
        show_table("Scenarios side by side", caption, table, columns)
        changes = table.dropna(subset="changes")[["name", "changes"]].to_numpy()
        st.markdown(
            "\n".join(f"- **{literal(name)}**: {literal(text or 'Nothing differs.')}" for name, text in changes)
        )
    if len(backtest := outcome.backtest):
        rows = backtest[backtest["model"] != STANDARD]
        show_chart(
            "Does it backtest better?",
            "The 12 rounds before the as-of date, each trained as the scenario is, on nothing later. A line is the 95% "
            "interval. Left of the dashed line is better. If you try many scenarios, one will look better by chance.",
            rows.assign(label=rows["model"].str.capitalize() + ", " + rows["where"]),
            partial(ratio_chart, label="label", title="Error over the standard forecast's"),
        )
