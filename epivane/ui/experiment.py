"""Running one of a paper's experiments on demand, and showing its figures."""

import re
from functools import partial

import altair as alt
import streamlit as st

from epivane.analysis.policy.annotations import annotation_table
from epivane.charts.marks import Chart, marked
from epivane.core.errors import SourceError
from epivane.papers.figures import figure_charts
from epivane.papers.findings import Findings
from epivane.papers.paper import Experiment, Paper, Run
from epivane.sources import store
from epivane.sources.catalog import SOURCES
from epivane.ui import data
from epivane.ui.frame import show_error
from epivane.ui.link import redraw
from epivane.ui.sharing import shown_annotations
from epivane.ui.training import POLL_EVERY, viewer, worker
from epivane.ui.turns import Task

_RUNNING, _FOUND, _FAILED = "experiment-running", "experiment-findings", "experiment-failure"


def findings_of(paper: Paper, experiment: Experiment) -> Findings | None:
    """This viewer's own run, once it has finished."""
    found: Findings | None = st.session_state.get(_FOUND, {}).get((paper.name, experiment.name))
    return found


def offer_run(paper: Paper, experiment: Experiment) -> None:
    """A button, or the run's progress. A viewer runs one experiment at a time."""
    key = (paper.name, experiment.name)
    if st.session_state.get(_RUNNING) == key:
        try:
            for source in filter(store.needs_download, map(SOURCES.__getitem__, paper.sources)):
                data.download(source)
        except SourceError as error:
            del st.session_state[_RUNNING]
            st.session_state[_FAILED] = (key, str(error))
        else:
            st.fragment(_show_progress, run_every=2 * POLL_EVERY)(key, experiment)
            return
    failed, message = st.session_state.get(_FAILED, (None, ""))
    if failed == key:
        show_error(message)
    st.button(
        "Run this experiment",
        icon=":material/play_arrow:",
        key=f"run-{paper.name}-{experiment.name}",
        help="Trains its networks afresh, with one seed, and draws its figures. It takes from seconds to minutes.",
        on_click=_start,
        args=(key,),
    )


def show_figures(experiment: Experiment, findings: Findings) -> None:
    if not findings.figures:
        return
    figures = {figure.title: figure for figure in findings.figures}
    title = st.selectbox("Figure", list(figures), key=f"figure-{experiment.title}")
    charts = figure_charts(figures[title], findings)
    with st.grid(min(len(charts), 2), min_column_width=340):
        for chart in charts:
            st.altair_chart(_annotated(chart.properties(height=400)), width="stretch", alt=f"{title}: {chart.title}")


def _annotated(chart: alt.Chart) -> Chart:
    """A panel's title names its region."""
    dates = chart.data["x"]
    if dates.dtype.kind != "M":
        return chart
    found = [
        each for each in shown_annotations() if re.search(rf"\b{re.escape(each.region)}\b", chart.title, re.IGNORECASE)
    ]
    return marked(chart, annotation_table(found), dates)


def _start(key: tuple[str, str]) -> None:
    worker().forget_failures()
    st.session_state.pop(_FAILED, None)
    st.session_state[_RUNNING] = key


def _show_progress(key: tuple[str, str], experiment: Experiment) -> None:
    tasks = [Task((key, number), partial(job, Run()), background=True) for number, job in enumerate(experiment.jobs)]
    statuses = worker().ask(viewer(), tasks)
    done = sum(status.finished for status in statuses)
    share = (done + sum(status.share or 0 for status in statuses)) / len(tasks)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.progress(min(share, 1.0), f"Running part {min(done + 1, len(tasks))} of {len(tasks)}…")
        cancelled = st.button("Cancel")
    if error := next((status.error for status in statuses if status.error), None):
        st.session_state[_FAILED] = (key, error)
    elif done == len(tasks):
        st.session_state.setdefault(_FOUND, {})[key] = Findings.joined(status.result for status in statuses)
    elif not cancelled:
        return
    worker().cancel(viewer())
    st.session_state.pop(_RUNNING, None)
    redraw()
