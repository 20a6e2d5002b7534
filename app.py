"""Page settings and navigation. Start with `epivane app`, or `streamlit run app.py` on a shared server."""

import streamlit as st

from epivane.core.paths import SHIPPED_DATA
from epivane.ui.frame import ICON, navigation
from epivane.ui.training import arrive

st.set_page_config(page_title="epivane", page_icon=ICON, layout="wide")
st.logo(SHIPPED_DATA / "logo.svg", icon_image=ICON, size="large")
page = navigation()
arrive(page.title)
page.run()
