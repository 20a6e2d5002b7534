"""Data for the pages. Public data is downloaded on first use, and shared by all viewers; an upload is not."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, cast

import pandas as pd
import streamlit as st

from epivane import api
from epivane.analysis.series import Snapshot, series_table
from epivane.analysis.situation import Situation
from epivane.charts.maps import address_of
from epivane.core.errors import SourceError
from epivane.core.steps import Step
from epivane.sources import policies, store
from epivane.sources.catalog import SOURCES, Source
from epivane.sources.dataset import Dataset
from epivane.sources.history import origins
from epivane.sources.public import read_atlas, read_public
from epivane.ui import work
from epivane.ui.frame import literal

_RETRY_AFTER = 600  # seconds
_REPAIRING = threading.Lock()  # it takes 20 MB for `jhu`, and viewers would gain nothing by doing it at once


@dataclass(frozen=True)
class Selection:
    """One signal of one stored copy of a source, up to an origin."""

    dataset: Dataset
    source: Source
    copy: int  # tells a refreshed source from the copy before it
    signal: str
    step: Step
    origin: pd.Timestamp
    donors: Dataset | None = None

    @property
    def key(self) -> str:
        donors = self.donors and self.donors.fingerprint
        return f"{self.source.name} {self.copy} {self.signal} {self.step} {self.origin.date()} {donors}"

    def situation(self, region: str | None, horizon: int) -> Situation:
        situation = api.situation(
            self.dataset, region=region, signal=self.signal, as_of=self.origin, step=self.step, horizon=horizon
        )
        return replace(situation, donors=self.donors)


def by_selection[Cached: Callable[..., Any]](most: int) -> Callable[[Cached], Cached]:
    """Caches a function whose first argument is a `Selection`: for all viewers, or for an upload in the session."""

    def decorate(function: Cached) -> Cached:
        cache = partial(
            st.cache_resource, max_entries=most, show_spinner=False, hash_funcs={Selection: lambda each: each.key}
        )
        shared, own = cache(function), cache(function, scope="session")
        return cast(
            Cached, lambda selection, *others: (own if selection.dataset.is_private else shared)(selection, *others)
        )

    return decorate


def download(source: Source, again: bool = False) -> None:
    text = f"Downloading {source.title}…"
    bar = st.progress(0.0, text)

    def advance(share: float) -> None:
        bar.progress(share, text)

    try:
        (store.fetch if again else store.fetch_if_missing)(source, advance)
    finally:
        bar.empty()


def open_source(source: Source) -> tuple[Dataset, int]:
    if upload := work.own().upload(source.name):
        return upload.dataset, int(upload.dataset.fingerprint, 16)  # which changes when a repair is undone
    if store.needs_download(source):
        download(source)
    copy = _copy(source) + (_copy(SOURCES[source.donors]) if source.donors else 0)
    return _dataset(source.name, copy), copy


def stored(source: Source) -> store.Stored | None:
    return _stored(source.name, _copy(source))


def _copy(source: Source) -> int:
    path = store.stored_path(source)
    return path.stat().st_mtime_ns if path.exists() else 0


@st.cache_resource(max_entries=16, show_spinner=False)
def _stored(name: str, copy: int) -> store.Stored | None:
    return store.describe(SOURCES[name])


@st.cache_resource(max_entries=8, show_spinner=False)
def _dataset(name: str, copy: int) -> Dataset:
    return read_public(SOURCES[name])


@by_selection(8)
def snapshot(selection: Selection) -> Snapshot:
    with _REPAIRING:
        return Snapshot.take(selection.dataset, selection.signal, selection.step, selection.origin)


@by_selection(48)
def series(selection: Selection, region: str) -> pd.DataFrame:
    latest = replace(selection, origin=origins(selection.dataset, selection.signal, selection.step)[-1])
    return series_table(selection.dataset, snapshot(selection), snapshot(latest), region)


@dataclass(frozen=True)
class Unavailable:
    """Why something could not be had. This is kept for a while, so that no click waits on it again."""

    reason: str
    since: float = field(default_factory=time.monotonic)


def _still_holds(found: object) -> bool:
    """Only a failure lapses. Reading the policies again would take 45 MB."""
    return not isinstance(found, Unavailable) or time.monotonic() - found.since < _RETRY_AFTER


def stretches(source: Source, dataset: Dataset, copy: int) -> pd.DataFrame:
    """Of the regions' policies. If they cannot be had, this says why, and there are none."""
    cache = st.cache_resource(
        max_entries=8,
        show_spinner="Getting the policies…",
        validate=_still_holds,
        scope="session" if dataset.is_private else "global",
    )
    found = cache(_stretches)(source.name, copy, tuple(map(_copy, policies.sources_for(dataset))), dataset)
    if isinstance(found, Unavailable):
        st.info(literal(f"The policies are not shown. {found.reason}"), icon=":material/cloud_off:")
        return policies.no_stretches()
    return found


def _stretches(name: str, copy: int, policy_copies: tuple[int, ...], _dataset: Dataset) -> pd.DataFrame | Unavailable:
    try:
        return policies.stretches(_dataset)
    except SourceError as error:
        return Unavailable(str(error))


def atlas(name: str) -> str | Unavailable:
    """The topology's address."""
    return _atlas(name, _copy(SOURCES[name]) if name in SOURCES else 0)


@st.cache_resource(max_entries=4, show_spinner="Getting the map…", validate=_still_holds)
def _atlas(name: str, copy: int) -> str | Unavailable:
    try:
        return address_of(read_atlas(name))
    except SourceError as error:
        return Unavailable(str(error))
