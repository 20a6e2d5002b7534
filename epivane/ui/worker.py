"""One warm process trains for all viewers, so that a page never waits on torch or loses work to a click.

Viewers say what they want and ask again for news. Results are kept by key, so nothing is computed twice.
"""

import atexit
import pickle
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from loky.backend import get_context

from epivane.ui.worker_process import CANCEL, serve

KEPT_BYTES = 96_000_000  # of results that no viewer is asking for
_LEAST_BYTES = 20_000  # that a result counts as, for its key and its small objects
_VIEWER_GONE_AFTER = 60  # seconds without asking


@dataclass(frozen=True)
class Task:
    key: Hashable
    job: Callable[..., Any]  # called in the worker with `progress=`; it returns a result, or yields parts
    background: bool = False  # yields to other work, and is dropped when nobody wants it
    private: bool = False  # its result is not kept once it is no longer asked for


@dataclass(frozen=True)
class Status:
    finished: bool = False
    share: float | None = None  # None until the work has begun
    losses: Sequence[float] = ()  # at each step of the latest training
    parts: tuple[Any, ...] = ()  # so far
    result: Any = None
    size: int = _LEAST_BYTES
    error: str | None = None
    private: bool = False
    refused: bool = False  # the error lies in the request, so trying again would not help


class Worker:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._wanted: dict[Hashable, tuple[float, Sequence[Task]]] = {}  # viewer -> when last asked, and what
        self._finished: OrderedDict[Hashable, Status] = OrderedDict()
        self._running: Task | None = None
        self._news = Status()  # of the running task
        self._cancelled = False
        self._closed = False
        self._start_process()
        self._thread = threading.Thread(target=self._dispatch, name="epivane-worker", daemon=True)
        self._thread.start()
        atexit.register(self.close)  # or the process that Python ends on the way out would be replaced

    @property
    def process_id(self) -> int:
        return int(self._process.pid)

    def ask(self, viewer: Hashable, tasks: Sequence[Task], wait: float = 0) -> list[Status]:
        """Replace what this viewer wants, wait up to `wait` seconds for the first task, and report on each."""
        with self._changed:
            self._wanted[viewer] = (time.monotonic(), tasks)
            self._forget_unwanted()
            self._changed.notify_all()
            self._changed.wait_for(lambda: not tasks or tasks[0].key in self._finished, wait)
            return [self._status(task.key) for task in tasks]

    def cancel(self, viewer: Hashable) -> None:
        """Stop this viewer's work, unless someone else wants it too."""
        with self._changed:
            _, tasks = self._wanted.pop(viewer, (0, ()))
            if self._running and self._running.key in {task.key for task in tasks}:
                self._cancelled = True

    def forget_failures(self) -> None:
        with self._changed:
            self._finished = OrderedDict(item for item in self._finished.items() if not item[1].error)

    def close(self) -> None:
        atexit.unregister(self.close)
        with self._changed:
            self._closed = True
            self._process.terminate()
            self._changed.notify_all()
        self._thread.join()
        self._stop_process()

    def _status(self, key: Hashable) -> Status:
        if key in self._finished:
            self._finished.move_to_end(key)
            return self._finished[key]
        return self._news if self._running and self._running.key == key else Status()

    def _queue(self) -> list[Task]:
        """Every viewer's first task before anyone's second."""
        cutoff = time.monotonic() - _VIEWER_GONE_AFTER
        self._wanted = {viewer: entry for viewer, entry in self._wanted.items() if entry[0] > cutoff}
        waiting = [
            (task.background, position, task)
            for _, tasks in self._wanted.values()
            for position, task in enumerate(tasks)
            if task.key not in self._finished
        ]
        return [task for _, _, task in sorted(waiting, key=lambda entry: entry[:2])]

    def _dispatch(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._queue(), _VIEWER_GONE_AFTER)
                queue = self._queue()
                self._forget_unwanted()
                if self._closed:
                    return
                if not queue:
                    continue
                task = self._running = queue[0]
                self._cancelled = False
            status = self._run(task)
            with self._changed:
                self._running, self._news = None, Status()
                if status:
                    self._finished[task.key] = replace(status, private=task.private)
                self._forget_unwanted()
                self._changed.notify_all()

    def _forget_unwanted(self) -> None:
        """Private results, and the oldest others. Never one that is still wanted: it would be computed again."""
        wanted = {task.key for _, tasks in self._wanted.values() for task in tasks}
        for key in [key for key, status in self._finished.items() if status.private and key not in wanted]:
            del self._finished[key]
        spare = {key: status.size for key, status in self._finished.items() if key not in wanted}
        excess = sum(spare.values()) - KEPT_BYTES
        for key, size in spare.items():
            if excess > 0:
                del self._finished[key]
                excess -= size

    def _run(self, task: Task) -> Status | None:
        """The task's outcome, or None if it was cancelled. A process that dies is replaced."""
        for _ in range(2):
            try:
                return self._converse(task)
            except (EOFError, OSError):
                with self._changed:
                    if self._closed:
                        return None
                    self._stop_process()
                    self._start_process()
        return Status(finished=True, error="The training process stopped twice. The server may be short of memory.")

    def _converse(self, task: Task) -> Status | None:
        self._connection.send(task.job)
        parts: tuple[Any, ...] = ()
        size = _LEAST_BYTES
        while True:
            message = self._connection.recv_bytes()  # what `recv` does, but with the size to hand
            kind, content = pickle.loads(message)
            if kind == "done":
                return Status(finished=True, parts=parts, result=content, size=size + len(message))
            if kind in ("failed", "refused"):
                return Status(finished=True, parts=parts, error=content, refused=kind == "refused", size=size)
            if kind == "cancelled":
                return None
            with self._changed:
                if kind == "part":
                    parts, size = (*parts, content), size + len(message)
                    self._news = replace(self._news, parts=parts)
                else:
                    self._news = Status(share=content[0], losses=content[1], parts=parts)
                unwanted = all(other.key != task.key for other in self._queue())
                stop = unwanted and (self._cancelled or task.background)
            if stop:
                self._connection.send(CANCEL)

    def _start_process(self) -> None:
        # Unlike multiprocessing's spawn, loky does not run the app's script again in the child.
        context = get_context("loky")
        self._connection, theirs = context.Pipe()
        self._process = context.Process(target=serve, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def _stop_process(self) -> None:
        self._connection.close()
        self._process.terminate()
        self._process.join()
