"""Your own tables, the public sources, and what is odd in any of them."""

import streamlit as st

from epivane.ui.frame import page
from epivane.ui.head import open_head
from epivane.ui.link import Link
from epivane.ui.own_data.catalog import show_catalog
from epivane.ui.own_data.quality import show_quality
from epivane.ui.own_data.uploading import offer_upload
from epivane.ui.widgets import switch

with page("Data"):
    link = Link("data", most_regions=1)
    st.title("Data", anchor=False)
    if switch(link, "view", {"sources": "Sources", "quality": "Quality report"}, None) == "quality":
        show_quality(open_head(link))
    else:
        link.write()
        link.show_problems()
        offer_upload()
        show_catalog()
