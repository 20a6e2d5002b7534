"""After a change to the viewer's work: saying so, clearing the inputs, and taking a deletion back."""

from typing import NoReturn

import streamlit as st

from epivane.analysis.policy.annotations import Annotation
from epivane.project.contents import Saved
from epivane.project.uploads import Upload
from epivane.ui import work
from epivane.ui.frame import literal, shown_errors
from epivane.ui.link import redraw

_EDITION, _NEWS, _REMOVED = "changes-made", "changes-news", "changes-removed"
_PARTS: dict[type, str] = {Annotation: "annotations", Saved: "scenarios", Upload: "uploads"}


def fresh_key(name: str) -> str:
    """For a widget that starts empty again after each change."""
    return f"{name}-{st.session_state.get(_EDITION, 0)}"


def made(news: str | None = None) -> NoReturn:
    st.session_state[_EDITION] = st.session_state.get(_EDITION, 0) + 1
    st.session_state[_NEWS] = news
    st.session_state.pop(_REMOVED, None)
    redraw()


def remove(item: Annotation | Saved | Upload, noun: str) -> NoReturn:
    work.change(lambda project: project.without(item))
    st.session_state[_REMOVED] = (item, noun)
    redraw()


def show_news(kind: type) -> None:
    """Of the last change, and if that deleted something of this `kind`, a way back."""
    with st.container():
        if news := st.session_state.pop(_NEWS, None):
            st.success(literal(news), icon=":material/check:")
        item, noun = st.session_state.get(_REMOVED, (None, ""))
        if not isinstance(item, kind):
            return
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(literal(f"{noun} is deleted."), icon=":material/delete:")
            if st.button("Undo"):
                with shown_errors():
                    work.add(**{_PARTS[kind]: [item]})
                    made()
