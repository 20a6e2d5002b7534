"""The controls that choose what is forecast. The study pages share some."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date

import pandas as pd
import streamlit as st
from pandas.tseries.frequencies import to_offset
from streamlit.runtime.scriptrunner import get_script_run_ctx

from epivane.analysis.renewal import DELAYS, DEVIATIONS, SERIAL_INTERVALS, Timing, usual_timing
from epivane.analysis.scenarios.scenario import SEEDS
from epivane.analysis.situation import Situation
from epivane.analysis.wording import capitalised
from epivane.core.errors import InputError, SourceError
from epivane.core.names import match_name
from epivane.core.steps import DEFAULT_HORIZON, Step, parse_date
from epivane.models.catalog import DEFAULT_MODEL, MODELS
from epivane.project.uploads import UPLOAD
from epivane.sources import store
from epivane.sources.catalog import SERIES_SOURCES, Source
from epivane.sources.dataset import NO_DONORS, Dataset
from epivane.sources.download import mirror
from epivane.sources.history import find_origin, origins
from epivane.ui import data, work
from epivane.ui.frame import literal, show_error
from epivane.ui.link import OF_SOURCE, Link, choose, redraw
from epivane.ui.widgets import decimal, number, select, several, switch

MOST_REGIONS = 6
NETWORKS = [name for name, model in MODELS.items() if model.learns]


@dataclass(frozen=True)
class Request:
    selection: data.Selection
    regions: list[str]
    horizon: int
    model: str


def choose_source(link: Link) -> Source:
    uploads = {upload.key: upload.source for upload in work.own().uploads}
    sources = SERIES_SOURCES | uploads

    def find(text: str) -> str:
        if text.startswith(UPLOAD) and text not in uploads:
            advice = "Choose it under Source." if uploads else "Open its project file."
            raise InputError(f"This view was of an uploaded file, which no link carries. {advice}")
        return match_name(text, sources, "source")

    # The opening view never waits on the internet.
    at_hand = mirror() or not store.needs_download(SERIES_SOURCES["jhu"])
    with st.sidebar:
        name = select(
            link,
            "source",
            {name: source.title for name, source in sources.items()},
            st.session_state.setdefault("opening-source", "jhu" if at_hand else "sample"),
            "Public data is downloaded on first use; the sample needs no download. The Data page takes your own.",
            OF_SOURCE,
            find=find,
        )
    return sources[name]


def offer_refresh(source: Source, label: str) -> None:
    """A button that downloads the source again. If that fails, the stored copy stays in use."""
    if st.button(label, icon=":material/download:", key=f"fetch-{source.name}"):
        try:
            data.download(source, again=True)
        except SourceError as error:
            show_error(str(error))
        else:
            if source.live:
                choose("as_of", None)
            redraw()


def choose_request(link: Link, source: Source, dataset: Dataset, copy: int) -> Request:
    with st.sidebar:
        signal = choose_signal(link, source)
        advice = f"Up to {MOST_REGIONS}. The model learns from every region, whichever you choose."
        regions = choose_regions(
            link, "region", "Regions", dataset, [dataset.default_region], advice, "Choose a region", MOST_REGIONS
        )
        step, origin, horizon = _choose_dates(link, source, dataset, signal)
        donors = _choose_donors(link, source, dataset, step)
        advice = (
            "The default, three naive forecasts, and the networks of five papers. Some take half a minute to train."
        )
        model = choose_model(link, MODELS, advice)
    return Request(data.Selection(dataset, source, copy, signal, step, origin, donors), regions, horizon, model)


def choose_situation(link: Link, source: Source, dataset: Dataset, copy: int) -> Situation:
    signal = choose_signal(link, source)
    region = choose_region(link, dataset, dataset.default_region)
    step, origin, horizon = _choose_dates(link, source, dataset, signal)
    donors = _choose_donors(link, source, dataset, step)
    return data.Selection(dataset, source, copy, signal, step, origin, donors).situation(region, horizon)


def lending_sources(dataset: Dataset, step: Step) -> dict[str, str]:
    """The titles of the other public sources whose counts add up to this step."""
    return {
        name: source.title
        for name, source in SERIES_SOURCES.items()
        if source is not dataset.source and source.step in (Step.DAY, step)
    }


def _choose_donors(link: Link, source: Source, dataset: Dataset, step: Step) -> Dataset | None:
    titles, usual = {NO_DONORS: "No other source"} | lending_sources(dataset, step), source.donors or NO_DONORS
    advice = "Networks also learn from its outbreaks, up to the as-of date. The Transfer page tests whether that helps."
    name = select(link, "donors", titles, usual, advice, label="Borrow from")
    if name == usual:
        donors = dataset.usual_donors
    else:
        donors = None if name == NO_DONORS else data.open_source(SERIES_SOURCES[name])[0]
    if not donors:
        return None
    advice = "Such as the countries that helped on the Transfer page."
    regions = choose_regions(link, "lender", "Its regions that lend", donors, [], advice, "All of them")
    return donors.narrowed(regions) if regions else donors


def _choose_dates(link: Link, source: Source, dataset: Dataset, signal: str) -> tuple[Step, pd.Timestamp, int]:
    date_slot = st.container()
    step = choose_step(link, source)
    with date_slot:
        origin = _choose_origin(link, dataset, signal, step)
    return step, origin, choose_horizon(link, step)


def choose_region(link: Link, dataset: Dataset, default: str) -> str:
    titles, resets = {name: name for name in dataset.places}, ("donor",)
    return select(link, "region", titles, default, None, resets, find=lambda text: dataset.find_regions(text)[0])


def choose_seed(link: Link) -> int:
    advice = "Training starts from random numbers. The same seed gives the same result."
    return number(link, "seed", "Random seed", SEEDS, 0, advice)


def choose_timing(link: Link, dataset: Dataset, signal: str) -> Timing | None:
    if not (usual := usual_timing(dataset, signal)):
        return None
    advice = "The mean days from one case to those it infects. The defaults are round figures: set your disease's own."
    mean = decimal(link, "serial_interval", "Serial interval, days", SERIAL_INTERVALS, usual.serial_interval, advice)
    advice = "The standard deviation of the serial interval."
    deviation = decimal(link, "serial_deviation", "Its SD, days", DEVIATIONS, usual.serial_deviation, advice)
    delay = number(
        link, "delay", "Reporting delay, days", range(DELAYS[1] + 1), usual.delay, "The mean, from infection."
    )
    return Timing(serial_interval=mean, serial_deviation=deviation, delay=delay)


def choose_signal(link: Link, source: Source) -> str:
    titles = {name: capitalised(noun) for name, noun in source.signals.items()}
    advice = "What is counted. The model may read the source's other signals as early warning."
    return select(link, "signal", titles, next(iter(titles)), advice)


def choose_regions(
    link: Link,
    name: str,
    label: str,
    dataset: Dataset,
    default: list[str],
    help: str,
    none: str,
    most: int | None = None,
) -> list[str]:
    """`none` says what an empty choice means."""
    return several(
        link,
        name,
        label,
        list(dataset.places),
        default,
        help,
        none,
        most,
        lambda text: dataset.find_regions(text)[0],
        ["focus"] * (name == "region"),
    )


def choose_horizon(link: Link, step: Step) -> int:
    def parse(text: str) -> int:
        step.check_horizon(int(text) if text.isdecimal() and len(text) < 9 else text)
        return int(text)

    horizon, binding = link.bind("horizon", DEFAULT_HORIZON, parse)
    advice = "How far ahead to forecast. Ranges widen quickly beyond four weeks."
    st.slider(f"Horizon, in {step}s", 1, step.longest_horizon, horizon, help=advice, **binding)
    return horizon


def choose_model(link: Link, names: Iterable[str], help: str, describe: bool = True, resets: Iterable[str] = ()) -> str:
    model = select(link, "model", {name: name for name in names}, DEFAULT_MODEL, help, resets)
    citation = MODELS[model].citation
    if describe:
        st.caption(literal(MODELS[model].summary + (f" From {citation}." if citation else "")))
    return model


def _choose_origin(link: Link, dataset: Dataset, signal: str, step: Step) -> pd.Timestamp:
    ends = origins(dataset, signal, step)

    def parse(text: str) -> date:
        find_origin(dataset, signal, step, parse_date(text))
        return parse_date(text).date()

    as_of, binding = link.bind("as_of", ends[-1].date(), parse)
    st.date_input(
        "As of",
        as_of,
        min_value=ends[0].date(),
        max_value=(step.dates_after(ends[-1], 1)[0] - pd.Timedelta(days=1)).date(),
        format="YYYY-MM-DD",
        help="The model sees nothing after this date. Choose a past date to compare its forecast with "
        "what happened. Weekly forecasts start from the last whole week, Sunday to Saturday.",
        **binding,
    )
    origin = st.session_state["origin"] = find_origin(dataset, signal, step, pd.Timestamp(as_of))

    stride = to_offset(step.spacing.frequency)

    def move(periods: int) -> None:  # from the latest choice, since quick clicks come before the redraw
        if not _is_poll() and (moved := st.session_state["origin"] + periods * stride) in ends:
            st.session_state["origin"] = moved
            choose("as_of", moved.date())
            choose("suspect", None)

    with st.container(horizontal=True, horizontal_alignment="distribute", gap=None):
        for word, side, periods in (("before", "left", -1), ("after", "right", 1)):
            st.button(
                f"{step.spacing.capitalize()} {word}",
                type="tertiary",
                icon=f":material/chevron_{side}:",
                icon_position="left" if periods < 0 else "right",
                disabled=origin + periods * stride not in ends,
                on_click=move,
                args=(periods,),
            )
    return origin


def _is_poll() -> bool:
    """A poll for progress that overtakes a click carries a copy of it, so the click's callback is called twice."""
    return bool((run := get_script_run_ctx()) and run.fragment_ids_this_run)


def choose_step(link: Link, source: Source, advice: str | None = None) -> Step:
    def four_weeks(step: str) -> None:
        choose("horizon", DEFAULT_HORIZON * Step(step).per_week)

    steps = [Step.WEEK, Step.DAY] if source.step is Step.DAY else [source.step]
    titles = {step.value: step.adjective.capitalize() for step in steps}
    advice = advice or "Weekly totals are steadier. Daily forecasts follow each region's weekday reporting rhythm."
    return Step(switch(link, "step", titles, advice, then=four_weeks, label="Time step"))
