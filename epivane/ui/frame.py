"""What surrounds every page: settings, navigation, and errors shown as sentences."""

import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import streamlit as st
from streamlit.navigation.page import Page

from epivane.core.errors import EpivaneError
from epivane.core.paths import APP_ROOT, SHIPPED_DATA

ICON = SHIPPED_DATA / "icon.svg"
PAGES = {
    "forecast": ("Forecast", "trending_up"),
    "explain": ("Explain", "psychology"),
    "timeline": ("Policy timeline", "timeline"),
    "what_if": ("What-if", "alt_route"),
    "compare": ("Compare", "leaderboard"),
    "fine_tuning": ("Fine-tuning", "tune"),
    "transfer": ("Transfer", "swap_horiz"),
    "markov": ("Markov correction", "cycle"),
    "ensemble": ("Ensemble", "stacks"),
    "papers": ("Papers", "science"),
    "data": ("Data", "database"),
    "project": ("Project", "folder_open"),
}
ABOUT_MODELS = ("compare", "fine_tuning", "transfer", "markov", "ensemble", "papers")
HAS_ANSWER = "has-answer"
_ROUTED, _COST = "routed", "cost-of-drawing"


def script_of(name: str) -> Path:
    return APP_ROOT / "pages" / f"{name}.py"


def navigation() -> Page:
    st.session_state[_ROUTED] = True
    pages = {
        name: st.Page(script_of(name), title=title, icon=f":material/{icon}:") for name, (title, icon) in PAGES.items()
    }
    forecast, (title, _) = pages.pop("forecast"), PAGES["forecast"]
    home = st.Page(script_of("forecast"), title=title, icon=forecast.icon, url_path="home", default=True)
    hidden = st.Page(script_of("forecast"), title=title, visibility="hidden")  # the default page answers at / alone
    models = [pages.pop(name) for name in ABOUT_MODELS]
    return st.navigation({"": [home, hidden, *pages.values()], "Which model?": models}, position="top")


@contextmanager
def page(title: str) -> Iterator[None]:
    """Wraps a page's whole script."""
    st.set_page_config(page_title=f"{title} · epivane", page_icon=ICON)
    # On a cold server, Streamlit answers a link to a page by running that page without app.py.
    if _ROUTED not in st.session_state:
        navigation()
        st.rerun()
    start, st.session_state[HAS_ANSWER] = time.thread_time(), False
    with shown_errors():
        yield
    st.session_state[_COST] = time.thread_time() - start


def cost_of_answer() -> float:
    """The processor seconds that this viewer's page last took to draw. 0 while it shows no answer."""
    return st.session_state.get(_COST, 0.0) * st.session_state.get(HAS_ANSWER, False)


@contextmanager
def shown_errors() -> Iterator[None]:
    """An error ends only this part of a page."""
    try:
        yield
    except EpivaneError as error:
        show_error(str(error))


def show_error(message: str) -> None:
    st.error(literal(message), icon=":material/error:")


def literal(text: str) -> str:
    """Text that Markdown shows as it is."""
    return re.sub(r"([!-/:-@\[-`{-~])", r"\\\1", text)
