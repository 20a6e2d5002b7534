"""The view that a link holds, and the widgets that change it.

The viewer's choices live in the session, page by page, as the link spells them. Streamlit's own binding would leave
defaults out of the link, and turn an unknown value into the default without a word.
"""

import hmac
import secrets
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from itertools import chain, count
from typing import Any, NoReturn

import streamlit as st

from epivane.core.errors import InputError
from epivane.models.catalog import MODELS
from epivane.project.uploads import UPLOAD
from epivane.ui import work

View = dict[str, list[str]]
_VIEWS, _PAGE, _FOLLOWING = "link-views", "link-page", "link-following"
_WRITTEN, _KEEP = "link-written", "link-keep"
_EDITIONS, _DRAWN = "link-editions", "link-drawn"
_LAST_SHOWN, _RESTORED = "link-last-shown", "link-restored"
_REFUSED, _PRIVATE = "link-refused", "link-private"
_EDITIONS_IN_TURN = 4
_SECRET = secrets.token_bytes()

# What means nothing in another source, or would give away something of an upload there.
OF_SOURCE = (
    "signal", "region", "as_of", "step", "horizon", "units", "counts", "threshold", "from", "to", "donor",
    "donor_source", "focus", "suspect", "trained_until", "event", "on", "lag", "measure", "serial_interval",
    "serial_deviation", "delay", "train_on", "train_from", "train_until", "edit", "transmission", "transmission_from",
    "reporting", "reporting_from", "donors", "lender",
)  # fmt: skip
# What would mean something else after a change of each of these.
_DEPENDING = {
    "signal": ("threshold", "counts", "delay", "lag", "edit", "suspect"),
    "step": ("threshold", "edit", "suspect"),
    "as_of": ("suspect",),
    "donors": ("lender",),
}
_OF_REGION = ("event", "suspect")
_OF_ONE_FORECAST = {"forecast", "explain", "what_if"}  # pages
_SHARED = ("as_of", "step", "horizon", "donors", "lender")  # by those
_THRESHOLD = ("threshold", "units", "counts")  # it follows only where it is a count in one period
_CARRIED = ("data", "annotation", "scenario")  # by a share link, until the view changes
_PARAMETERS = (
    *OF_SOURCE, *_CARRIED, "source", "view", "model", "seed", "axis", "history", "rounds", "refit_every", "mapped",
    "swept", "window", "periods", "way", "states", "errors", "chain", "member", "meta_learner", "trials", "paper",
    "recurrent", "transformer", "width", "members", "training_steps",
)  # fmt: skip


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
        unknown = [name for name in self._choices if name not in _PARAMETERS]
        self._problems = [f"Unknown parameter {name[:40]!r}." for name in unknown]
        st.session_state[_DRAWN], st.session_state[_REFUSED] = set(), set()
        self._shown: View = {}

    def read[Value](
        self, name: str, default: Value, parse: Callable[..., Value], spell: Callable[[Any], str] = str
    ) -> Value:
        """The parameter's value. One that `parse` refuses is reported."""
        assert name in _PARAMETERS, name
        value = default
        if texts := self._choices.get(name):
            try:
                if isinstance(default, list):
                    value = parse([text for text in texts if text])
                elif texts[-1]:
                    value = parse(texts[-1])
            except InputError as error:
                self.report(error)
                st.session_state[_REFUSED].add(name)
        self._shown[name] = _spell(list(map(spell, value)) if isinstance(value, list) else value)
        return value

    def carried(self, name: str) -> list[str]:
        return self._choices.get(name, [])

    @property
    def view(self) -> View:
        """Every parameter that the page has read, defaults included."""
        return {name: texts for name, texts in self._shown.items() if texts}

    @property
    def is_private(self) -> bool:
        return any(source.startswith(UPLOAD) for source in self._shown.get("source", ()))

    def bind[Value](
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
        value = self.read(name, default, parse)
        # A widget that must change its value is replaced. The browser may still send the old value with the
        # next click, which the same widget would take for the viewer's choice.
        editions = st.session_state.setdefault(_EDITIONS, Counter())
        key = f"{self._page}-{name}-{editions[name]}"
        if key not in st.session_state or st.session_state[key] != value:
            editions[name] = _next_edition(f"{self._page}-{name}", editions[name])
            key = f"{self._page}-{name}-{editions[name]}"
        st.session_state[_DRAWN].add(key)

        def changed() -> None:
            # Streamlit may also call this for a widget that has been replaced, or has left the page.
            gone = key not in st.session_state[_DRAWN]
            if key != f"{self._page}-{name}-{editions[name]}" or (gone and st.session_state[key] == value):
                return
            choose(name, st.session_state[key])
            for other in (*resets, *_DEPENDING.get(name, ()), *_OF_REGION * (name == "region")):
                choose(other, None)
            if then:
                then(st.session_state[key])

        return value, {"key": key, "on_change": changed}

    def report(self, problem: InputError) -> None:
        self._problems.append(str(problem))

    def write(self) -> None:
        view = st.session_state.setdefault(_LAST_SHOWN, {})[self._page] = self.view
        address = view | {name: texts for name in _CARRIED if (texts := self.carried(name))}
        st.session_state[_WRITTEN] = (self._page, address)
        if address != _in_address():
            st.query_params.from_dict(_disguised(address) if self.is_private else address)
        if "source" in view:
            if "source" not in st.session_state[_REFUSED]:
                self._choices["source"] = view["source"]
            # A page's own default region is no choice to take along.
            names = ("source", "signal", "region") if self._choices.get("region") else ("source", "signal")
            shared = {name: view[name] if self._choices.get(name) else [] for name in _SHARED if name in view}
            if "threshold" in view and view.get("units") != ["per-100k"] and view.get("counts") != ["cumulative"]:
                shared |= {"threshold": view["threshold"], "units": [], "counts": []}
            model = {"model": view["model"]} if self._page == "forecast" and "model" in view else {}
            st.session_state[_FOLLOWING] = (self._page, {name: view[name] for name in names} | shared | model)

    def show_problems(self) -> None:
        if self._problems:
            st.warning("Part of this view could not be shown, so it was left out.", icon=":material/link_off:")
            st.text("\n".join(self._problems))  # anyone can write a link, so its words are never Markdown


def _next_edition(stem: str, last: int) -> int:
    """They come round again, since Streamlit keeps some 4 kB for every key that a session has ever drawn.

    One that the browser has sent a value for is passed over.
    """
    editions = chain(range(last + 1, _EDITIONS_IN_TURN), count())
    return next(edition for edition in editions if edition != last and f"{stem}-{edition}" not in st.session_state)


def choose(name: str, value: object) -> None:
    """Set a parameter for the next run. None brings back its default."""
    if page := st.session_state.get(_PAGE):
        view = st.session_state[_VIEWS][page]
        reported = st.session_state.pop(_REFUSED, ())
        for stale in [other for other in view if other in (*_CARRIED, *reported) or other not in _PARAMETERS]:
            del view[stale]
        view[name] = _spell(value)
    st.session_state[_KEEP] = True


def replace_view(values: Mapping[str, object]) -> None:
    """These parameters, and defaults for all others."""
    st.session_state[_VIEWS][st.session_state[_PAGE]] = spelled(values)
    st.session_state[_KEEP] = True


def last_views() -> dict[str, View]:
    """What each page last showed."""
    return dict(st.session_state.get(_LAST_SHOWN, {}))


def restore_views(views: Mapping[str, View]) -> None:
    """Each of these pages opens next on its view."""
    for name in (_VIEWS, _LAST_SHOWN):
        st.session_state.setdefault(name, {}).update({page: dict(view) for page, view in views.items()})
    st.session_state.setdefault(_RESTORED, set()).update(views)


def forget_source(source: str) -> None:
    for name in (_VIEWS, _LAST_SHOWN):
        views = st.session_state.get(name, {})
        st.session_state[name] = {page: view for page, view in views.items() if view.get("source") != [source]}
    if st.session_state.get(_FOLLOWING, ("", {}))[1].get("source") == [source]:
        del st.session_state[_FOLLOWING]


def spelled(values: Mapping[str, object]) -> View:
    return {name: _spell(value) for name, value in values.items()}


def redraw() -> NoReturn:
    """Run the page again, with the view as it is."""
    st.session_state[_KEEP] = True
    st.rerun()


def _following(page: str, view: View, most_regions: int | None) -> View:
    """A page's last view, with the source and regions of the page before. Another source's view is forgotten."""
    last_page, following = st.session_state.get(_FOLLOWING, (page, {}))
    is_restored = page in (restored := st.session_state.get(_RESTORED, set()))
    restored.discard(page)
    if last_page == page or is_restored:
        return view
    view = {name: texts for name, texts in view.items() if name in _PARAMETERS and name not in _CARRIED}
    names = ["source", "signal", "region", *(_SHARED + _THRESHOLD) * ({last_page, page} <= _OF_ONE_FORECAST)]
    names += ["model"] * (page == "explain" and any(MODELS[name].learns for name in following.get("model", ())))
    # An empty choice of regions brings back the page's default.
    brought = {name: list(filter(None, following[name])) for name in names if name in following}
    if "region" in brought:
        brought["region"] = brought["region"][:most_regions]
    before = st.session_state.get(_LAST_SHOWN, {}).get(page, {})
    changed = [name for name, texts in brought.items() if texts not in (view.get(name, []), before.get(name))]
    stale = [other for name in changed for other in (_DEPENDING | {"region": _OF_REGION}).get(name, ())]
    kept = view if view.get("source") == following["source"] else {}
    return {name: texts for name, texts in kept.items() if name not in stale} | brought


def _in_address() -> View:
    view = {name: st.query_params.get_all(name) for name in st.query_params}
    if view.get("source") == [UPLOAD]:
        return dict(_private_views().get(view.get("key", [""])[0], {"source": [UPLOAD]}))
    return view


def _disguised(view: View) -> View:
    """The view of an upload stays on the server, and its address holds only a key to it."""
    key = hmac.new(_SECRET, repr(view).encode(), "sha256").hexdigest()[:16]
    _private_views()[key] = view
    return {"source": [UPLOAD], "key": [key]}


def _private_views() -> dict[str, View]:
    return _one_persons_views() if work.is_kept() else st.session_state.setdefault(_PRIVATE, {})


@st.cache_resource(show_spinner=False)
def _one_persons_views() -> dict[str, View]:
    """They outlast a reload."""
    return {}


def _spell(value: object) -> list[str]:
    if isinstance(value, list):
        return [str(each) for each in value] or [""]
    return [] if value in (None, "") else [str(value)]
