"""A page's side of the worker: asking for jobs, such as a forecast and its track record, and showing the wait."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

import pandas as pd
import streamlit as st

from epivane.analysis.scenarios.what_if import WhatIf
from epivane.core.forecast import Forecast
from epivane.core.paths import is_for_one_person
from epivane.evaluation.jobs import Batch, Job
from epivane.evaluation.spreading import cores
from epivane.ui import heap
from epivane.ui.controls import Request
from epivane.ui.frame import show_error
from epivane.ui.link import redraw
from epivane.ui.turns import Task
from epivane.ui.worker import Status, Worker, parts_of

POLL_EVERY = 0.3  # seconds
_WORTH_WAITING = 0.15  # seconds; a result this quick is drawn at once
_MOST_PROCESSES = 4  # a shared server has one, since two would not fit in 1 GB
_PRIVATE, _PRIVATE_BYTES = "private-results", 4_000_000  # of those that the page is not asking for


@st.cache_resource(show_spinner=False, on_release=Worker.close)
def worker() -> Worker:
    started = Worker(processes())
    heap.settle()
    return started


def processes() -> int:
    return min(cores(), _MOST_PROCESSES) if is_for_one_person() else 1


def viewer() -> str:
    return str(st.session_state.setdefault("viewer", uuid4().hex))


@st.cache_resource(scope="session", show_spinner=False, on_release=lambda visit: visit.leave())
def _visit() -> _Visit:
    return _Visit(worker(), viewer())


@dataclass
class _Visit:
    """Released when the viewer's tab is closed."""

    worker: Worker
    viewer: str
    page: str = ""

    def leave(self) -> None:
        self.worker.ask(self.viewer, [])


def arrive(page: str) -> None:
    """Work for the page before is abandoned. The first call also starts the worker, ahead of its first task."""
    if (visit := _visit()).page != page:
        visit.leave()
        visit.page = page
    heap.tidy()


def ask(jobs: Sequence[Job | Batch], wait: float = 0, urgent: int = 0) -> list[Status]:
    """Replace what this viewer wants. All but the first `urgent` yield to other viewers' forecasts.

    A private job's result moves to the viewer's session as soon as it is there.
    """
    held: dict[Hashable, Status] = st.session_state.setdefault(_PRIVATE, {})
    keys = [(viewer(), job.key) if job.is_private else job.key for job in jobs]
    tasks = [
        Task(key, job, place >= urgent, job.is_private) for place, (key, job) in enumerate(zip(keys, jobs, strict=True))
    ]
    missing = [task for task in tasks if task.key not in held]
    is_first_held = bool(tasks) and keys[0] in held
    statuses = dict(
        zip((task.key for task in missing), worker().ask(viewer(), missing, 0 if is_first_held else wait), strict=True)
    )
    if done := {task.key: statuses[task.key] for task in missing if task.private and statuses[task.key].finished}:
        held |= done
        worker().ask(viewer(), [task for task in missing if task.key not in done])
        spare = [key for key in held if key not in set(keys)]
        while sum(held[key].size for key in spare) > _PRIVATE_BYTES:
            del held[spare.pop(0)]
    return [held.get(key) or statuses[key] for key in keys]


def forget_failures() -> None:
    worker().forget_failures()
    st.session_state[_PRIVATE] = {
        key: status for key, status in st.session_state.get(_PRIVATE, {}).items() if not status.error
    }


@dataclass(frozen=True)
class RecentScores:
    """The recent rounds that have been scored so far."""

    statuses: Sequence[Status]

    @property
    def scores(self) -> list[pd.DataFrame]:
        return [part.table for part in parts_of(self.statuses)]

    @property
    def arrived(self) -> tuple[int, ...]:
        """How many parts of each block."""
        return tuple(len(status.packed) for status in self.statuses)

    @property
    def is_pending(self) -> bool:
        return not all(status.finished for status in self.statuses)

    @property
    def error(self) -> str | None:
        return next((status.error for status in self.statuses if status.error), None)


class Training:
    """The work behind one request. It covers all regions and horizons, so changing those trains nothing."""

    def __init__(self, request: Request) -> None:
        self.key = f"{request.selection.key} {request.model}"
        self.study = WhatIf(request.selection.situation(None, request.horizon), model=request.model)
        self._jobs = self.study.jobs()

    def forecast(self) -> Forecast | None:
        """The forecast if it is ready. Otherwise this shows why not, and reruns the page when it is."""
        if st.session_state.get("cancelled") == self.key:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.info("Training was cancelled.", icon=":material/pause_circle:")
                st.button("Train again", on_click=st.session_state.pop, args=("cancelled", None))
            return None
        st.session_state.pop("cancelled", None)
        status = self._ask(_WORTH_WAITING * worker().is_warm)[0]
        if status.error:
            show_error(status.error)
            if not status.refused:
                st.button("Try again", on_click=forget_failures)
        elif not status.finished:
            st.fragment(self._show_progress, run_every=POLL_EVERY)()
        else:
            result: Forecast = status.parts[0].forecast
            return result.first(self.study.rounds.horizon)
        return None

    def record(self) -> RecentScores:
        return RecentScores(self._ask()[1:])

    def parts(self) -> Callable[[], list[object]] | None:
        """Unpacks those of `study`, once all are there."""
        statuses = self._ask()
        is_whole = all(status.finished and not status.error for status in statuses)
        return partial(parts_of, statuses) if is_whole else None

    def _ask(self, wait: float = 0) -> list[Status]:
        return ask(self._jobs, wait, urgent=1)

    def _show_progress(self) -> None:
        status = self._ask()[0]
        with st.container(horizontal=True, vertical_alignment="center"):
            text = "Getting ready to train…" if status.share is None else "Training on all regions…"
            st.progress(status.share or 0.0, text)
            if st.button("Cancel"):
                worker().cancel(viewer())
                st.session_state["cancelled"] = self.key
                redraw()
        if status.finished:
            redraw()
