"""Do my model's errors persist, and does correcting them help?"""

from functools import partial

import streamlit as st

from epivane.analysis.correction import MarkovStudy
from epivane.models.catalog import MODELS
from epivane.models.chain import STATES
from epivane.ui.controls import choose_model
from epivane.ui.frame import page
from epivane.ui.studies.markov import show_chain, show_correction
from epivane.ui.studies.report import report
from epivane.ui.studies.setup import set_up
from epivane.ui.widgets import number, switch

VIEWS = {"correction": "Before and after", "chain": "The chain"}

with page("Markov correction"):
    setup = set_up("markov", "Do my model's errors persist, and does correcting them help?", VIEWS)
    link = setup.link
    with setup.sidebar:
        model = choose_model(link, MODELS, "Any model can be corrected. lstm-markov stands for its LSTM alone.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        advice = "Ma counts the errors on the training data. Held-out errors come from a fit that had not seen them."
        errors = switch(link, "errors", {"held-out": "Held-out", "training": "Training, as Ma"}, advice)
        advice = "One region has few errors to count. All regions together have many, but may behave differently."
        chain = switch(link, "chain", {"all": "All regions", "chosen": "Chosen regions"}, advice, label="Counted in")
        with st.container(width=140):
            states = number(
                link, "states", "Error states", range(2, 10), STATES, "How finely errors are sorted by size."
            )
        region = setup.focus()
    study = MarkovStudy(setup.rounds, model, states, errors, chain == "all", seed=setup.seed)
    report(setup, study, partial(show_chain if setup.view == "chain" else show_correction, region=region))
