"""How long work reports on itself."""

from collections.abc import Callable, Sequence
from contextvars import ContextVar

# Called with the share done, from 0 to 1. It may raise to stop the work.
Progress = Callable[[float], None]

# Told, at each step of any training however deeply wrapped, of every member's loss at each step so far.
loss_watcher: ContextVar[Callable[[Sequence[Sequence[float]]], None] | None] = ContextVar("loss_watcher", default=None)


def ignore_progress(share: float) -> None:
    pass


def portion(progress: Progress, part: int, parts: int) -> Progress:
    """Reports on one of several equal parts of the work, counted from 0."""
    return lambda share: progress((part + share) / parts)
