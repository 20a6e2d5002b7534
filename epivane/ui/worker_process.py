"""A training process's side of the worker. It keeps torch loaded, and never imports Streamlit.

Each job has a thread, so that it can be set aside wherever it reports progress. Only one runs at a time.
"""

import pickle
import signal
import threading
import time
import traceback
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

from epivane.core.errors import EpivaneError
from epivane.core.progress import loss_watcher
from epivane.models.compiler import put_off_compiler
from epivane.models.loading import load_torch
from epivane.ui import heap
from epivane.ui.pipes import Parent

PAUSE, CANCEL = "pause", "cancel"
_REPORT_EVERY = 0.05  # seconds


def unpack(part: bytes) -> Any:
    """Only ever what the worker itself has sent."""
    return pickle.loads(zlib.decompress(part))


class _Cancelled(Exception):
    pass


class _Running:
    def __init__(self, job: Callable[..., Any], server: Parent) -> None:
        self.is_over = False
        self._server = server
        self._go, self._stopped = threading.Semaphore(0), threading.Semaphore(0)
        self._losses: Sequence[Sequence[float]] = ()
        self._reported = 0.0
        threading.Thread(target=self._run, args=(job,), daemon=True).start()

    def take_turn(self) -> None:
        """Returns when the job has ended, or has been paused."""
        self._go.release()
        self._stopped.acquire()

    def _run(self, job: Callable[..., Any]) -> None:
        self._go.acquire()
        loss_watcher.set(self._watch)
        try:
            with suppress(OSError):  # the server is gone
                if failure := self._failure_of(job):
                    self._server.send(failure)
        finally:
            self.is_over = True
            self._stopped.release()

    def _failure_of(self, job: Callable[..., Any]) -> tuple[str, str | None] | None:
        try:
            result = job(progress=self._progress)
            if isinstance(result, Iterator):
                for part in result:
                    self._server.send(("part", zlib.compress(pickle.dumps(part), 1)))
                result = None
            self._server.send(("done", result))
            return None
        except _Cancelled:
            return "cancelled", None
        except EpivaneError as error:
            return "refused", str(error)
        except Exception as error:
            traceback.print_exc()
            return "failed", f"Training failed ({type(error).__name__}). The server's log has the details."

    def _watch(self, losses: Sequence[Sequence[float]]) -> None:
        self._losses = losses

    def _progress(self, share: float) -> None:
        if time.monotonic() - self._reported < _REPORT_EVERY:
            return
        heap.tidy()
        self._reported = time.monotonic()
        try:
            while self._server.has_order():
                if self._server.receive() == CANCEL:
                    raise _Cancelled
                self._server.send(("paused", None))
                self._stopped.release()
                self._go.acquire()
            self._server.send(("progress", (share, [sum(members) / len(members) for members in self._losses])))
        except EOFError, OSError:  # the server is gone
            raise _Cancelled from None


def serve() -> None:
    """Each (number, job) that arrives starts that job, or with None goes on with it. Answers are (kind, content)."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends this process
    server = Parent()
    put_off_compiler()
    load_torch()
    heap.settle()
    heap.hand_back_code("/torch/lib/", "/nvidia/")  # 200 MB that is read as torch loads, and little of it again
    server.listen()
    under_way: dict[int, _Running] = {}
    with closing(server), suppress(EOFError, OSError):
        while True:
            if (message := server.receive()) in (PAUSE, CANCEL):  # it came just after the job had finished
                continue
            number, job = message
            if job is not None:
                under_way[number] = _Running(job, server)
            del message, job
            under_way[number].take_turn()
            if under_way[number].is_over:
                del under_way[number]
                heap.hand_back()  # a Trainer and its tables are a cycle


if __name__ == "__main__":
    serve()
