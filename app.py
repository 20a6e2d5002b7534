"""Page settings and navigation. Start with `epivane app`, or `streamlit run app.py` on a shared server."""

import streamlit as st

from epivane.core.paths import SHIPPED_DATA
from epivane.ui.frame import navigation

st.set_page_config(page_title="epivane", page_icon=SHIPPED_DATA / "icon.svg", layout="wide")
st.logo(SHIPPED_DATA / "logo.svg", icon_image=SHIPPED_DATA / "icon.svg", size="large")
navigation().run()
