"""Messages between the server and a training process, over that process's standard input and output.

multiprocessing would run the app's script again in the child, and loky would add two watchers of 22 MB together.
"""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from queue import SimpleQueue
from typing import Any


class Child:
    """The server's end. Once the process has died, using it raises EOFError or OSError."""

    def __init__(self, module: str, environment: Mapping[str, str]) -> None:
        environment = {**os.environ, **environment, "PYTHONPATH": os.pathsep.join(sys.path)}
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", module], stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
        )
        assert self.process.stdin and self.process.stdout
        self._orders, self._answers = self.process.stdin, self.process.stdout

    def send(self, message: object) -> None:
        pickle.dump(message, self._orders)  # a job's arrays go straight to the pipe, with no copy
        self._orders.flush()

    def receive(self) -> tuple[Any, int]:
        """A message, and its size in bytes."""
        try:
            packed = pickle.load(self._answers)
        except pickle.UnpicklingError as error:  # it was cut off
            raise EOFError from error
        return pickle.loads(packed), len(packed)

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()
        self._answers.close()
        with suppress(OSError):  # an order that it never took
            self._orders.close()


class Parent:
    """The training process's end. Once the server has gone, using it raises EOFError or OSError."""

    def __init__(self) -> None:
        self._answers = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)  # whatever a library prints goes to the log
        self._orders: SimpleQueue[Any] = SimpleQueue()

    def close(self) -> None:
        with suppress(OSError):  # an answer that the server never took
            self._answers.close()

    def listen(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()

    def _read(self) -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError), os.fdopen(os.dup(0), "rb") as orders:
                while True:
                    self._orders.put(pickle.load(orders))
        finally:
            self._orders.put(EOFError)

    def has_order(self) -> bool:
        return not self._orders.empty()

    def receive(self) -> Any:
        if (order := self._orders.get()) is EOFError:
            self._orders.put(order)  # for whoever asks next
            raise EOFError
        return order

    def send(self, message: object) -> None:
        pickle.dump(pickle.dumps(message), self._answers)  # whole first, so that a failure leaves no part in the pipe
        self._answers.flush()
