"""The viewer's own annotations, scenarios and uploads.

Under `epivane app` they are kept in the workspace. On a shared server they never leave the viewer's session.
"""

from collections.abc import Callable

import streamlit as st
from starlette.formparsers import MultiPartParser

from epivane.core.errors import InputError
from epivane.core.paths import is_for_one_person
from epivane.project.contents import Project
from epivane.project.files import change_kept, check_room, kept_path, read_kept
from epivane.sources.reading.choices import LOCAL, SHARED, Limits

_HELD, _LENT, _TROUBLE, _LAST_KEPT = "work-held", "work-lent", "work-trouble", "work-last-kept"

# Streamlit's server would pass any upload over 1 MB through a temporary file. 0 means never.
MultiPartParser.spool_max_size = 0


def limits() -> Limits:
    return LOCAL if is_for_one_person() else SHARED


def is_kept() -> bool:
    """Whether this viewer's work outlasts the session."""
    own()
    return _HELD not in st.session_state


def trouble() -> str | None:
    """Why work that should be kept is not."""
    return st.session_state.get(_TROUBLE)


def own() -> Project:
    if is_for_one_person() and _HELD not in st.session_state:
        try:
            status = kept_path().stat() if kept_path().exists() else None
            if status or st.session_state.get(_LAST_KEPT, Project()) == Project():
                st.session_state[_LAST_KEPT] = _kept(status and (status.st_ino, status.st_mtime_ns, status.st_size))
                return st.session_state[_LAST_KEPT]
            st.session_state[_HELD] = st.session_state[_LAST_KEPT]
            st.session_state[_TROUBLE] = (
                f"{kept_path()} has been removed. This tab still has your work, until you close or reload it: "
                "to keep it, download it on the Project page."
            )
        except (InputError, OSError) as error:
            _give_up(error)
    return st.session_state.setdefault(_HELD, Project())


def change(how: Callable[[Project], Project]) -> None:
    changed = how(own())
    check_room(changed, limits())
    if is_kept():
        try:
            return change_kept(how)
        except OSError as error:
            _give_up(error)
    st.session_state[_HELD] = changed
    return None


def add(**parts: object) -> None:
    change(lambda project: project.joined(Project(**parts)))  # type: ignore[arg-type]


def lent() -> Project:
    """What a link has brought. Anyone can write a link, so it joins the viewer's work only when they say so."""
    return st.session_state.get(_LENT) or Project()


def lend(project: Project | None) -> None:
    st.session_state[_LENT] = project


def everything() -> Project:
    try:
        return own().joined(lent()) if lent() != Project() else own()
    except InputError:  # together they are past a limit
        return own()


@st.cache_resource(max_entries=1, show_spinner=False)
def _kept(version: object) -> Project:
    return read_kept()


def _give_up(error: Exception) -> None:
    """The file is left as it is, so that whatever is in it can still be rescued."""
    reason = f"The workspace cannot be used: {error.strerror}." if isinstance(error, OSError) else str(error)
    st.session_state[_TROUBLE] = (
        f"{reason} {kept_path()} is left as it is. Until you mend or move it and reload, new work lasts only as long "
        "as this tab: download it on the Project page."
    )
