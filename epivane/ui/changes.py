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


def made(news: str | None = None, replaced: Saved | None = None) -> NoReturn:
    st.session_state[_EDITION] = st.session_state.get(_EDITION, 0) + 1
    st.session_state[_NEWS] = news
    if replaced:
        st.session_state.setdefault(_REMOVED, []).append((replaced, f"The earlier {replaced.name}"))
    redraw()


def remove(item: Annotation | Saved | Upload, noun: str) -> NoReturn:
    work.change(lambda project: project.without(item))
    st.session_state.setdefault(_REMOVED, []).append((item, noun))
    redraw()


def show_news(kind: type) -> None:
    """Of the last change, and a way back from each deletion of this `kind`, the latest first."""
    with st.container():
        if news := st.session_state.pop(_NEWS, None):
            st.success(literal(news), icon=":material/check:")
        removed = st.session_state.get(_REMOVED, [])
        if not (own := [entry for entry in removed if isinstance(entry[0], kind)]):
            return
        item, noun = own[-1]
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info(literal(f"{noun} is deleted."), icon=":material/delete:")
            if st.button("Undo"):
                with shown_errors():
                    work.add(**{_PARTS[kind]: [item]})
                    removed.remove(own[-1])
                    made()
