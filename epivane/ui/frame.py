"""What surrounds every page: settings, navigation, and errors shown as sentences."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import Page

from epivane.core.errors import EpivaneError
from epivane.core.paths import APP_ROOT, SHIPPED_DATA

ICON = SHIPPED_DATA / "icon.svg"
PAGES = {
    "compare": ("Compare", "leaderboard"),
    "fine_tuning": ("Fine-tuning", "tune"),
    "transfer": ("Transfer", "swap_horiz"),
    "markov": ("Markov correction", "cycle"),
    "ensemble": ("Ensemble", "stacks"),
    "papers": ("Papers", "science"),
    "data": ("Data", "database"),
}
_ROUTED = "routed"


def script_of(name: str) -> Path:
    return APP_ROOT / "pages" / f"{name}.py"


def navigation() -> Page:
    st.session_state[_ROUTED] = True
    forecast = script_of("forecast")
    pages = [
        st.Page(forecast, title="Forecast", icon=":material/trending_up:", url_path="home", default=True),
        st.Page(forecast, title="Forecast", visibility="hidden"),  # the default page answers at / alone
        *(st.Page(script_of(name), title=title, icon=f":material/{icon}:") for name, (title, icon) in PAGES.items()),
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
