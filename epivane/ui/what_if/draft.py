"""The scenario that is being worked on. Each of its parts is a parameter of the link."""

from typing import Any

import pandas as pd
import streamlit as st

from epivane.analysis.renewal import usual_timing
from epivane.analysis.scenarios.assumptions import EARLIEST_CHANGE
from epivane.analysis.scenarios.scenario import ACTIONS, MOST_EDITS, REPORTING, SETTINGS, TRANSMISSION, Edit, Scenario
from epivane.analysis.situation import Situation
from epivane.core.errors import InputError
from epivane.core.steps import Step
from epivane.models.catalog import DEFAULT_MODEL, MODELS
from epivane.models.settings import main_settings
from epivane.project.contents import Saved
from epivane.ui import controls
from epivane.ui.frame import literal, shown_errors
from epivane.ui.link import Link, choose, redraw
from epivane.ui.widgets import number, optional_day

UNNAMED = "This scenario"
_ACTIONS = {"leave-out": "Leave it out", "multiply": "Multiply it by the value", "set": "Set each period to the value"}
_SETTINGS = {
    "window": ("Weeks read", "How many past weeks the network reads. For a daily level they are days."),
    "width": ("Network size", "The units in each of its hidden layers. A larger network can fit more, noise included."),
    "members": ("Networks averaged", "Each is trained on another sample of the data."),
    "training_steps": ("Training steps", "More take longer, and may fit noise."),
}


def choose_scenario(link: Link, situation: Situation) -> Scenario:
    assuming, training, editing = st.tabs(["Assume a change", "Retrain", "Correct the data"])
    with assuming:
        values = _choose_assumptions(link, situation)
    with training:
        values |= _choose_training(link, situation)
    with editing:
        edits = _choose_edits(link, situation)
    if values["train_from"] and values["train_until"] and values["train_from"] > values["train_until"]:
        link.report(
            InputError(f"Training cannot end on {values['train_until']}, before it starts on {values['train_from']}.")
        )
        values["train_until"] = None
    return Scenario(name=UNNAMED, edits=tuple(edits), **values)


def view_of(saved: Saved) -> dict[str, object]:
    """The link parameters that bring it back."""
    scenario = saved.scenario
    view = saved.given | scenario.given | (scenario.timing.given if scenario.timing else {})
    view |= {name: round(view[name]) for name in ("transmission", "reporting")}
    view |= {"edit": list(map(_spelled, scenario.edits)), "train_on": list(scenario.train_on)}
    return {name: value for name, value in view.items() if name not in ("scenario", "name", "timing", "edits")}


def _choose_assumptions(link: Link, situation: Situation) -> dict[str, Any]:
    origin, values = situation.origin, dict[str, Any]()
    last, after = situation.step.dates_after(origin, situation.step.longest_horizon)[-1], pd.Timedelta(days=1)
    kinds = {
        "transmission": (
            TRANSMISSION,
            origin - (EARLIEST_CHANGE - 1) * after,
            "How many people each case infects, against what the forecast implies.",
        ),
        "reporting": (
            REPORTING,
            origin + after,
            "The share of events that are reported. The outbreak itself is unchanged.",
        ),
    }
    if situation.step is Step.MONTH or not usual_timing(situation.dataset, situation.signal):
        del kinds["transmission"]
        st.caption("A change in transmission needs daily or weekly cases, admissions or deaths.")
    with st.grid(2, min_column_width=380):
        for name, (allowed, first, advice) in kinds.items():
            with st.container(horizontal=True):
                percent = number(link, name, f"Change in {name}, %", allowed, 0, advice, slider=True)
                with st.container(width=160):
                    advice = "Left blank, it is the day after the as-of date."
                    start = optional_day(link, f"{name}_from", f"{name.capitalize()} from", first, last, advice)
            values |= {name: percent, f"{name}_from": start} if percent else {}
    if "transmission" in kinds:
        with st.container(horizontal=True):
            timing = controls.choose_timing(link, situation.dataset, situation.signal)
        values |= {"timing": timing} if values.get("transmission") else {}
    return values


def _choose_training(link: Link, situation: Situation) -> dict[str, Any]:
    dates = situation.truth.dates
    with st.container(horizontal=True):
        advice = "The network also learns from simulated outbreaks, which are half or more of its examples."
        regions = controls.choose_regions(
            link, "train_on", "Regions to train on", situation.dataset, [], advice, "All regions"
        )
        values: dict[str, Any] = {"train_on": tuple(regions)}
        for name, label in (("train_from", "Train from"), ("train_until", "Train until")):
            with st.container(width=150):
                advice = "It limits what is learned from. The forecast still reads the latest reports."
                values[name] = optional_day(link, name, label, dates[0], dates[-1], advice)
    with st.container(horizontal=True):
        with st.container(width=260):
            model = controls.choose_model(
                link, MODELS, "The standard forecast is the default model's.", False, SETTINGS
            )
        values["model"] = None if model == DEFAULT_MODEL else model
        for name, usual in main_settings(MODELS[model]).items():
            label, advice = _SETTINGS[name]
            if (value := number(link, name, label, SETTINGS[name], usual, advice)) != usual:
                values[name] = value
        values["seed"] = controls.choose_seed(link)
    return values


def _choose_edits(link: Link, situation: Situation) -> list[Edit]:
    panel, dataset = situation.truth, situation.dataset

    def checked(edit: Edit) -> Edit:
        edit = edit.changed(region=dataset.find_regions(edit.region)[0])
        edit.check(panel)
        return edit

    def parse(texts: list[str]) -> list[Edit]:
        found = []
        for text in texts[:MOST_EDITS]:
            try:
                if len(parts := text.split(",", 4)) < 5:
                    raise InputError(f"An edit is first,last,action,value,region, not {text!r}.")
                first, last, action, value, region = parts
                found.append(checked(Edit(region=region, first=first, last=last, action=action, value=value or None)))  # type: ignore[arg-type]
            except InputError as error:
                link.report(error)
        if len(texts) > MOST_EDITS:
            link.report(InputError(f"A scenario holds {MOST_EDITS} edits at most, not {len(texts)}."))
        return found

    edits: list[Edit] = link.read("edit", [], parse, _spelled)
    for place, edit in enumerate(edits):
        with st.container(horizontal=True, vertical_alignment="center"):
            st.markdown(literal(f"{edit}."), width="content")
            others = [_spelled(each) for each in (*edits[:place], *edits[place + 1 :])]
            st.button(
                "Remove",
                key=f"remove-edit-{place}",
                type="tertiary",
                icon=":material/close:",
                on_click=choose,
                args=("edit", others),
            )
    span = (dataset.panel.dates[0].date() - pd.Timedelta(days=31), panel.last_date.date())
    with st.form("edit", border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        advice = f"Every {situation.step} of {literal(situation.region)} that has one of these days is changed."
        first = st.date_input("First day", span[1], *span, format="YYYY-MM-DD", help=advice, required=True, width=150)
        last = st.date_input("Last day", span[1], *span, format="YYYY-MM-DD", required=True, width=150)
        action = st.selectbox("Action", ACTIONS, format_func=_ACTIONS.__getitem__)
        value = st.number_input("Value", 0.0, 1e12, None, format="%g", width=140)
        is_added = st.form_submit_button("Apply", disabled=len(edits) >= MOST_EDITS)
    if is_added:
        with shown_errors():
            new = Edit(
                region=situation.region,
                first=first,
                last=last,
                action=action,
                value=None if action == "leave-out" else value,
            )
            choose("edit", [_spelled(each) for each in (*edits, checked(new))])
            redraw()
    return edits


def _spelled(edit: Edit) -> str:
    return f"{edit.first},{edit.last},{edit.action},{'' if edit.value is None else f'{edit.value:.15g}'},{edit.region}"
