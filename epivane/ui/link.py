"""The view that a link holds, and the widgets that change it.

The viewer's choices live in the session as the link spells them. Streamlit's own binding would leave
defaults out of the link, and turn an unknown value into the default without a word.
"""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, NoReturn, TypeVar

import streamlit as st

from epivane.core.errors import InputError

Value = TypeVar("Value")
_CHOICES, _WRITTEN, _KEEP = "link-choices", "link-written", "link-keep"
_EDITIONS, _DRAWN = "link-editions", "link-drawn"


class Link:
    """One run's reading of the view. Call `write` after the last widget."""

    def __init__(self) -> None:
        # The address rules on arrival and after Back or Forward. After a click it may lag behind the choices.
        keep = st.session_state.pop(_KEEP, False)
        if not keep and _in_address() and _in_address() != st.session_state.get(_WRITTEN):
            st.session_state[_CHOICES], st.session_state[_WRITTEN] = _in_address(), _in_address()
        self._choices: dict[str, list[str]] = st.session_state.setdefault(_CHOICES, {})
        self._problems: list[str] = []
        st.session_state[_DRAWN] = set()
        self._shown: dict[str, list[str]] = {}

    def bind(
        self,
        name: str,
        default: Value,
        parse: Callable[..., Value],
        resets: Iterable[str] = (),
        then: Callable[[Any], None] | None = None,
    ) -> tuple[Value, dict[str, Any]]:
        """The parameter's value, to start its widget with, and the arguments that tie the two together.

        Changing the widget forgets the parameters in `resets`, and calls `then` with the new value.
        """
        value = default
        if texts := self._choices.get(name):
            try:
                if isinstance(default, list):
                    value = parse([text for text in texts if text])
                elif texts[-1]:
                    value = parse(texts[-1])
            except InputError as error:
                self.report(error)
        # A widget that must change its value is replaced. The browser may still send the old value with the
        # next click, which the same widget would take for the viewer's choice.
        editions = st.session_state.setdefault(_EDITIONS, Counter())
        key = f"{name}-{editions[name]}"
        if key not in st.session_state or st.session_state[key] != value:
            editions[name] += 1
            key = f"{name}-{editions[name]}"
        st.session_state[_DRAWN].add(key)
        self._shown[name] = _spell(value)

        def changed() -> None:
            # Streamlit may also call this for a widget that has been replaced, or has left the page.
            gone = key not in st.session_state[_DRAWN]
            if key != f"{name}-{editions[name]}" or (gone and st.session_state[key] == value):
                return
            choose(name, st.session_state[key])
            for other in resets:
                choose(other, None)
            if then:
                then(st.session_state[key])

        return value, {"key": key, "on_change": changed}

    def report(self, problem: InputError) -> None:
        self._problems.append(str(problem))

    def write(self) -> None:
        st.session_state[_WRITTEN] = {name: texts for name, texts in self._shown.items() if texts}
        if st.session_state[_WRITTEN] != _in_address():
            st.query_params.from_dict(st.session_state[_WRITTEN])

    def show_problems(self) -> None:
        if self._problems:
            st.warning("Part of this view could not be shown, so it was left out.", icon=":material/link_off:")
            st.text("\n".join(self._problems))  # anyone can write a link, so its words are never Markdown


def choose(name: str, value: object) -> None:
    """Set a parameter for the next run. None brings back its default."""
    st.session_state.setdefault(_CHOICES, {})[name] = _spell(value)
    st.session_state[_KEEP] = True


def redraw() -> NoReturn:
    """Run the page again, with the view as it is."""
    st.session_state[_KEEP] = True
    st.rerun()


def _in_address() -> dict[str, list[str]]:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def _spell(value: object) -> list[str]:
    if isinstance(value, list):
        return [str(each) for each in value] or [""]
    return [] if value in (None, "") else [str(value)]
