"""Whose work runs next. A forecast goes first; otherwise, the viewer who has lately had least."""

import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any

URGENT_FOR = 4.0  # seconds of work, after which a forecast takes turns with the studies
VIEWER_GONE_AFTER = 70  # seconds without asking; a browser lets a hidden tab ask once a minute
_HALF_LIFE = 20  # seconds, of the memory of a viewer's use


@dataclass(frozen=True)
class Task:
    key: Hashable
    job: Callable[..., Any]  # called in the worker with `progress=`; it returns a result, or yields parts
    background: bool = False  # yields to forecasts, and is dropped as soon as nobody wants it
    private: bool = False  # its result is not kept once it is no longer asked for


@dataclass
class _Viewer:
    tasks: Sequence[Task] = ()
    asked_at: float = 0.0
    used: float = 0.0  # seconds, as of `used_at`
    used_at: float = 0.0

    def use(self, now: float) -> float:
        return self.used * 0.5 ** ((now - self.used_at) / _HALF_LIFE)


class Turns:
    """Not safe for threads by itself."""

    def __init__(self) -> None:
        self._viewers: dict[Hashable, _Viewer] = {}
        self.spent: dict[Hashable, float] = {}  # seconds, on each task that is under way

    def want(self, viewer: Hashable, tasks: Sequence[Task]) -> Sequence[Task]:
        """Gives what the viewer wanted before."""
        entry = self._viewers.setdefault(viewer, _Viewer())
        before, entry.tasks, entry.asked_at = entry.tasks, tasks, time.monotonic()
        return before

    def wanted(self) -> set[Hashable]:
        cutoff = time.monotonic() - VIEWER_GONE_AFTER
        self._viewers = {viewer: entry for viewer, entry in self._viewers.items() if entry.asked_at > cutoff}
        return {task.key for entry in self._viewers.values() for task in entry.tasks}

    def is_urgent(self, task: Task) -> bool:
        return not task.background and self.spent.get(task.key, 0) < URGENT_FOR

    def charge(self, key: Hashable, seconds: float) -> None:
        now = time.monotonic()
        self.spent[key] = self.spent.get(key, 0) + seconds
        for entry in self._viewers.values():
            if any(task.key == key for task in entry.tasks):
                entry.used, entry.used_at = entry.use(now) + seconds, now

    def first(self, can_run: Callable[[Task], bool]) -> Task | None:
        """Of each viewer's next task. A viewer's work is done in the order asked for."""
        now = time.monotonic()
        heads = [
            (not self.is_urgent(task), entry.use(now), task)
            for entry in self._viewers.values()
            if (task := next(filter(can_run, entry.tasks), None))
        ]
        return min(heads, key=lambda head: head[:2])[2] if heads else None
