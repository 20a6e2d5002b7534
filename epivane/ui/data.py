"""Public data for the pages, downloaded on first use and shared by all viewers."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd
import streamlit as st

from epivane.analysis.series import Snapshot, series_table
from epivane.core.errors import SourceError
from epivane.core.steps import Step
from epivane.sources import store
from epivane.sources.catalog import SOURCES, Source
from epivane.sources.dataset import Dataset
from epivane.sources.history import origins
from epivane.sources.public import read_atlas, read_public


@dataclass(frozen=True)
class Selection:
    """One signal of one stored copy of a source, up to an origin."""

    dataset: Dataset
    source: Source
    copy: int  # tells a refreshed source from the copy before it
    signal: str
    step: Step
    origin: pd.Timestamp

    @property
    def key(self) -> str:
        return f"{self.source.name} {self.copy} {self.signal} {self.step} {self.origin.date()}"


BY_KEY: dict[Any, Any] = {Selection: lambda selection: selection.key}


def download(source: Source) -> None:
    text = f"Downloading {source.title}…"
    bar = st.progress(0.0, text)

    def advance(share: float) -> None:
        bar.progress(share, text)

    try:
        store.fetch(source, advance)
    finally:
        bar.empty()


def open_public(source: Source) -> tuple[Dataset, int]:
    if store.needs_download(source):
        download(source)
    copy = _copy(source)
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


@st.cache_resource(max_entries=12, show_spinner=False, hash_funcs=BY_KEY)
def snapshot(selection: Selection) -> Snapshot:
    return Snapshot.take(selection.dataset, selection.signal, selection.step, selection.origin)


@st.cache_resource(max_entries=48, show_spinner=False, hash_funcs=BY_KEY)
def series(selection: Selection, region: str) -> pd.DataFrame:
    latest = replace(selection, origin=origins(selection.dataset, selection.signal, selection.step)[-1])
    return series_table(selection.dataset, snapshot(selection), snapshot(latest), region)


@st.cache_resource(ttl=600, show_spinner="Getting the map…")
def atlas(name: str) -> dict[str, Any] | str:
    """The topology, or why it cannot be had. A failure is kept too, so that each click does not wait on it."""
    try:
        return read_atlas(name)
    except SourceError as error:
        return str(error)
