"""A region's forecast in plain words and key figures."""

import streamlit as st

from epivane.analysis import wording
from epivane.analysis.outlook import Units, compared_periods, outlook
from epivane.core.forecast import Forecast
from epivane.core.quantiles import MEDIAN, interval
from epivane.core.steps import Step
from epivane.ui import data
from epivane.ui.controls import Display
from epivane.ui.frame import literal


def show_summary(selection: data.Selection, display: Display, forecast: Forecast, units: Units) -> None:
    past, step = data.snapshot(selection).panel, selection.step
    figures = outlook(forecast, past).iloc[0]
    percent = "%" if selection.source.is_percentage else ""
    final = units.quantiles(forecast)[-1]
    expected = wording.number(final[MEDIAN])
    lower, upper = (wording.number(float(bound)) for bound in interval(final, 95))
    end, width = wording.day(forecast.dates[-1]), compared_periods(past)
    is_stock = past.is_level and selection.source.step is Step.DAY
    span = "7 days" if width > 1 else "day" if is_stock else step

    if display.cumulative:
        when = f"in total by {end}"
    else:
        when = f"on {end}" if step is Step.DAY or is_stock else f"in the {step} ending {end}"
    amount = expected + ("" if percent else " ") + display.measure(selection)
    latest = wording.number(units.factor * figures["latest"] / width) + percent + " new" * display.cumulative
    latest += " a day over" if width > 1 else " on" if span == "day" else " in"
    text = (
        f"Expect about **{literal(amount)}** {when}, with a 95% range of **{lower} to {upper}{percent}**. "
        f"Against {latest} the latest reported {span}, {wording.direction(figures['chance_of_rise'])}."
    )
    if peak := int(figures["peak_step"]):
        text += f" The forecast **peaks on the way**, in the week ending {wording.day(forecast.dates[peak - 1])}."
    st.markdown(text)

    with st.container(horizontal=True):
        st.metric(
            f"Expected in {step.spell(forecast.horizon)}",
            expected + percent,
            help="The median: the outcome is as likely to be above it as below it.",
        )
        st.metric(
            "Chance of a rise by then",
            wording.chance(figures["chance_of_rise"]),
            help=f"The chance that the forecast's last {span} will be higher than the latest reported {span}.",
        )
        st.metric(
            *wording.pace(figures["growth"], figures["doubling_days"]),
            help="At the average pace from the latest report to the forecast's last median. "
            "Not given for counts under 5, and called steady when it would take over a year.",
        )
        if display.threshold is not None:
            st.metric(
                f"Chance of passing {display.threshold:,.12g}{percent}",
                wording.chance(units.chance_of_passing(forecast, display.threshold)),
                help=f"The share of simulated futures that are above the threshold in any {step} up to {end}.",
            )
