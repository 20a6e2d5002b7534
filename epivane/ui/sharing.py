"""Share links: making one that spells out the view, and taking in what one brings."""

import json
import re
from collections.abc import Sequence
from urllib.parse import urlencode

import pandas as pd
import streamlit as st

from epivane.analysis import wording
from epivane.analysis.policy.annotations import Annotation, about
from epivane.core.errors import InputError
from epivane.core.names import listed
from epivane.core.records import Record
from epivane.core.steps import parse_date
from epivane.project.contents import Project, Saved
from epivane.sources.dataset import Dataset
from epivane.ui import work
from epivane.ui.frame import literal, script_of, shown_errors
from epivane.ui.link import Link, choose, redraw

LONGEST_LINK = 7500  # characters; many servers refuse more than 8,000
_HIDDEN = "annotations-hidden"


def receive(link: Link) -> None:
    annotations, scenarios = _carried(link, "annotation", Annotation), _carried(link, "scenario", Saved)
    try:
        if annotations or scenarios:
            work.lend(Project(annotations=tuple(annotations), scenarios=tuple(scenarios)))
    except InputError as error:
        link.report(error)


def shown_annotations() -> Sequence[Annotation]:
    return () if st.session_state.get(_HIDDEN) else work.everything().annotations


def check_data(link: Link, datasets: Sequence[Dataset]) -> str | None:
    """A warning if the link was made from other data. The source is first, and any donors second."""
    for text, dataset, noun in zip(link.carried("data"), datasets, ("source", "source of the donors"), strict=False):
        try:
            if not (match := re.fullmatch(r"(\w+)\.([\d-]{10})\.([0-9a-f]{16})", text)):
                raise InputError(f"The data's fingerprint {text!r} is cut off or mistyped, so it could not be checked.")
            until = parse_date(match[2])
            if dataset.source and match[1] == dataset.source.name and text != _stamp(dataset, until):
                return (
                    f"The {noun} has been revised since this link was made, or one of the two copies is out of date: "
                    f"its data up to {wording.day(until)} differs. These numbers may not be the sender's."
                )
        except InputError as error:
            link.report(error)
    return None


def show_lent() -> None:
    lent = work.lent()
    counts = ((len(lent.annotations), "annotations"), (len(lent.scenarios), "scenarios"))
    if not (parts := [wording.amount(str(count), noun) for count, noun in counts if count]):
        return
    with st.container(horizontal=True, vertical_alignment="center", border=True):
        st.markdown(f"The link brought {listed(parts)}, from whoever made it.")
        is_kept, is_dropped = st.button("Keep"), st.button("Drop")
    if is_kept or is_dropped:
        with shown_errors():
            if is_kept:
                work.change(lambda project: project.joined(lent))
            work.lend(None)
            choose("annotation", None)
            redraw()


def offer_link(
    link: Link, datasets: Sequence[Dataset], until: pd.Timestamp, regions: Sequence[str], saved: Sequence[Saved]
) -> None:
    """The page depends on the data up to `until`, and compares the `saved` scenarios."""
    dataset = datasets[0]
    annotations = about(work.everything().annotations, regions, dataset)
    if work.everything().annotations:
        st.toggle(
            "Annotations on charts",
            not st.session_state.get(_HIDDEN),
            key="annotations-shown",
            on_change=lambda: st.session_state.update({_HIDDEN: not st.session_state["annotations-shown"]}),
        )
    with st.popover("Share", icon=":material/share:", width="stretch"), st.container(width=440, key="share"):
        if dataset.is_private or link.is_private:
            st.markdown("A link holds nothing of your own file. Share a project file instead.")
        else:
            if not (
                annotations and st.checkbox(f"Include my annotations ({len(annotations)})", key="share-annotations")
            ):
                annotations = []
            extras = {"scenario": [_spelled(each) for each in saved], "annotation": list(map(_spelled, annotations))}
            query = urlencode(
                link.view | {"data": [_stamp(each, until) for each in datasets]} | extras, doseq=True, safe=",:"
            )
            if len(query) > LONGEST_LINK:
                st.markdown("That is too much for a link. Leave something out, or share a project file.")
            else:
                st.code(f"{st.context.url}?{query}", language=None, wrap_lines=True, height=150)
                advice = "It spells out this view, with a fingerprint of the data."
                local = " This app runs on your computer: a colleague puts their own app's address first."
                st.caption(advice + local * work.is_kept())
        st.page_link(script_of("project"), label="Save or open a project file", icon=":material/folder_open:")


def show_notices(link: Link, revised: str | None) -> None:
    link.show_problems()
    if revised:
        st.warning(literal(revised), icon=":material/history:")
    if trouble := work.trouble():
        st.error(literal(trouble), icon=":material/error:")
    show_lent()


def _stamp(dataset: Dataset, until: pd.Timestamp) -> str:
    until = min(until, dataset.panel.last_date)
    return f"{dataset.name.partition(':')[0]}.{until.date()}.{dataset.fingerprint_until(until)}"


def _spelled(record: Record) -> str:
    return record.model_dump_json(exclude_none=True)


def _carried[Carried: Record](link: Link, name: str, kind: type[Carried]) -> list[Carried]:
    found = []
    for text in link.carried(name):
        try:
            found.append(kind(**json.loads(text)))
        except InputError as error:
            link.report(InputError(f"In the link's {name}, {error}"))
        except ValueError, TypeError, RecursionError:
            link.report(InputError(f"The link's {name} is cut off or mistyped: {text[:80]!r}."))
    return found
