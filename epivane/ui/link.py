"""The view that a link holds, and the widgets that change it.

The viewer's choices live in the session as the link spells them. Streamlit's own binding would leave
defaults out of the link, and turn an unknown value into the default without a word.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import streamlit as st

from epivane.core.errors import InputError

Value = TypeVar("Value")
_CHOICES = "choices"


class Link:
    """One run's reading of the view. Call `write` after the last widget."""

    def __init__(self) -> None:
        if _CHOICES not in st.session_state:
            st.session_state[_CHOICES] = {name: st.query_params.get_all(name) for name in st.query_params}
        self.choices: dict[str, list[str]] = st.session_state[_CHOICES]
        self.problems: list[str] = []
        self._shown: dict[str, list[str]] = {}

    def bind(
        self,
        name: str,
        default: Value,
        parse: Callable[..., Value],
        resets: Iterable[str] = (),
        then: Callable[[], None] | None = None,
    ) -> dict[str, Any]:
        """The arguments that tie a widget to the parameter `name`. Changing it forgets those in `resets`."""
        value = default
        if name in self.choices:
            texts = self.choices[name]
            try:
                if isinstance(default, list):
                    value = parse([text for text in texts if text])
                elif texts[-1]:
                    value = parse(texts[-1])
            except InputError as error:
                self.problems.append(str(error))
        if name not in st.session_state or st.session_state[name] != value:
            st.session_state[name] = value
        self._shown[name] = _spell(value)

        def changed() -> None:
            self.choices[name] = _spell(st.session_state[name])
            for other in resets:
                self.choices.pop(other, None)
            if then:
                then()

        return {"key": name, "on_change": changed}

    def write(self) -> None:
        shown = {name: texts for name, texts in self._shown.items() if texts != [""]}
        if shown != {name: st.query_params.get_all(name) for name in st.query_params}:
            st.query_params.from_dict(shown)

    def show_problems(self) -> None:
        if self.problems:
            st.warning("Part of this view could not be shown, so defaults stand in.", icon=":material/link_off:")
            st.text("\n".join(self.problems))  # anyone can write a link, so its words are never Markdown


def forget(name: str) -> None:
    st.session_state.get(_CHOICES, {}).pop(name, None)


def _spell(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [f"{each:.12g}" if isinstance(each, float) else str(each) for each in values if each is not None] or [""]
