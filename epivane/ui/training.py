"""A page's side of the worker: asking for a forecast and its track record, and showing the wait."""

from dataclasses import dataclass
from functools import partial
from uuid import uuid4

import pandas as pd
import streamlit as st

from epivane import api
from epivane.core.forecast import Forecast
from epivane.evaluation.track_record import recent_rounds, score_rounds
from epivane.models.catalog import MODELS
from epivane.ui.controls import Request
from epivane.ui.frame import show_error
from epivane.ui.link import redraw
from epivane.ui.worker import Status, Task, Worker

POLL_EVERY = 0.3  # seconds
_WORTH_WAITING = 0.15  # seconds; a result this quick is drawn at once


@st.cache_resource(show_spinner=False, on_release=Worker.close)
def worker() -> Worker:
    return Worker()


def viewer() -> str:
    return str(st.session_state.setdefault("viewer", uuid4().hex))


@dataclass(frozen=True)
class Record:
    """The recent rounds that have been scored so far."""

    scores: list[pd.DataFrame]
    pending: int  # blocks of rounds
    error: str | None


class Training:
    """The work behind one request. It covers all regions and horizons, so changing those trains nothing."""

    def __init__(self, request: Request) -> None:
        selection = request.selection
        dataset, signal, step, origin = selection.dataset, selection.signal, selection.step, selection.origin
        self.key = f"{selection.key} {request.model}"
        self._horizon = request.horizon
        forecast = partial(
            api.forecast,
            dataset,
            signal=signal,
            horizon=step.longest_horizon,
            step=step,
            model=request.model,
            as_of=origin,
        )
        self._tasks = [Task(self.key, forecast)]
        for rounds in recent_rounds(dataset, signal, step, origin):
            job = partial(score_rounds, dataset, signal, step, MODELS[request.model], rounds, origin)
            self._tasks.append(Task((self.key, rounds[0]), job, background=True))

    def forecast(self) -> Forecast | None:
        """The forecast if it is ready. Otherwise this shows why not, and reruns the page when it is."""
        if st.session_state.get("cancelled") == self.key:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.info("Training was cancelled.", icon=":material/pause_circle:")
                st.button("Train again", on_click=st.session_state.pop, args=("cancelled", None))
            return None
        st.session_state.pop("cancelled", None)
        status = self._ask(_WORTH_WAITING)[0]
        if status.error:
            show_error(status.error)
            if not status.refused:
                st.button("Try again", on_click=worker().forget_failures)
        elif not status.finished:
            st.fragment(self._show_progress, run_every=POLL_EVERY)()
        else:
            result: Forecast = status.result
            return result.first(self._horizon)
        return None

    def record(self) -> Record:
        statuses = self._ask()[1:]
        return Record(
            scores=[status.result for status in statuses if status.result is not None],
            pending=sum(not status.finished for status in statuses),
            error=next((status.error for status in statuses if status.error), None),
        )

    def _ask(self, wait: float = 0) -> list[Status]:
        return worker().ask(viewer(), self._tasks, wait)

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
