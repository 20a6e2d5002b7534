"""The controls that choose how a forecast is shown. None of them trains anything."""

import math
import re
from dataclasses import dataclass

import streamlit as st

from epivane.core.errors import InputError
from epivane.ui import data
from epivane.ui.controls import Request
from epivane.ui.link import Link
from epivane.ui.widgets import switch


@dataclass(frozen=True)
class Display:
    per_capita: bool
    cumulative: bool
    log: bool
    whole_history: bool
    threshold: float | None

    def factor(self, selection: data.Selection, region: str) -> float:
        """From a region's counts to the units shown."""
        return 100_000 / (selection.dataset.places[region].population or math.nan) if self.per_capita else 1.0

    def measure(self, selection: data.Selection) -> str:
        return selection.source.signals[selection.signal] + " per 100,000" * self.per_capita


def choose_display(link: Link, request: Request) -> Display:
    selection, units, counts = request.selection, None, None
    places = selection.dataset.places
    has_rates = not selection.dataset.is_private or all(
        places[region].population for region in request.regions or places
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if has_rates and not selection.source.is_percentage:
            advice = "Rates per 100,000 people make regions of different sizes comparable."
            units = switch(link, "units", {"count": "Count", "per-100k": "Per 100,000"}, advice, ("threshold",))
        if selection.signal not in selection.source.levels:
            advice = "Cumulative adds simulated futures to the total reported so far."
            counts = switch(link, "counts", {"new": "New", "cumulative": "Cumulative"}, advice, ("threshold",))
        axis = choose_axis(link)
        history = switch(link, "history", {"recent": "Recent", "all": "All"}, "The model learns from all of it.")
        threshold = choose_threshold(link)
    return Display(units == "per-100k", counts == "cumulative", axis == "log", history == "all", threshold)


def choose_axis(link: Link) -> str:
    advice = "On a log axis, steady exponential growth is a straight line. Zeros lie at the foot."
    return switch(link, "axis", {"linear": "Linear", "log": "Log"}, advice)


def choose_threshold(link: Link) -> float | None:
    threshold, binding = link.bind("threshold", "", _parse_threshold)
    st.text_input(
        "Threshold",
        threshold,
        placeholder="Type a number",
        width=150,
        help="A level that matters to you, such as capacity, in the chart's units. "
        "You get the chance that it is passed at any time within the horizon.",
        **binding,
    )
    return float(threshold) if threshold else None


def _parse_threshold(text: str) -> str:
    plain = re.sub(r"[, ](\d{3})\b", r"\1", text.strip())
    if not re.fullmatch(r"\d{0,12}\.?\d{1,6}", plain):
        raise InputError(f"The threshold must be a number such as 2500 or 0.5, not {text!r}.")
    return plain
