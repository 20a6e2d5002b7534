"""Adding a table of the viewer's own: its preview, its questions, and how each column was understood."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, get_args

import streamlit as st
from streamlit.runtime.memory_uploaded_file_manager import MemoryUploadedFileManager
from streamlit.runtime.scriptrunner import get_script_run_ctx
from streamlit.runtime.uploaded_file_manager import UploadedFile

from epivane.analysis.wording import extent
from epivane.core.errors import EpivaneError, InputError, SourceError
from epivane.project.uploads import Upload
from epivane.sources.public import with_populations
from epivane.sources.reading.choices import KINDS, Question, Reading
from epivane.sources.reading.columns import Table
from epivane.sources.reading.dating import VALUE
from epivane.sources.reading.files import SUFFIXES, from_file
from epivane.sources.reading.reader import Understood, read_table
from epivane.sources.reading.wide import made_long
from epivane.ui import link, work
from epivane.ui.changes import fresh_key, made, remove, show_news
from epivane.ui.frame import literal, script_of, show_error, shown_errors

_DRAFT, _AUTOMATIC = "upload-draft", "Work it out"
_ROLES = {
    "date": "Date",
    "region": "Region",
    "new": "New counts",
    "cumulative": "Running totals",
    "level": "A level, such as beds in use",
    "signals": "Names what is counted",
    "strata": "Groups to add up",
    "version": "Date of the version",
    "population": "Population",
    "incomplete": "Marks incomplete rows",
    "ignore": "Left out",
}
_OPTIONS = {
    "layout": "Columns of numbers are",
    "dates": "Dates",
    "weeks": "Weeks",
    "decimal": "Decimal mark",
    "duplicates": "Rows that conflict",
    "blanks": "Blank dates and regions",
    "strays": "Dates far from the rest",
    "totals": "A region called Total",
    "places": "Match to known places",
}
_MOST_COLUMNS, _MOST_VALUES = 80, 200  # that get a control


@dataclass
class _Draft:
    """A file that is being read. It lives in the session, and goes when the file does."""

    file: str
    reading: Reading = field(default_factory=Reading)
    table: Table | None = None
    outcome: Understood | EpivaneError | None = None
    edition: int = 0

    def change(self, reading: Reading) -> None:
        self.table = self.table if reading.sheet == self.reading.sheet else None
        self.reading, self.outcome, self.edition = reading, None, self.edition + 1

    def answer(self, answer: Mapping[str, Any]) -> None:
        self.change(self.reading.answered(answer))


def offer_upload() -> None:
    where = (
        "The file stays on this computer, and its counts are kept in your workspace."
        if work.is_kept()
        else "It goes to this server's memory, for this tab alone. For sensitive data, run epivane yourself."
    )
    caption = "CSV, Excel or Parquet: counts by date and region in any usual shape, or a row for each case."
    with st.card("Your own table", key="uploads", height="content"):
        st.caption(f"{caption} {where}")
        show_news(Upload)
        file = st.file_uploader(
            "Your table",
            SUFFIXES,
            key=fresh_key("upload"),
            max_upload_size=work.limits().file_bytes // 10**6,
            label_visibility="collapsed",
        )
        if file:
            _review(file)
        else:
            st.session_state.pop(_DRAFT, None)
        for upload in work.own().uploads:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(f"**{literal(upload.name)}**: {literal(extent(upload.dataset))}")
                if st.button("Forecast it", key=f"forecast-{upload.key}", icon=":material/trending_up:"):
                    link.restore_views({"forecast": {"source": [upload.key]}})
                    st.switch_page(script_of("forecast"))
                view = {"view": "quality", "source": upload.key}
                st.button(
                    "Quality report",
                    key=f"quality-{upload.key}",
                    type="tertiary",
                    icon=":material/fact_check:",
                    on_click=link.replace_view,
                    args=(view,),
                )
                if st.button("Delete", key=f"delete-{upload.key}", type="tertiary", icon=":material/delete:"):
                    link.forget_source(upload.key)
                    remove(upload, f"The table {upload.name}")


def _review(file: UploadedFile) -> None:
    draft: _Draft = st.session_state.setdefault(_DRAFT, _Draft(file.file_id))
    if draft.file != file.file_id:
        draft = st.session_state[_DRAFT] = _Draft(file.file_id)
    with st.container(), st.spinner("Reading…"):
        try:
            draft.table = draft.table or from_file(file.getvalue(), file.name, draft.reading.sheet, work.limits())
            draft.outcome = draft.outcome or read_table(draft.table, draft.reading, work.limits())
        except InputError as error:
            draft.outcome = error.with_traceback(None)
    with st.container(key="reading"):
        _show_outcome(draft, file)
    if draft.table:
        st.dataframe(draft.table.head(6).iloc[:, :_MOST_COLUMNS], hide_index=True, alt="The file's first rows")
        with st.expander("How each column was understood", expanded=isinstance(draft.outcome, Understood)):
            _offer_roles(draft, draft.table)
        with st.expander("More ways to read it"):
            _offer_options(draft, draft.table)
    if draft.reading != Reading():
        st.button(
            "Forget my answers",
            type="tertiary",
            icon=":material/restart_alt:",
            on_click=draft.change,
            args=(Reading(),),
        )


def _show_outcome(draft: _Draft, file: UploadedFile) -> None:
    if isinstance(question := draft.outcome, Question):
        st.warning(f"**{literal(question.text)}** Which is meant?", icon=":material/help:")
        _offer_answers(draft, question.answers)
    elif isinstance(draft.outcome, Understood):
        dataset = draft.outcome.dataset
        st.markdown(f"**{literal(extent(dataset))}**\n" + "".join(f"\n- {literal(note)}" for note in dataset.notes))
        _offer_answers(draft, {f"No, {title}": answer for title, answer in draft.outcome.alternatives.items()})
        if dataset.panel.signal == VALUE:
            st.markdown("The table does not say what it counts. R and changes in transmission need to know:")
            _offer_answers(draft, {f"It counts {noun}": {"rename": noun} for noun in ("cases", "admissions", "deaths")})
        if st.button("Use this table", type="primary"):
            with shown_errors():
                with suppress(SourceError):  # they serve only for rates, which are then not on offer
                    dataset = with_populations(dataset)
                work.add(uploads=[upload := Upload.of(dataset, file.name)])
                name = next(each.name for each in work.own().uploads if each.key == upload.key)
                _forget(file)
                made(f"It is now among every page's sources, as {name}.")
    else:
        show_error(str(draft.outcome))


def _offer_answers(draft: _Draft, answers: Mapping[str, Mapping[str, Any]]) -> None:
    with st.container(horizontal=True):
        for title, answer in answers.items():
            st.button(literal(title), key=f"answer-{draft.edition}-{title}", on_click=draft.answer, args=(answer,))


def _forget(file: UploadedFile) -> None:
    """Only the counts stay. Streamlit would hold the file until the session ends."""
    del st.session_state[_DRAFT]
    if (run := get_script_run_ctx()) and isinstance(run.uploaded_file_mgr, MemoryUploadedFileManager):
        run.uploaded_file_mgr.remove_file(run.session_id, file.file_id)


def _offer_roles(draft: _Draft, table: Table) -> None:
    with shown_errors():
        if isinstance(draft.outcome, Understood):
            roles = draft.outcome.roles
        else:
            roles = {each.name: _AUTOMATIC for each in made_long(table, work.limits()).columns} | draft.reading.columns
        own = {each.name for each in table.columns}
        with st.grid(4, min_column_width=200):
            for place, (name, role) in enumerate(list(roles.items())[:_MOST_COLUMNS]):
                options = [
                    *[_AUTOMATIC] * (role == _AUTOMATIC),
                    *(_ROLES if name in own or role not in KINDS else (*KINDS, "ignore")),
                ]
                key = f"role-{draft.edition}-{place}"
                st.selectbox(
                    literal(name),
                    options,
                    options.index(role),
                    lambda each: _ROLES.get(each, each),
                    key=key,
                    on_change=lambda name=name, key=key: draft.answer({"columns": {name: st.session_state[key]}}),
                )


def _offer_options(draft: _Draft, table: Table) -> None:
    def bound(name: str) -> dict[str, Any]:
        key = f"option-{draft.edition}-{name}"
        return {"key": key, "on_change": lambda: draft.answer({name: st.session_state[key] or None})}

    with st.grid(4, min_column_width=200):
        for name, label in _OPTIONS.items():
            options, value = get_args(get_args(Reading.model_fields[name].annotation)[0]), getattr(draft.reading, name)
            st.selectbox(
                label,
                options,
                value and options.index(value),
                placeholder=_AUTOMATIC,
                help=f"The option `{name}`.",
                **bound(name),
            )
        advice = "It becomes the default, and is read even if there is no room for all."
        st.text_input("Main signal", draft.reading.signal or "", help=advice, **bound("signal"))
        advice = "R and changes in transmission need a name with cases, admissions or deaths in it."
        st.text_input("Call it", draft.reading.rename or "", 60, help=advice, **bound("rename"))
        labels = {
            each.name: each for each in table.columns if not each.is_typed and 1 < len(each.values) <= _MOST_VALUES
        }
        if by := st.selectbox("Keep only some rows, by", list(labels), None, key=f"only-{draft.file}"):
            key, values = f"only-{draft.edition}-{by}", ["", *sorted(labels[by].texts)]

            def keep() -> None:
                only = draft.reading.only | {by: st.session_state[key]}
                draft.change(draft.reading.changed(only={name: value for name, value in only.items() if value}))

            place = values.index(draft.reading.only.get(by, ""))
            st.selectbox("The value to keep", values, place, lambda each: each or "Any", key=key, on_change=keep)
