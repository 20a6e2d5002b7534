"""The top of every page that works on a source: its link, its question, its presets and its notices."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from epivane.core.errors import SourceError
from epivane.papers.presets import PRESETS
from epivane.project.contents import Saved
from epivane.sources.catalog import Source
from epivane.sources.dataset import Dataset
from epivane.ui import controls, data, sharing
from epivane.ui.frame import PAGES, literal
from epivane.ui.link import Link, replace_view

_HAS_CHARTS = "has-charts"


@dataclass(frozen=True)
class Head:
    link: Link
    source: Source
    dataset: Dataset
    copy: int  # tells a refreshed source from the copy before it
    notices: DeltaGenerator

    def settle(
        self, until: pd.Timestamp, regions: Sequence[str], donors: Dataset | None = None, saved: Sequence[Saved] = ()
    ) -> None:
        """Call after the last widget, with the last date that the page depends on."""
        datasets = [self.dataset, *([donors] if donors and donors.panel.dates[0] <= until else [])]
        revised = sharing.check_data(self.link, datasets)
        self.link.write()
        with self.notices:
            sharing.show_notices(self.link, revised)
        with st.sidebar:
            sharing.offer_link(self.link, datasets, until, regions, saved)


def open_page(name: str, question: str | None, most_regions: int | None = None) -> Head:
    link = Link(name, most_regions)
    st.title(PAGES[name][0], anchor=False)
    if question:
        st.markdown(f":gray[{question}]")
    if presets := [preset for preset in PRESETS if preset.page == name]:
        with st.container(horizontal=True, vertical_alignment="center", key="presets"):
            st.caption("Try a paper's scenario:", width="content")
            for preset in presets:
                st.button(preset.title, help=preset.summary, on_click=replace_view, args=(preset.view,))
    return open_head(link)


@contextmanager
def _charts_loading() -> Iterator[None]:
    """A browser takes most of a second to load its code for charts. A blank one has it do so while a source is read."""
    slot = st.empty()
    if not st.session_state.get(_HAS_CHARTS):
        st.session_state[_HAS_CHARTS] = True
        slot.vega_lite_chart({"layer": []}, height=1)
    try:
        yield
    finally:
        slot.empty()


def open_head(link: Link) -> Head:
    sharing.receive(link)
    source, notices = controls.choose_source(link), st.container()
    with _charts_loading(), notices:
        try:
            dataset, copy = data.open_source(source)
        except SourceError:
            link.show_problems()  # which may be why this source was tried
            raise
        for note in dataset.notes if dataset.source else ():  # an upload's are on the Data page
            st.info(literal(note), icon=":material/cloud_off:")
    return Head(link, source, dataset, copy, notices)
