"""What if the model learned from other data, or transmission or reporting changed?"""

from functools import partial

import streamlit as st

from epivane.analysis.scenarios.what_if import WhatIf
from epivane.ui import controls, sharing
from epivane.ui.answer import offer_brief, show_credits, show_python
from epivane.ui.display import choose_threshold
from epivane.ui.downloads import brief_of
from epivane.ui.figures import offer_csv
from epivane.ui.following import follow
from epivane.ui.frame import page
from epivane.ui.head import open_page
from epivane.ui.what_if.draft import choose_scenario
from epivane.ui.what_if.outcome import show_outcome
from epivane.ui.what_if.saved import choose_compared

with page("What-if"):
    head = open_page("what_if", "What if the model learned from other data, or transmission or reporting changed?", 1)
    with st.sidebar:
        situation = controls.choose_situation(head.link, head.source, head.dataset, head.copy)
    # Whoever opens a share link wants its answer first, which on a phone would lie below these.
    is_open = st.session_state.setdefault("scenario-is-open", not head.link.carried("data"))
    with st.expander("The scenario and threshold", is_open, key="scenario"):
        draft = choose_scenario(head.link, situation)
        threshold = choose_threshold(head.link)
    results = st.container()
    with st.card("Saved scenarios", key="saved-scenarios", height="content"):
        scenario, compared = choose_compared(head.link, head.source.name, situation, draft)
    head.settle(situation.origin, [situation.region], situation.donors, compared)

    others = [saved.scenario for saved in compared if saved.scenario != scenario]
    study = WhatIf(situation, scenario, others, threshold=threshold)
    with results:
        outcome, is_whole = follow(study)
        if outcome and outcome.is_ready:
            show_outcome(outcome, is_whole)
            with st.container(horizontal=True):
                stem = f"{head.source.name}-{situation.origin.date()}-scenario"
                offer_brief(partial(brief_of, [outcome], sharing.shown_annotations()) if is_whole else None, stem)
                table = outcome.forecast.to_frame()
                offer_csv("The scenario's forecast (CSV)", table, stem, "scenario-csv", help="All 23 quantiles.")
    show_credits(head.source, donors=situation.donors)
    show_python(study)
