"""Other teams' hubverse forecasts, to be scored beside ours."""

import streamlit as st

from epivane.analysis import wording
from epivane.evaluation.rounds import Rounds
from epivane.evaluation.submissions import Submission, of_signal, span_of
from epivane.sources.reading.files import from_file
from epivane.ui import work
from epivane.ui.changes import fresh_key, made
from epivane.ui.frame import literal, shown_errors
from epivane.ui.link import choose, redraw
from epivane.ui.studies.setup import MOST_ROUNDS


def choose_submissions(rounds: Rounds) -> tuple[Submission, ...]:
    held = work.own().submissions
    with st.expander(
        f"Other teams' forecasts{f' ({len({each.model for each in held})})' if held else ''}", key="submissions"
    ):
        files = st.file_uploader(
            "Hubverse files, as CSV or Parquet. They stay with your work, and no link carries them.",
            ["csv", "parquet"],
            accept_multiple_files=True,
            key=fresh_key("hubverse"),
            max_upload_size=work.limits().file_bytes // 10**6,
        )
        if files and st.button("Add these files", type="primary"):
            with shown_errors():
                tables = ((from_file(file.getvalue(), file.name, None, work.limits()), file.name) for file in files)
                work.add(submissions=(new := [each for table in tables for each in Submission.all_in(*table)]))
                _use_dates_of(of_signal([*held, *new], rounds.signal))
                made()
        for model in dict.fromkeys(each.model for each in held):
            own = [each for each in held if each.model == model]
            first, last, _ = span_of(own)
            notes = " ".join(dict.fromkeys(note for each in own for note in each.notes))
            with st.container(horizontal=True, vertical_alignment="center"):
                st.markdown(
                    f"**{literal(model)}**: "
                    + literal(f"rounds from {wording.day(first)} to {wording.day(last)}. {notes}")
                )
                if st.button("Use its dates", key=f"dates-{own[0].key}", type="tertiary"):
                    _use_dates_of(own)
                    redraw()
                if st.button("Remove", key=f"remove-{own[0].key}", type="tertiary", icon=":material/close:"):
                    _remove(model)
    return held


def _remove(model: str) -> None:
    work.change(lambda own: own.changed(submissions=[each for each in own.submissions if each.model != model]))
    made()


def _use_dates_of(submissions: list[Submission]) -> None:
    if submissions:
        first, last, horizon = span_of(submissions)
        count = min((last - first).days // 7 + 1, MOST_ROUNDS)
        for name, value in {"from": first, "rounds": count, "horizon": horizon, "step": "week"}.items():
            choose(name, value)
