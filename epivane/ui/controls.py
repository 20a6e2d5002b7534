"""The controls that choose what is forecast and how it is shown."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import date
from functools import partial

import pandas as pd
import streamlit as st

from epivane.api import parse_date
from epivane.core.errors import InputError, SourceError
from epivane.core.names import match_name
from epivane.core.steps import DEFAULT_HORIZON, WEEK, Step
from epivane.models.catalog import DEFAULT_MODEL, MODELS
from epivane.sources import store
from epivane.sources.catalog import SERIES_SOURCES, Source
from epivane.sources.dataset import Dataset
from epivane.sources.download import mirror
from epivane.sources.history import find_origin, origins
from epivane.ui import data
from epivane.ui.frame import literal, show_error
from epivane.ui.link import Link, choose, redraw

MOST_REGIONS = 6


@dataclass(frozen=True)
class Request:
    selection: data.Selection
    regions: list[str]
    horizon: int
    model: str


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


def _one_of(names: Iterable[str], noun: str) -> Callable[[str], str]:
    return partial(match_name, names=list(names), noun=noun)


def choose_source(link: Link) -> Source:
    # The opening view never waits on the internet.
    at_hand = mirror() or not store.needs_download(SERIES_SOURCES["jhu"])
    opening = st.session_state.setdefault("opening-source", "jhu" if at_hand else "sample")
    name = st.sidebar.selectbox(
        "Source",
        list(SERIES_SOURCES),
        format_func=lambda name: SERIES_SOURCES[name].title,
        help="Public surveillance data, downloaded on first use. The sample needs no download.",
        **link.bind(
            "source",
            opening,
            _one_of(SERIES_SOURCES, "source"),
            resets=("signal", "region", "as_of", "step", "horizon", "units", "counts", "threshold"),
        ),
    )
    return SERIES_SOURCES[str(name)]


def offer_refresh(source: Source, label: str) -> None:
    """A button that downloads the source again. If that fails, the stored copy stays in use."""
    if st.button(label, icon=":material/download:", key=f"fetch-{source.name}"):
        try:
            data.download(source)
        except SourceError as error:
            show_error(str(error))
        else:
            if source.live:
                choose("as_of", None)
            redraw()


def choose_request(link: Link, source: Source) -> Request:
    dataset, copy = data.open_public(source)
    with st.sidebar:
        signal = st.selectbox(
            "Signal",
            list(source.signals),
            format_func=lambda name: source.signals[name][0].upper() + source.signals[name][1:],
            help="What is counted. The model may read the source's other signals as early warning.",
            **link.bind("signal", dataset.panel.signal, dataset.find_signal, resets=("threshold", "counts")),
        )
        regions = st.multiselect(
            "Regions",
            list(dataset.places),
            max_selections=MOST_REGIONS,
            placeholder="Choose a region",
            help=f"Up to {MOST_REGIONS}. The model learns from every region, whichever you choose.",
            **link.bind("region", [dataset.default_region], partial(_parse_regions, link, dataset)),
        )
        date_slot = st.container()
        step = _choose_step(link, source)
        with date_slot:
            origin = _choose_origin(link, dataset, signal, step)
        horizon = st.slider(
            f"Horizon, in {step}s",
            1,
            step.longest_horizon,
            help="How far ahead to forecast. Ranges widen quickly beyond four weeks.",
            **link.bind("horizon", DEFAULT_HORIZON, partial(_parse_horizon, step)),
        )
        model = st.selectbox(
            "Model",
            list(MODELS),
            help="\n\n".join(f"**{name}**: {literal(each.summary)}" for name, each in MODELS.items()),
            **link.bind("model", DEFAULT_MODEL, _one_of(MODELS, "model")),
        )
    return Request(data.Selection(dataset, source, copy, signal, step, origin), regions, int(horizon), model)


def _choose_origin(link: Link, dataset: Dataset, signal: str, step: Step) -> pd.Timestamp:
    ends = origins(dataset, signal, step)

    def parse(text: str) -> date:
        find_origin(dataset, signal, step, parse_date(text))
        return parse_date(text).date()

    as_of = st.date_input(
        "As of",
        min_value=ends[0].date(),
        max_value=(step.dates_after(ends[-1], 1)[0] - pd.Timedelta(days=1)).date(),
        format="YYYY-MM-DD",
        help="The model sees nothing after this date. Choose a past date to compare its forecast with "
        "what happened. Weekly forecasts start from the last whole week, Sunday to Saturday.",
        **link.bind("as_of", ends[-1].date(), parse),
    )
    origin = st.session_state["origin"] = find_origin(dataset, signal, step, pd.Timestamp(as_of))

    def move(days: int) -> None:  # from the latest choice, since quick clicks come before the redraw
        if (moved := st.session_state["origin"] + pd.Timedelta(days=days)) in ends:
            st.session_state["origin"] = moved
            choose("as_of", moved.date())

    with st.container(horizontal=True, horizontal_alignment="distribute", gap=None):
        for label, side, days in (("Week before", "left", -WEEK), ("Week after", "right", WEEK)):
            st.button(
                label,
                type="tertiary",
                icon=f":material/chevron_{side}:",
                icon_position="left" if days < 0 else "right",
                disabled=origin + pd.Timedelta(days=days) not in ends,
                on_click=move,
                args=(days,),
            )
    return origin


def _choose_step(link: Link, source: Source) -> Step:
    steps = [Step.WEEK.value, Step.DAY.value] if source.step is Step.DAY else [source.step.value]

    def four_weeks(step: str) -> None:
        choose("horizon", DEFAULT_HORIZON * (WEEK if step == Step.DAY else 1))

    step = st.segmented_control(
        "Time step",
        steps,
        format_func=lambda name: Step(name).adjective.capitalize(),
        required=True,
        width="stretch",
        help="Weekly totals are steadier. Daily forecasts follow each region's weekday reporting rhythm.",
        **link.bind("step", steps[0], _one_of(steps, "step"), resets=("threshold",), then=four_weeks),
    )
    return Step(str(step))


def choose_display(link: Link, selection: data.Selection) -> Display:
    def switch(name: str, label: str, options: dict[str, str], help: str, offered: bool = True) -> bool:
        """Whether the second of two options is chosen."""
        first, second = options
        if not offered:
            return False
        resets = ("threshold",) if name in ("units", "counts") else ()
        binding = link.bind(name, first, _one_of(options, name), resets)
        chosen = st.segmented_control(
            label, list(options), format_func=options.__getitem__, required=True, help=help, **binding
        )
        return chosen == second

    with st.container(horizontal=True, vertical_alignment="bottom"):
        return Display(
            per_capita=switch(
                "units",
                "Units",
                {"count": "Count", "per-100k": "Per 100,000"},
                "Rates per 100,000 people make regions of different sizes comparable.",
                not selection.source.is_percentage,
            ),
            cumulative=switch(
                "counts",
                "Counts",
                {"new": "New", "cumulative": "Cumulative"},
                "Cumulative adds simulated futures to the total reported so far.",
                selection.signal not in selection.source.levels,
            ),
            log=switch(
                "axis",
                "Axis",
                {"linear": "Linear", "log": "Log"},
                "On a log axis, steady exponential growth is a straight line. Zeros lie at the foot.",
            ),
            whole_history=switch(
                "history",
                "History",
                {"recent": "Recent", "all": "All"},
                "The model always learns from all of it.",
            ),
            threshold=st.number_input(
                "Threshold",
                min_value=0.0,
                value=None,
                step=1.0,
                format="%g",
                placeholder="Type a number",
                width=190,
                help="A level that matters to you, such as capacity, in the chart's units. "
                "You get the chance that it is passed at any time within the horizon.",
                **link.bind("threshold", None, _parse_threshold),
            ),
        )


def _parse_regions(link: Link, dataset: Dataset, texts: list[str]) -> list[str]:
    """One unknown name does not cost the others."""
    regions = []
    for text in texts[:MOST_REGIONS]:
        try:
            regions += dataset.find_regions(text)
        except InputError as error:
            link.report(error)
    if len(texts) > MOST_REGIONS:
        link.report(InputError(f"A view holds {MOST_REGIONS} regions at most, not {len(texts)}."))
    return list(dict.fromkeys(regions))


def _parse_horizon(step: Step, text: str) -> int:
    step.check_horizon(int(text) if text.isdecimal() and len(text) < 9 else text)
    return int(text)


def _parse_threshold(text: str) -> float | None:
    threshold = float(pd.to_numeric(text, errors="coerce"))
    if not 0 <= threshold < 1e15:
        raise InputError(f"The threshold must be a number, 0 or more, not {text!r}.")
    return threshold
