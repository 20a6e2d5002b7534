"""Adding, changing, deleting, importing and exporting annotations."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from epivane.analysis import wording
from epivane.analysis.answers import Answer, some
from epivane.analysis.policy.annotations import (
    KINDS,
    LARGEST_FILE,
    LONGEST_TEXT,
    SHAPE,
    Annotation,
    about,
    annotation_table,
    read_annotations,
)
from epivane.analysis.situation import Situation
from epivane.core.errors import InputError
from epivane.core.records import FIRST_DAY, LAST_DAY
from epivane.project.contents import Project
from epivane.ui import work
from epivane.ui.answer import show_answer
from epivane.ui.changes import fresh_key, made, remove, show_news
from epivane.ui.figures import show_table
from epivane.ui.frame import shown_errors

_CHANGED = "annotation-changed"


def show_annotations(situation: Situation) -> None:
    annotations, dataset = work.own().annotations, situation.dataset
    here = len(about(annotations, [situation.region], dataset))
    headline = f"You have {wording.amount(str(len(annotations)), 'annotations')}, {here} for {situation.region}."
    details = ["They are laid over every time chart of their region, and each can be studied as an event."]
    details.append(
        "They are kept in your workspace."
        if work.is_kept()
        else "They last as long as this tab. To keep them, export them or save a project file."
    )
    show_answer(Answer(headline if annotations else "You have no annotations yet.", details))
    show_news(Annotation)
    with st.grid(2, min_column_width=420):
        with st.card("Add an annotation", key="add-annotation"):
            blank = {
                "date": situation.origin.date(),
                "text": "",
                "kind": KINDS[0],
                "region": situation.region,
                "until": None,
            }
            _form(fresh_key("new"), blank, situation, "Add", lambda new: work.add(annotations=[new]))
        if annotations:
            with st.card("Change or delete one", key="change-annotation"):
                _offer_change(annotations, situation)
        with st.card("Import", caption=f"A CSV file. {SHAPE} Its rows are added to yours.", key="import-annotations"):
            _offer_import(situation)
    columns: dict[str, object] = {
        "date": st.column_config.DateColumn("Date"),
        "until": st.column_config.DateColumn("Until"),
    }
    columns |= {"region": "Region", "kind": "Kind", "text": "Text"}
    show_table(
        "Annotations",
        "A blank region means every region. The CSV can be imported again.",
        annotation_table(annotations),
        columns,
    )


def _form(
    key: str, values: dict[str, Any], situation: Situation, label: str, save: Callable[[Annotation], None]
) -> None:
    regions = list(dict.fromkeys(["", *situation.dataset.places, values["region"]]))
    with st.form(key, border=False):
        text = st.text_input("Text", values["text"], LONGEST_TEXT, placeholder="Testing was widened to all contacts")
        with st.container(horizontal=True):
            date = st.date_input("Date", values["date"], FIRST_DAY, LAST_DAY, format="YYYY-MM-DD", required=True)
            until = st.date_input("Until, if it lasted", values["until"], FIRST_DAY, LAST_DAY, format="YYYY-MM-DD")
        with st.container(horizontal=True):
            kind = st.selectbox("Kind", KINDS, KINDS.index(values["kind"]), str.capitalize)
            region = st.selectbox(
                "Applies to", regions, regions.index(values["region"]), lambda name: name or "Every region"
            )
        if st.form_submit_button(label, type="primary"):
            with shown_errors():
                if not text.strip():
                    raise InputError("Write the annotation's text.")
                save(Annotation(date=date, text=text, kind=kind, region=region, until=until))
                made("The annotation is saved.")


def _offer_change(annotations: tuple[Annotation, ...], situation: Situation) -> None:
    by_key = {each.key: each for each in annotations}
    titles = {  # numbered, since the widget tells its options apart by their titles
        key: f"{number}. {each.date}, {each.region or 'every region'}: {each.text}"
        for number, (key, each) in enumerate(by_key.items(), 1)
    }
    place = next((place for place, key in enumerate(by_key) if key == st.session_state.get(_CHANGED)), 0)
    old = by_key[st.selectbox("Annotation", list(by_key), place, titles.__getitem__, key=fresh_key("changed"))]

    def save(new: Annotation) -> None:
        work.change(lambda project: project.without(old).joined(Project(annotations=(new,))))
        st.session_state[_CHANGED] = new.key

    _form(f"change-{old.key}", old.given, situation, "Save the change", save)
    if st.button("Delete", icon=":material/delete:"):
        remove(old, f"The annotation of {wording.day(old.date)}")


def _offer_import(situation: Situation) -> None:
    limit = LARGEST_FILE // 10**6
    if file := st.file_uploader(
        "Annotations file",
        ["csv", "tsv", "txt"],
        key=fresh_key("import"),
        max_upload_size=limit,
        label_visibility="collapsed",
    ):
        with shown_errors():
            (found, others), before = read_annotations(file.getvalue(), file.name), len(work.own().annotations)
            work.add(annotations=found)
            added = len(work.own().annotations) - before
            news = f"Added {wording.amount(str(added), 'annotations')}."
            if added < len(found):
                news += f" You already had {len(found) - added}."
            if others:
                news += f" Columns left out: {some(others)}."
            known = about(found, situation.dataset.places, situation.dataset)
            if unknown := sorted({each.region for each in found if each not in known}):
                news += f" This source has no region {some(unknown)}, so those show only in a source that has."
            made(news)
