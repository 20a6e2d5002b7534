"""Progress on a terminal."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress as ProgressBar

from epivane.core.progress import Progress


@contextmanager
def progress_bar(label: str) -> Iterator[Progress]:
    """A bar that appears with the first report, on a terminal only."""
    console = Console(stderr=True)
    bar = ProgressBar(console=console, transient=True, redirect_stdout=False)
    task = bar.add_task(label, total=1)

    def advance(share: float) -> None:
        if console.is_terminal:
            bar.start()
            bar.update(task, completed=share)

    try:
        yield advance
    finally:
        if console.is_terminal:
            bar.stop()
