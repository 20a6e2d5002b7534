"""The least that a Streamlit page with one chart can be, to time ours against."""

import altair as alt
import pandas as pd
import streamlit as st

units = st.segmented_control("Units", ["Count", "Per 100,000"], default="Count")
st.markdown(f"Expect about {len(str(units))}")
table = pd.DataFrame({"week": range(30), "cases": [len(str(units)) * week for week in range(30)]})
st.altair_chart(alt.Chart(table).mark_line().encode(x=alt.X("week", title="Week ending"), y="cases"))
