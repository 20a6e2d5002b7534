"""The top of every study page: its question, its presets, and the choice of rounds."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epivane import api
from epivane.analysis.scenarios.scenario import SEEDS
from epivane.core.steps import parse_date
from epivane.evaluation.rounds import REFIT_EVERY, ROUNDS, Rounds
from epivane.sources.dataset import Dataset
from epivane.sources.history import origins
from epivane.ui import controls
from epivane.ui.head import Head, open_page
from epivane.ui.link import Link, choose
from epivane.ui.widgets import number, select, switch

MOST_ROUNDS = 52


@dataclass(frozen=True)
class Setup:
    head: Head
    rounds: Rounds
    seed: int
    view: str
    sidebar: DeltaGenerator  # for the page's own controls, between the regions and the dates

    @property
    def link(self) -> Link:
        return self.head.link

    def write_link(self, donors: Dataset | None) -> None:
        """Call after the last widget."""
        rounds = self.rounds
        self.head.settle(rounds.step.dates_after(rounds.origins[-1], rounds.horizon)[-1], rounds.scored_regions, donors)

    def focus(self, label: str = "Region shown", without: Sequence[str] = ()) -> str:
        """One of the scored regions. The default is the most populous."""
        regions = [
            region for region in self.rounds.scored_regions if region not in without
        ] or self.rounds.scored_regions
        default = self.rounds.dataset.most_populous(regions)
        with st.container(width=320):
            advice = "One of the regions that are chosen in the sidebar."
            return select(self.link, "focus", {region: region for region in regions}, default, advice, label=label)


def set_up(
    name: str,
    question: str,
    views: Mapping[str, str],
    *,
    regions: tuple[str, str] = ("Regions", "Where forecasts are scored. Models learn from every region."),
    default_regions: Callable[[Dataset], list[str]] = lambda dataset: [],
    first: tuple[str, str] = (
        "First round",
        "The first date that is forecast from. Rounds are a week or a month apart.",
    ),
    refits: bool = True,
) -> Setup:
    """`regions` and `first` are those controls' labels and help."""
    head = open_page(name, question)
    link, source, dataset = head.link, head.source, head.dataset
    with st.sidebar:
        signal = controls.choose_signal(link, source)
        label, advice = regions
        chosen = controls.choose_regions(
            link, "region", label, dataset, default_regions(dataset), advice, "All regions"
        )
        own = st.container()
        rounds = _choose_rounds(head, signal, first, refits)
        seed = controls.choose_seed(link)
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        view = switch(link, "view", views, None)
        advice = "Trains again from another random start. If the answer changes, it was luck."
        another = ("seed", (seed + 1) % len(SEEDS))
        st.button("Retrain", icon=":material/refresh:", help=advice, on_click=choose, args=another)
    return Setup(head, replace(rounds, regions=tuple(chosen) or None), seed, view, own)


def _choose_rounds(head: Head, signal: str, first: tuple[str, str], refits: bool) -> Rounds:
    link, dataset = head.link, head.dataset
    dates = st.container()
    step = controls.choose_step(link, head.source)
    horizon = controls.choose_horizon(link, step)
    advice = "Rounds in between use the latest counts, with the last fit. Training every round is slowest and truest."
    refit_every = REFIT_EVERY
    if refits:
        refit_every = number(link, "refit_every", "Rounds between fits", range(1, MOST_ROUNDS + 1), REFIT_EVERY, advice)

    def starting(start: date | None) -> Rounds:
        return api.rounds(
            dataset, signal=signal, start=start, count=count, step=step, horizon=horizon, refit_every=refit_every
        )

    def parse(text: str) -> date:
        starting(day := parse_date(text).date())
        return max(day, ends[0].date())

    with dates:
        slot, ends = st.container(), origins(dataset, signal, step)
        advice = "More rounds tell models apart more surely. They stop where the data does."
        count = number(link, "rounds", "Rounds", range(1, MOST_ROUNDS + 1), ROUNDS, advice, slider=True)
        start, binding = link.bind("from", starting(None).origins[0].date(), parse)
        slot.date_input(first[0], start, ends[0].date(), ends[-2].date(), format="YYYY-MM-DD", help=first[1], **binding)
        if (fitting := len((rounds := starting(start)).origins)) < count:
            st.caption(f"Only {fitting} fit before the data ends. For more, start earlier.")
    return rounds
