"""Does combining models help?"""

from functools import partial

import streamlit as st

from epivane.analysis.comparison import MODELS_COMPARED
from epivane.analysis.ensemble import MEDIAN_OF_MEMBERS, META_LEARNERS, EnsembleStudy
from epivane.analysis.meta_search import MetaSearch
from epivane.evaluation.search import BUDGET
from epivane.models.catalog import MODELS
from epivane.models.stacking import Stacking
from epivane.ui.frame import page
from epivane.ui.studies.ensemble import show_ensembles, show_search
from epivane.ui.studies.report import report, show_forecasts
from epivane.ui.studies.setup import set_up
from epivane.ui.widgets import number, several, switch

VIEWS = {"scores": "Ensembles and members", "forecasts": "Forecasts", "search": "Search for settings"}

with page("Ensemble"):
    setup = set_up("ensemble", "Does combining models help?", VIEWS)
    link = setup.link
    with setup.sidebar:
        names = [name for name, model in MODELS.items() if not isinstance(model, Stacking)]
        advice = "Each is trained three times for a fit: twice to see its errors, and once on everything."
        members = several(link, "member", "Members", names, MODELS_COMPARED, advice, "Choose two or more", 6)
        advice = "The meta-learner: a network that weighs the members. All are scored; the answer is about this one."
        meta_learner = switch(
            link, "meta_learner", {kind: kind.upper() for kind in META_LEARNERS}, advice, label="Combined by"
        )
    study = EnsembleStudy(setup.rounds, members, meta_learner, seed=setup.seed)

    if setup.view == "search":
        with st.container(width=200):
            advice = "How many settings to try, on what was known at the first round. Eight or more show which matter."
            trials = number(link, "trials", "Budget, in trials", range(1, 41), BUDGET, advice)
        report(setup, MetaSearch(setup.rounds, members, meta_learner, trials, seed=setup.seed), show_search)
    elif setup.view == "forecasts":
        shown = [study.stack.name, MEDIAN_OF_MEMBERS, *members]
        report(setup, study, partial(show_forecasts, region=setup.focus(), models=shown))
    else:
        report(setup, study, show_ensembles)
