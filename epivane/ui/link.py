"""The view that a link holds, and the widgets that change it.

The viewer's choices live in the session, page by page, as the link spells them. Streamlit's own binding would leave
defaults out of the link, and turn an unknown value into the default without a word.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from typing import Any, NoReturn, TypeVar

import streamlit as st

from epivane.core.errors import InputError

Value = TypeVar("Value")
View = dict[str, list[str]]
_VIEWS, _PAGE, _FOLLOWING = "link-views", "link-page", "link-following"
_WRITTEN, _KEEP = "link-written", "link-keep"
_EDITIONS, _DRAWN = "link-editions", "link-drawn"


class Link:
    """One run's reading of the view. Call `write` after the last widget."""

    def __init__(self, page: str, most_regions: int | None = None) -> None:
        # The address rules on arrival and after Back or Forward. After a click it may lag behind the choices.
        self._page, views = page, st.session_state.setdefault(_VIEWS, {})
        keep = st.session_state.pop(_KEEP, False) and st.session_state.get(_PAGE) == page
        if not keep and not _in_address():
            views[page] = _following(page, views.get(page, {}), most_regions)
        elif not keep and (page, _in_address()) != st.session_state.get(_WRITTEN):
            views[page], st.session_state[_WRITTEN] = _in_address(), (page, _in_address())
        st.session_state[_PAGE] = page
        self._choices: View = views.setdefault(page, {})
        self._problems: list[str] = []
        st.session_state[_DRAWN] = set()
        self._shown: View = {}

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
        key = f"{self._page}-{name}-{editions[name]}"
        if key not in st.session_state or st.session_state[key] != value:
            editions[name] += 1
            key = f"{self._page}-{name}-{editions[name]}"
        st.session_state[_DRAWN].add(key)
        self._shown[name] = _spell(value)

        def changed() -> None:
            # Streamlit may also call this for a widget that has been replaced, or has left the page.
            gone = key not in st.session_state[_DRAWN]
            if key != f"{self._page}-{name}-{editions[name]}" or (gone and st.session_state[key] == value):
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
        address = {name: texts for name, texts in self._shown.items() if texts}
        st.session_state[_WRITTEN] = (self._page, address)
        if address != _in_address():
            st.query_params.from_dict(address)
        if "source" in address:
            self._choices["source"] = address["source"]
            # A page's own default region is no choice to take along.
            names = ("source", "signal", "region") if self._choices.get("region") else ("source", "signal")
            st.session_state[_FOLLOWING] = (self._page, {name: address[name] for name in names})

    def show_problems(self) -> None:
        if self._problems:
            st.warning("Part of this view could not be shown, so it was left out.", icon=":material/link_off:")
            st.text("\n".join(self._problems))  # anyone can write a link, so its words are never Markdown


def choose(name: str, value: object) -> None:
    """Set a parameter for the next run. None brings back its default."""
    if page := st.session_state.get(_PAGE):
        st.session_state[_VIEWS][page][name] = _spell(value)
    st.session_state[_KEEP] = True


def replace_view(values: Mapping[str, object]) -> None:
    """These parameters, and defaults for all others."""
    st.session_state[_VIEWS][st.session_state[_PAGE]] = spelled(values)
    st.session_state[_KEEP] = True


def spelled(values: Mapping[str, object]) -> View:
    return {name: _spell(value) for name, value in values.items()}


def redraw() -> NoReturn:
    """Run the page again, with the view as it is."""
    st.session_state[_KEEP] = True
    st.rerun()


def _following(page: str, view: View, most_regions: int | None) -> View:
    """A page's last view, with the source and regions of the page before. Another source's view is forgotten."""
    last_page, following = st.session_state.get(_FOLLOWING, (page, {}))
    if last_page == page:
        return view
    kept = view if view.get("source") == following["source"] else {}
    # An empty choice of regions brings back the page's default.
    return kept | {name: list(filter(None, texts[:most_regions])) for name, texts in following.items()}


def _in_address() -> View:
    return {name: st.query_params.get_all(name) for name in st.query_params}


def _spell(value: object) -> list[str]:
    if isinstance(value, list):
        return [str(each) for each in value] or [""]
    return [] if value in (None, "") else [str(value)]
