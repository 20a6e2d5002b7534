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
    end, is_stock = wording.day(forecast.dates[-1]), past.is_level and selection.source.step is Step.DAY
    span = "7 days" if compared_periods(past) > 1 else "day" if is_stock else step
    if display.cumulative:
        final = units.quantiles(forecast)[-1]
        amounts, when = [final[MEDIAN], *interval(final, 95)], f"in total by {end}"
    else:
        amounts = list(units.factor * figures[["expected", "lower", "upper"]])
        when = f"on {end}" if is_stock else f"in the {span} ending {end}"
    expected, lower, upper = (wording.number(float(amount)) for amount in amounts)
    measure = ("" if percent else " ") + display.measure(selection)
    latest = wording.number(units.factor * figures["latest"]) + percent
    text = (
        f"Expect about **{literal(expected + measure)}** {when}, with a 95% range of **{lower} to {upper}{percent}**. "
        f"The latest reported {span} had {latest}, and a rise {'in new counts ' * display.cumulative}by then is "
        f"{wording.likelihood(figures['chance_of_rise'])}."
    )
    if peak := int(figures["peak_step"]):
        text += f" The forecast **peaks on the way**, in the week ending {wording.day(forecast.dates[peak - 1])}."
    st.markdown(text)

    with st.container(horizontal=True):
        st.metric(
            f"Expected in {step.spell(forecast.horizon)}",
            expected + percent,
            help=f"The median {when}: the outcome is as likely to be above it as below it.",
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
