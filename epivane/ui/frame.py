"""What surrounds every page: settings, navigation, and errors shown as sentences."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import streamlit as st
from streamlit.navigation.page import Page

from epivane.core.errors import EpivaneError
from epivane.core.paths import APP_ROOT, SHIPPED_DATA

ICON = SHIPPED_DATA / "icon.svg"
_ROUTED = "routed"


def navigation() -> Page:
    st.session_state[_ROUTED] = True
    forecast, papers, data = (APP_ROOT / "pages" / f"{name}.py" for name in ("forecast", "papers", "data"))
    pages = [
        st.Page(forecast, title="Forecast", icon=":material/trending_up:", url_path="home", default=True),
        st.Page(forecast, title="Forecast", visibility="hidden"),  # the default page answers at / alone
        st.Page(papers, title="Papers", icon=":material/science:"),
        st.Page(data, title="Data", icon=":material/database:"),
    ]
    return st.navigation(pages, position="top")


@contextmanager
def page(title: str) -> Iterator[None]:
    """Wraps a page's whole script."""
    st.set_page_config(page_title=f"{title} · epivane", page_icon=ICON)
    # On a cold server, Streamlit answers a link to a page by running that page without app.py.
    if _ROUTED not in st.session_state:
        navigation()
        st.rerun()
    try:
        yield
    except EpivaneError as error:
        show_error(str(error))


def show_error(message: str) -> None:
    st.error(literal(message), icon=":material/error:")


def literal(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)
