"""Why does the model say this?"""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from epivane.analysis.explaining.attention import AttentionStudy, has_attention
from epivane.analysis.explaining.attribution import Attribution
from epivane.analysis.explaining.episodes import Episodes
from epivane.analysis.explaining.movement import Movement
from epivane.analysis.explaining.suspects import SuspectPoints
from epivane.ui import controls
from epivane.ui.answer import show_credits, show_python
from epivane.ui.explain import choices, views
from epivane.ui.following import follow
from epivane.ui.frame import page
from epivane.ui.head import open_page
from epivane.ui.widgets import switch

VIEWS = {
    "inputs": "Inputs and weeks",
    "members": "Members",
    "moved": "Since last week",
    "suspect": "Suspect report",
    "episodes": "Alike episodes",
    "hidden": "Hidden units",
    "attention": "Attention",
}

with page("Explain"):
    head = open_page("explain", "Why does the model say this?", most_regions=1)
    link = head.link
    with st.sidebar:
        situation = controls.choose_situation(link, head.source, head.dataset, head.copy)
        model = controls.choose_model(link, controls.NETWORKS, "The largest take half a minute to train.")
        seed = controls.choose_seed(link)
    period = situation.step.spacing
    view = switch(link, "view", {name: title.replace("week", period) for name, title in VIEWS.items()}, None)

    study: Any
    show: Callable[..., None]
    match view:
        case "moved":
            study, show = Movement(situation, model, seed=seed), views.show_movement
        case "suspect":
            show = partial(views.show_suspects, date=choices.choose_suspect(link, situation))
            study = SuspectPoints(situation, model, seed=seed)
        case "episodes":
            study, show = Episodes(situation, model, seed=seed), views.show_episodes
        case "hidden":
            study, show = choices.choose_hidden_units(link, situation, model, seed), views.show_hidden_units
        case "attention":
            model = choices.choose_kind(link, "transformer", "Transformer", has_attention, model, AttentionStudy.model)
            study, show = AttentionStudy(situation, model, seed=seed), views.show_attention
        case _:
            study = Attribution(situation, model, seed=seed)
            show = views.show_members if view == "members" else views.show_pushes
    head.settle(situation.origin, [situation.region], situation.donors)

    result, _ = follow(study)
    if result:
        show(study.situation, result)
        show_credits(head.source, donors=situation.donors)
        show_python(study)
