"""The controls of the Explain page's views."""

from collections.abc import Callable

import pandas as pd
import streamlit as st

from epivane.analysis import wording
from epivane.analysis.explaining.hidden_units import HiddenUnits, is_recurrent, usual_donor, usual_split
from epivane.analysis.explaining.suspects import suspects
from epivane.analysis.situation import Situation
from epivane.core.errors import NotEnoughDataError
from epivane.models.base import Model
from epivane.models.catalog import MODELS
from epivane.sources.history import find_origin
from epivane.ui.link import Link
from epivane.ui.widgets import day, select


def choose_kind(link: Link, name: str, label: str, fits: Callable[[Model], bool], chosen: str, usual: object) -> str:
    """One of the models that a view needs: the sidebar's, if that will do."""
    names = {name: name for name, model in MODELS.items() if fits(model)}
    with st.container(width=300):
        advice = "The sidebar's model, if it is of this kind."
        return select(link, name, names, chosen if chosen in names else str(usual), advice, label=label)


def choose_hidden_units(link: Link, situation: Situation, chosen: str, seed: int) -> HiddenUnits:
    dataset, dates, donor = situation.dataset, situation.truth.dates, None
    with st.container(horizontal=True):
        model = choose_kind(link, "recurrent", "Recurrent network", is_recurrent, chosen, HiddenUnits.model)
        slot = st.container(width=260)
        with st.container(width=170):
            advice = "Both networks learn from nothing later. What is drawn runs from here to the as-of date."
            until = day(link, "trained_until", "Trained until", usual_split(situation), dates[0], dates[-1], advice)
    until = find_origin(dataset, situation.signal, situation.step, until)
    if usual := usual_donor(situation, until):
        others = {region: region for region in dataset.parts if region != situation.region}
        with slot:
            donor = select(link, "donor", others, usual, "The one region that the borrowed network learns from.")
    return HiddenUnits(situation, model, donor, str(until.date()), seed=seed)


def choose_suspect(link: Link, situation: Situation) -> pd.Timestamp:
    if (table := suspects(situation)).empty:
        raise NotEnoughDataError(f"{situation.region} has no recent reports.")
    titles = {
        str(date.date()): f"{wording.day(date)}: {situation.figure(value)}"
        for date, value in zip(table["date"][::-1], table["value"][::-1], strict=True)
    }
    usual = str(table["date"].iloc[int(table["surprise"].argmax())].date())
    with st.container(width=300):
        advice = "At first, the one that lies furthest off the line of its neighbours."
        return pd.Timestamp(select(link, "suspect", titles, usual, advice, label="Suspect report"))
