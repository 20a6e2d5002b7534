"""The training process's side of the worker. It keeps torch loaded, and never imports Streamlit."""

import gc
import signal
import time
import traceback
from collections.abc import Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection

from epivane.core.errors import EpivaneError
from epivane.core.progress import loss_watcher
from epivane.models.loading import load_torch

CANCEL = "cancel"
_REPORT_EVERY = 0.05  # seconds


class _Cancelled(Exception):
    pass


def serve(connection: Connection) -> None:
    """Run each job that arrives, answering with (kind, content) pairs, until the server is gone."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which ends this process
    load_torch()
    gc.freeze()  # all that is loaded by now lives as long as the process
    reported = 0.0
    losses: Sequence[Sequence[float]] = ()

    def watch(so_far: Sequence[Sequence[float]]) -> None:
        nonlocal losses
        losses = so_far

    loss_watcher.set(watch)

    def progress(share: float) -> None:
        nonlocal reported
        if time.monotonic() - reported >= _REPORT_EVERY:
            reported = time.monotonic()
            if connection.poll() and connection.recv() == CANCEL:
                raise _Cancelled
            connection.send(("progress", (share, [sum(members) / len(members) for members in losses])))

    with suppress(EOFError, OSError):
        while True:
            job = connection.recv()
            if job == CANCEL:  # it came just after the job had finished
                continue
            try:
                watch(())
                result = job(progress=progress)
                if isinstance(result, Iterator):
                    for part in result:
                        connection.send(("part", part))
                    result = None
                answer = ("done", result)
            except _Cancelled:
                answer = ("cancelled", None)
            except EpivaneError as error:
                answer = ("refused", str(error))
            except Exception as error:
                traceback.print_exc()
                answer = (
                    "failed",
                    f"Training failed ({type(error).__name__}). The server's log has the details.",
                )
            connection.send(answer)
