"""The public sources, each with its coverage, terms and age."""

import streamlit as st

from epivane.analysis import wording
from epivane.core.errors import SourceError
from epivane.sources.catalog import SOURCES
from epivane.ui import controls, data
from epivane.ui.frame import literal, show_error


def show_catalog() -> None:
    st.caption("Each public source is downloaded from its publisher on first use, checked, and kept as published.")
    with st.grid(2, min_column_width=340):
        for source in SOURCES.values():
            with st.card(literal(source.title), caption=f"`{source.name}`"):
                if source.signals:
                    signals = ", ".join(source.signals.values())
                    st.markdown(
                        literal(f"{source.step.adjective.capitalize()} {signals}, in {source.regions} regions.")
                    )
                st.markdown(literal(source.attribution))
                for note in source.notes:
                    st.caption(literal(note))
                if not source.files:
                    st.markdown("**Ships with epivane.**")
                    continue
                try:
                    stored = data.stored(source)
                except SourceError as error:
                    stored = None
                    show_error(str(error))
                st.markdown(f"**{wording.freshness(stored, source.live) if stored else 'Not downloaded yet.'}**")
                if stored and stored.last_date and not source.live:
                    st.caption(f"Its files end on {wording.day(stored.last_date)}.")
                if stored:
                    with st.expander("Files and checksums"):
                        st.text("\n\n".join(f"{file.address}\nSHA-256 {file.sha256}" for file in stored.files))
                if source.live or not stored:
                    controls.offer_refresh(source, "Refresh" if stored else "Download")
    st.caption(
        "The maps of countries and US states are from Natural Earth and the US Census Bureau, through world-atlas and "
        "us-atlas (ISC licence). epivane's code has the MIT licence; each source keeps its own terms."
    )
