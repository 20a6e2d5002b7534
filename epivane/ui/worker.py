"""Warm processes train for all viewers, so that a page never waits on torch or loses work to a click.

Viewers say what they want and ask again for news. Results are kept by key, so nothing is computed twice.
"""

import atexit
import itertools
import threading
import time
from collections import OrderedDict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from epivane.core.progress import Progress
from epivane.evaluation.spreading import ONE_THREAD
from epivane.ui import heap
from epivane.ui.pipes import Child
from epivane.ui.turns import VIEWER_GONE_AFTER, Task, Turns
from epivane.ui.worker_process import CANCEL, PAUSE, serve, unpack

KEPT_BYTES = 12_000_000  # of results that no viewer is asking for
SLICE = 2.0  # seconds that a task may run before one that is no more urgent has a turn
MOST_UNDER_WAY = 3  # in one process, since each holds its memory; the last place is for a forecast
_LEAST_BYTES = 20_000  # that a result counts as, for its key and its small objects
_ENVIRONMENT = ONE_THREAD | {"NUMPY_MADVISE_HUGEPAGE": "0"}  # huge pages would keep up to 50 MB unused
_STOPPED_TWICE = "The training process stopped twice. The server may be short of memory."


@dataclass(frozen=True)
class Status:
    finished: bool = False
    share: float | None = None  # None until the work has begun
    losses: Sequence[float] = ()  # at each step of the latest training
    packed: tuple[bytes, ...] = ()  # the parts so far, which viewers hold for long, at a quarter of their size
    result: Any = None
    size: int = _LEAST_BYTES
    error: str | None = None
    private: bool = False
    refused: bool = False  # the error lies in the request, so trying again would not help

    @property
    def parts(self) -> tuple[Any, ...]:
        return tuple(map(unpack, self.packed))


def parts_of(statuses: Sequence[Status]) -> list[Any]:
    return [part for status in statuses for part in status.parts]


@dataclass(eq=False)
class _Begun:
    task: Task
    lane: int  # which process has it
    number: int
    news: Status
    has_run: bool = False
    is_cancelled: bool = False


class Worker:
    def __init__(self, processes: int = 1) -> None:
        """All but the first process start when there is more work than it can take."""
        self._changed = threading.Condition()
        self._turns = Turns()
        self._finished: OrderedDict[Hashable, Status] = OrderedDict()
        self._begun: dict[Hashable, _Begun] = {}  # running or paused
        self._died_once: set[Hashable] = set()
        self._numbers = itertools.count()
        self._closed = self._has_answered = False
        self._processes = {0: self._start_process()}
        self._is_busy = [False] * processes
        self._threads = [
            threading.Thread(target=self._dispatch, args=(lane,), daemon=True) for lane in range(processes)
        ]
        for thread in self._threads:
            thread.start()
        atexit.register(self.close)  # or the process that Python ends on the way out would be replaced

    @property
    def process_id(self) -> int:
        return int(self._processes[0].process.pid)

    @property
    def is_warm(self) -> bool:
        return self._has_answered

    def ask(self, viewer: Hashable, tasks: Sequence[Task], wait: float = 0) -> list[Status]:
        """Replace what this viewer wants, wait up to `wait` seconds for the first task, and report on each."""
        with self._changed:
            self._turns.want(viewer, tasks)
            self._forget_unwanted()
            self._changed.notify_all()
            self._changed.wait_for(lambda: not tasks or tasks[0].key in self._finished, wait)
            return [self._status(task.key) for task in tasks]

    def cancel(self, viewer: Hashable) -> None:
        """Stop this viewer's work, unless someone else wants it too."""
        with self._changed:
            for task in self._turns.want(viewer, ()):
                if task.key in self._begun:
                    self._begun[task.key].is_cancelled = True
            self._forget_unwanted()
            self._changed.notify_all()

    def forget_failures(self) -> None:
        with self._changed:
            self._finished = OrderedDict(item for item in self._finished.items() if not item[1].error)

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._changed:
            self._closed = True
            for each in self._processes.values():
                each.process.terminate()
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        for each in self._processes.values():
            each.stop()

    def _start_process(self) -> Child:
        return Child(serve.__module__, _ENVIRONMENT)

    def _status(self, key: Hashable) -> Status:
        if key in self._finished:
            self._finished.move_to_end(key)
            return self._finished[key]
        return self._begun[key].news if key in self._begun else Status()

    def _forget_unwanted(self) -> None:
        """Private results, and the oldest others. Never one that is still wanted: it would be computed again."""
        wanted = self._turns.wanted()
        for key in [key for key, status in self._finished.items() if status.private and key not in wanted]:
            del self._finished[key]
        spare = {key: status.size for key, status in self._finished.items() if key not in wanted}
        excess = sum(spare.values()) - KEPT_BYTES
        for key, size in spare.items():
            if excess > 0:
                del self._finished[key]
                excess -= size

    def _is_abandoned(self, begun: _Begun) -> bool:
        return begun.task.key not in self._turns.wanted()

    def _can_run(self, lane: int, task: Task) -> bool:
        if task.key in self._finished:
            return False
        if task.key in self._begun:
            return self._begun[task.key].lane == lane
        room = MOST_UNDER_WAY - sum(begun.lane == lane for begun in self._begun.values())
        # The first process keeps the fits that later questions reuse, so it has the first refusal.
        return room > task.background and all(self._is_busy[:lane])

    def _next(self, lane: int) -> Task | None:
        """An abandoned task comes first, to be ended."""
        abandoned = (begun.task for begun in self._begun.values() if begun.lane == lane and self._is_abandoned(begun))
        return next(abandoned, None) or self._turns.first(partial(self._can_run, lane))

    def _dispatch(self, lane: int) -> None:
        while True:
            with self._changed:
                # Other processes wait for a first result, so that their loading does not delay it.
                while not self._closed and not ((task := self._next(lane)) and (not lane or self._has_answered)):
                    self._changed.wait(VIEWER_GONE_AFTER)
                    self._forget_unwanted()
                if self._closed or not task:
                    return
                if lane not in self._processes:  # it takes no viewer's task until it has loaded torch
                    self._processes[lane], task = self._start_process(), Task(lane, _nothing, private=True)
                begun = self._begun.setdefault(task.key, _Begun(task, lane, next(self._numbers), Status()))
                self._is_busy[lane] = True
                self._changed.notify_all()
            try:
                self._take_turn(begun)
            except EOFError, OSError:
                self._replace_process(begun)
            heap.tidy()
            with self._changed:
                self._is_busy[lane] = False
                self._forget_unwanted()
                self._changed.notify_all()

    def _take_turn(self, begun: _Begun) -> None:
        """Run the task until it ends or is paused."""
        process, key = self._processes[begun.lane], begun.task.key
        process.send((begun.number, None if begun.has_run else begun.task.job))
        begun.has_run, order = True, None
        started = charged = time.monotonic()
        while True:
            (kind, content), size = process.receive()
            with self._changed:
                now, news = time.monotonic(), begun.news
                if news.share is not None:  # the wait for its first word may be that for torch to load
                    self._turns.charge(key, now - charged)
                charged = now
                if kind == "progress":
                    begun.news = replace(news, share=content[0], losses=content[1])
                elif kind == "part":
                    begun.news = replace(news, packed=(*news.packed, content), size=news.size + size)
                elif kind == "paused":
                    return
                else:
                    whole = Status(True, packed=news.packed, size=news.size + size)
                    ends = {"done": replace(whole, result=content), "cancelled": None}
                    self._end(begun, ends.get(kind, replace(whole, error=content, refused=kind == "refused")))
                    return
                is_new = not order and (order := self._order(begun, now - started))
            if is_new:
                process.send(order)

    def _order(self, begun: _Begun, seconds: float) -> str | None:
        is_urgent = self._turns.is_urgent(begun.task)
        if self._is_abandoned(begun):  # a forecast that has begun is soon done, and is kept for a change of mind
            return CANCEL if begun.is_cancelled or not is_urgent else None
        rival = self._next(begun.lane)
        if rival is None or rival.key == begun.task.key:
            return None
        return PAUSE if not is_urgent and (seconds > SLICE or self._turns.is_urgent(rival)) else None

    def _end(self, begun: _Begun, status: Status | None) -> None:
        key = begun.task.key
        del self._begun[key]
        self._turns.spent.pop(key, None)
        if status:
            self._finished[key], self._has_answered = replace(status, private=begun.task.private), True
            self._died_once.discard(key)

    def _replace_process(self, running: _Begun) -> None:
        """Its tasks start again. The one that was running is given up the second time."""
        with self._changed:
            if self._closed:
                return
            self._processes[running.lane].stop()
            self._processes[running.lane] = self._start_process()
            for begun in [begun for begun in self._begun.values() if begun.lane == running.lane]:
                is_hopeless = begun is running and begun.task.key in self._died_once
                self._end(begun, Status(finished=True, error=_STOPPED_TWICE) if is_hopeless else None)
            if running.task.key not in self._finished:
                self._died_once.add(running.task.key)


def _nothing(progress: Progress) -> None:
    pass
