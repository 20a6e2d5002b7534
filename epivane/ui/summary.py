"""A region's forecast in plain words and key figures."""

import math

import streamlit as st

from epivane.analysis import wording
from epivane.analysis.outlook import Units, compared_periods, compared_spans, outlook
from epivane.core.forecast import Forecast
from epivane.core.quantiles import MEDIAN, interval
from epivane.core.steps import Step
from epivane.ui import data
from epivane.ui.display import Display
from epivane.ui.frame import literal


def show_summary(selection: data.Selection, display: Display, forecast: Forecast, units: Units) -> None:
    past, step = data.snapshot(selection).panel, selection.step
    figures = outlook(forecast, past).iloc[0]
    percent = "%" if selection.source.is_percentage else ""
    end, (span, latest_span) = (
        wording.day(forecast.dates[-1]),
        compared_spans(past, selection.source.step, forecast.horizon),
    )
    label = f"Expected in {step.spell(forecast.horizon)}"
    if display.cumulative:
        final = units.quantiles(forecast)[-1]
        amounts, when = [final[MEDIAN], *interval(final, 95)], f"in total by {end}"
    else:
        amounts = list(units.factor * figures[["expected", "lower", "upper"]])
        when = wording.ending(span, forecast.dates[-1])
        if (days := compared_periods(past, forecast.horizon)) > 1:
            label = f"Expected over days {forecast.horizon - days + 1} to {forecast.horizon}"
    expected, lower, upper = (wording.number(float(amount)) for amount in amounts)
    latest = wording.number(units.factor * figures["latest"]) + percent
    if span in (Step.WEEK, "7 days") and not math.isnan(figures["latest_change"]):
        latest += f", {wording.change(figures['latest_change'])} the week before"
    text = (
        f"Expect about **{literal(wording.amount(expected, display.measure(selection)))}** {when}, "
        f"with a 95% range of **{lower} to {upper}{percent}**. The {latest_span} had {latest}. "
        f"A rise {'in new counts ' * display.cumulative}by {end} is {wording.likelihood(figures['chance_of_rise'])}."
    )
    if peak := int(figures["peak_step"]):
        text += f" The forecast **peaks on the way**, in the week ending {wording.day(forecast.dates[peak - 1])}."
    st.markdown(text)

    with st.container(horizontal=True):
        st.metric(
            label,
            expected + percent,
            help=f"The median {when}: the outcome is as likely to be above it as below it.",
        )
        st.metric(
            "Chance of a rise by then",
            wording.chance(figures["chance_of_rise"]),
            help=f"The chance that the forecast's last {span} will be higher than the {latest_span}.",
        )
        st.metric(
            *wording.pace(figures["growth"], figures["doubling_days"]),
            help="At the average pace from the latest report to the forecast's last median. "
            "Not given for counts under 5, and called steady when it would take over a year.",
        )
        if display.threshold is not None:
            is_flow = not (display.cumulative or past.is_level)
            st.metric(
                f"Chance of passing {display.threshold:,.12g}{percent}{f' in a {step}' * is_flow}",
                wording.chance(units.chance_of_passing(forecast, display.threshold)),
                help=f"The share of simulated futures that are above the threshold in any {step} up to {end}.",
            )
