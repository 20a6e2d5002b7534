"""What comes next, and how far can the forecast be trusted?"""

import streamlit as st

from epivane.analysis import wording
from epivane.ui import controls, data
from epivane.ui.answer import show_donors
from epivane.ui.display import choose_display
from epivane.ui.frame import literal, page
from epivane.ui.head import open_page
from epivane.ui.overview import show_downloads, show_overview
from epivane.ui.region_card import show_region
from epivane.ui.training import Training

with page("Forecast"):
    head = open_page("forecast", None, controls.MOST_REGIONS)
    link, source = head.link, head.source
    with head.notices:
        request = controls.choose_request(link, source, head.dataset, head.copy)
        st.caption(
            f"{literal(source.title)}, with data up to **{wording.day(request.selection.origin)}**. "
            f"{literal(source.attribution)}"
        )
        show_donors(request.selection.donors)
        if source.live and (stored := data.stored(source)):
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"Updated weekly. {wording.freshness(stored, live=True)}", width="content")
                controls.offer_refresh(source, "Refresh")

    display = choose_display(link, request)
    head.settle(request.selection.origin, request.regions, request.selection.donors)

    training = Training(request)
    with st.container():
        forecast = training.forecast()
    if not request.regions:
        st.info("Choose a region in the sidebar to see its forecast.", icon=":material/location_on:")
    for region in request.regions:
        show_region(request, display, region, forecast, training)
    if forecast:
        show_downloads(request, display, forecast, training)
        show_overview(request, display, forecast)
