"""Do the five papers' claims hold, and do their models beat a naive forecast?"""

import streamlit as st

from epivane.papers.catalog import PAPERS
from epivane.ui.claims import show_experiment, show_paper
from epivane.ui.frame import page
from epivane.ui.link import Link
from epivane.ui.widgets import switch

with page("Papers"):
    link = Link("papers")
    st.title("Papers", anchor=False)
    titles = {name: paper.authors for name, paper in PAPERS.items()}
    paper = PAPERS[switch(link, "paper", titles, "Five published COVID-19 forecasting methods, run again.")]
    link.write()
    link.show_problems()
    show_paper(paper)
    for experiment in paper.experiments:
        show_experiment(paper, experiment)
