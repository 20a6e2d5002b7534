"""A page's answer in words, and the note on its method that ends the page."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from epivane.analysis.answers import Answer
from epivane.evaluation.study import Study
from epivane.sources.catalog import Source
from epivane.sources.dataset import Dataset
from epivane.ui.downloads import in_turn
from epivane.ui.following import as_python
from epivane.ui.frame import HAS_ANSWER, literal


def show_answer(answer: Answer | None, is_whole: bool = True) -> None:
    with st.container(key="answer" if is_whole else "partial-answer"):
        if answer is None:
            return
        st.session_state[HAS_ANSWER] = True
        st.markdown(f"{'' if is_whole else ':gray-badge[So far] '}**{literal(answer.headline)}**")
        st.markdown("\n".join(f"- {literal(detail)}" for detail in answer.details))
        if answer.warnings:
            st.warning("  \n".join(map(literal, answer.warnings)), icon=":material/warning:")


def show_credits(*sources: Source, donors: Dataset | None = None) -> None:
    st.caption(literal(" ".join(f"{source.title}. {source.attribution}" for source in sources)))
    show_donors(donors)


def show_donors(donors: Dataset | None) -> None:
    if donors:
        st.caption(literal(f"Networks also learn from the past of: {donors.credit}"))


def show_python(study: Study[Any]) -> None:
    with st.expander("The same in Python"):
        st.code(as_python(study), wrap_lines=True)


def offer_brief(make: Callable[[], str] | None, stem: str) -> None:
    """It is made when the button is pressed. Without `make`, the track record is still awaited."""
    st.download_button(
        "One-page brief (HTML)",
        in_turn(make) if make else "",
        f"{stem}-brief.html",
        "text/html",
        key=f"brief-{bool(make)}",
        help="The chart, the numbers, the track record, the assumptions and the credits, to send or to print. "
        "It is in counts, and has your annotations if the charts do.",
        icon=":material/description:",
        on_click="ignore",
        disabled=make is None,
    )
