"""Naming the scenario, and choosing the saved ones to compare it with."""

import streamlit as st

from epivane.analysis.scenarios.assumptions import check_assumptions
from epivane.analysis.scenarios.retraining import Recipe
from epivane.analysis.scenarios.scenario import LONGEST_NAME, Scenario
from epivane.analysis.scenarios.what_if import MOST_COMPARED, STANDARD
from epivane.analysis.situation import Situation
from epivane.core.errors import InputError
from epivane.models.catalog import DEFAULT_MODEL, find_model
from epivane.project.contents import Project, Saved
from epivane.ui import work
from epivane.ui.changes import fresh_key, made, remove, show_news
from epivane.ui.frame import literal, shown_errors
from epivane.ui.link import Link, replace_view
from epivane.ui.what_if.draft import UNNAMED, view_of

_LEFT_OUT = "scenarios-left-out"


def choose_compared(link: Link, source: str, situation: Situation, draft: Scenario) -> tuple[Scenario, list[Saved]]:
    """The draft, under its name if it has been saved; and the saved scenarios on the chart, that one included."""
    alike = [
        saved
        for saved in work.everything().scenarios
        if saved.suits(situation) and saved.name not in (STANDARD, UNNAMED)
    ]
    same = next((saved for saved in alike if saved.scenario.changed(name=draft.name) == draft), None)
    left_out: set[str] = st.session_state.setdefault(_LEFT_OUT, set())
    show_news(Saved)
    with st.form(fresh_key("naming"), border=False), st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.text_input(
            "Name this scenario",
            max_chars=LONGEST_NAME,
            placeholder="Schools reopen",
            width=320,
            help="A saved one of the same name is replaced.",
        )
        is_saved = st.form_submit_button("Save", icon=":material/bookmark_add:")
    if is_saved:
        with shown_errors():
            _save(source, situation, draft, name)

    compared = [same] if same else []
    staying = {name: link.view[name] for name in ("threshold", "donors") if name in link.view}
    for saved in alike:
        with st.container(horizontal=True, vertical_alignment="center"):
            obstacle = _obstacle(saved.scenario, situation)
            is_full = len(compared) - bool(same) >= MOST_COMPARED - 1
            is_drawn = saved is same or not (saved.name in left_out or is_full or obstacle)
            st.checkbox(
                literal(saved.name),
                is_drawn,
                key=f"compare-{saved.name}-{is_drawn}",
                disabled=saved is same or is_full or bool(obstacle),
                help=literal(
                    obstacle or f"Saved for {saved.region} as of {saved.as_of}. {MOST_COMPARED} fit on the chart."
                ),
                on_change=left_out.symmetric_difference_update,
                args=({saved.name},),
            )
            compared += [saved] * (is_drawn and saved is not same)
            st.button(
                "Open",
                key=f"open-{saved.name}",
                type="tertiary",
                icon=":material/edit:",
                on_click=replace_view,
                args=(view_of(saved) | {"source": source} | staying,),
            )
            if saved in work.own().scenarios and st.button(
                "Delete", key=f"delete-{saved.name}", type="tertiary", icon=":material/delete:"
            ):
                remove(saved, f"The scenario {saved.name}")
    if alike:
        st.caption("Ticked scenarios are run for the region, date and horizon in the sidebar, and drawn together.")
    return same.scenario if same else draft, compared


def _obstacle(scenario: Scenario, situation: Situation) -> str | None:
    try:
        Recipe.of(scenario, situation, find_model(DEFAULT_MODEL))
        check_assumptions(scenario, situation)
    except InputError as error:
        return str(error)
    return None


def _save(source: str, situation: Situation, draft: Scenario, name: str) -> None:
    if not name.strip():
        raise InputError("Give the scenario a name.")
    scenario = draft.changed(name=name)
    if scenario.name in (STANDARD, UNNAMED):
        raise InputError(f"The chart uses the name {scenario.name}. Choose another.")
    old = next((saved for saved in work.own().scenarios if saved.name == scenario.name), None)
    if old and not old.suits(situation):
        raise InputError(
            f"{old.name} is a scenario for {old.purpose}. Choose another name, or delete it on the Project page."
        )
    saved = Saved(
        source=source,
        signal=situation.signal,
        region=situation.region,
        as_of=situation.origin.date(),
        step=situation.step,
        horizon=situation.horizon,
        scenario=scenario,
    )
    work.change(lambda project: (project.without(old) if old else project).joined(Project(scenarios=(saved,))))
    passing = "It lasts as long as this tab. To keep it, share its link or save a project file."
    made(None if work.is_kept() else passing, old if old != saved else None)
