"""A page's side of a study: asking the worker for its jobs, showing the wait, and holding what has come."""

import threading
import time
import weakref
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from epivane.charts.skill import LOSS_CURVE
from epivane.core.paths import is_for_one_person
from epivane.evaluation.jobs import Batch, Job, batches
from epivane.evaluation.study import Study
from epivane.ui.budget import budget
from epivane.ui.frame import cost_of_answer, literal, show_error
from epivane.ui.link import redraw
from epivane.ui.training import POLL_EVERY, ask, forget_failures, processes, viewer, worker
from epivane.ui.worker import Status, parts_of

_DRAWING_SHARE = 0.1  # of a core, at most, for updating an answer, since training needs it
_POLL_BOUNDS = (2 * POLL_EVERY, 1.5)  # seconds; a heavy page is slow for the browser to update too
_WORTH_WAITING = 0.1
_FIRST_ALONE = 2  # jobs: as a rule, the baseline and a model


# A result's tables take 50 MB or more, so only one is worked out at a time, and only the last viewer's is kept.
WORKING_OUT = threading.RLock()
_KEEPING: weakref.WeakSet[_Followed] = weakref.WeakSet()


@dataclass(eq=False)
class _Followed:
    """The viewer's one study. Its parts outlive a change that leaves its jobs as they were."""

    identity: Hashable = None
    study: Any = None
    batches: Sequence[Batch] = ()
    statuses: Sequence[Status] = ()
    cancelled: bool = False
    result: Any = None
    drawn_at: float = field(default_factory=time.monotonic)
    cost: float = 0.0  # seconds, of drawing its answer so far

    def forget(self) -> None:
        self.statuses, self.cancelled, self.result, self.cost = (), False, None, 0.0

    @property
    def part_count(self) -> int:
        return sum(len(status.packed) for status in self.statuses)

    @property
    def finished(self) -> bool:
        return bool(self.statuses) and all(status.finished for status in self.statuses)


@st.cache_resource(scope="session", show_spinner=False, on_release=_Followed.forget)
def _followed() -> _Followed:
    """Streamlit keeps a closed tab's session for two minutes, but releases this at once."""
    return _Followed()


def follow[Result](study: Study[Result]) -> tuple[Result | None, bool]:
    """The result so far, and whether it is whole. None before any part, or if the study is too large to run here."""
    held = _followed()
    if held.identity != (identity := (repr(study), study.rounds.key)):
        work = _batched(study.jobs())
        if [batch.key for batch in work] != [batch.key for batch in held.batches]:
            held.forget()
        held.identity, held.study, held.batches, held.result = identity, study, work, None
    if _refused(study, [job for batch in held.batches for job in batch.jobs]):
        worker().cancel(viewer())
        return None, False

    if held.finished or held.cancelled:
        worker().ask(viewer(), [])
    else:
        before, held.statuses = held.part_count, ask(held.batches, _WORTH_WAITING)
        held.result = held.result if held.part_count == before else None
    held.drawn_at = time.monotonic()
    with st.container(key="training"):
        _show_state(held)
    result = _kept_result(held) if held.part_count else None
    return result, held.finished and not any(status.error for status in held.statuses)


def followed_again() -> Callable[[], Any]:
    """Makes the result that `follow` gave. A download button holds this, so as not to hold that."""
    held = _followed()
    return partial(_result_of, held.study, held.statuses)


def _result_of[Result](study: Study[Result], statuses: Sequence[Status]) -> Result:
    return study.result(parts_of(statuses))


def _kept_result(held: _Followed) -> Any:
    with WORKING_OUT:
        for other in set(_KEEPING) - {held}:
            other.result = None
        _KEEPING.clear()
        _KEEPING.add(held)
        if held.result is None:
            held.result = _result_of(held.study, held.statuses)
        return held.result


def as_python(study: Study[Any]) -> str:
    return f"import epivane\n\nresult = epivane.{study!r}.run()\nprint(result.answer)"


def _batched(jobs: Sequence[Job]) -> list[Batch]:
    """The first few go alone, so that a first answer comes early. A shared server has no memory for batches."""
    alone = _FIRST_ALONE if is_for_one_person() else len(jobs)
    return [*(Batch((job,)) for job in jobs[:alone]), *batches(jobs[alone:], processes())]


def _refused(study: Study[Any], jobs: Sequence[Job]) -> bool:
    if not (excess := budget().excess(jobs)):
        return False
    st.warning(
        f"{excess} Choose fewer rounds, or fewer or smaller models, or fit less often. On your own computer, Python "
        "has no limit, and uses all the cores:",
        icon=":material/speed:",
    )
    st.code(as_python(study), wrap_lines=True)
    return True


def _show_state(held: _Followed) -> None:
    def resume() -> None:
        forget_failures()
        held.forget()

    def cancel() -> None:
        worker().cancel(viewer())
        held.cancelled = not held.finished

    if failed := next((status for status in held.statuses if status.error), None):
        show_error(str(failed.error))
        if not failed.refused:
            st.button("Try again", on_click=resume)
    if held.cancelled:
        with st.container(horizontal=True, vertical_alignment="center"):
            st.info("Training was cancelled. What had finished is below.", icon=":material/pause_circle:")
            st.button("Go on", on_click=resume)
    elif not held.finished:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            with st.container():
                st.fragment(_show_progress, run_every=float(np.clip(2 * held.cost, *_POLL_BOUNDS)))(held)
            st.button("Cancel", on_click=cancel)


def _show_progress(held: _Followed) -> None:
    if held.cancelled:
        return
    statuses = ask(held.batches)
    done = sum(status.finished for status in statuses)
    running = next((place for place, status in enumerate(statuses) if status.share is not None), None)
    status = Status() if running is None else statuses[running]
    doing = "Waiting to train" if running is None else f"Working on {held.batches[running].title}"
    losses = pd.DataFrame({"step": range(1, len(status.losses) + 1), "loss": pd.array(status.losses, "float64")})
    with st.grid(2, min_column_width=260, vertical_alignment="center"):
        st.progress(
            min((done + (status.share or 0)) / len(statuses), 1.0),
            literal(f"{doing}: {done} of {len(statuses)} jobs done…"),
        )
        st.vega_lite_chart(losses, LOSS_CURVE, alt="Error on the training data at each step")
    has_news = sum(len(status.packed) for status in statuses) > held.part_count
    held.cost = cost_of_answer() or held.cost
    is_due = time.monotonic() - held.drawn_at > held.cost / _DRAWING_SHARE
    if done == len(statuses) or (has_news and is_due):
        redraw()
