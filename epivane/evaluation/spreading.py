"""Running tasks on all of this machine's cores, or on a Dask cluster."""

import os
import threading
import time
import warnings
from collections import deque
from collections.abc import Callable, Collection, Generator, Sequence
from concurrent.futures import CancelledError, Executor
from contextlib import suppress
from importlib.util import find_spec
from queue import SimpleQueue

lazy import psutil
lazy from distributed import Client, KilledWorker, as_completed
lazy from loky import cpu_count, get_reusable_executor

from epivane.core.errors import EpivaneError, InputError
from epivane.core.paths import ONE_PERSON
from epivane.core.progress import Progress, ignore_progress, portion
from epivane.models.compiler import put_off_compiler
from epivane.models.loading import chosen_device, load_torch

type Task[Value] = Callable[[Progress], Value]
type Finished[Value] = Generator[tuple[int, Value]]  # each task's position and value, as it finishes

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
_BYTES_EACH = 1_000_000_000  # a process holds torch, the data and one batch of fits
_IDLE_FOR = 120  # seconds, after which a helper ends


def cores() -> int:
    """As many as this process may use and has the memory for. LOKY_MAX_CPU_COUNT lowers it. A GPU is not shared."""
    if chosen_device() != "cpu":
        return 1
    return max(min(cpu_count(), psutil.virtual_memory().total // _BYTES_EACH - 1), 1)


def spread[Value](
    tasks: Sequence[Task[Value]], progress: Progress, scheduler: str | None = None, light: Collection[int] = ()
) -> Finished[Value]:
    """`light` tasks train nothing, so no helper is started for them."""
    progress(0)
    return _on_cores(tasks, progress, light) if scheduler is None else _on_cluster(tasks, progress, scheduler)


def _on_cores[Value](tasks: Sequence[Task[Value]], progress: Progress, light: Collection[int]) -> Finished[Value]:
    """This process works too. A helper takes a task only once it has loaded torch, so short work never waits for it."""
    own, waiting = deque(sorted(light)), deque(place for place in range(len(tasks)) if place not in light)
    returned: SimpleQueue[tuple[int, list[Value]]] = SimpleQueue()  # with no value if the helper failed
    away: set[int] = set()

    def feed(pool: Executor) -> None:
        # A task that fails in a helper, or kills it, is done again here, where its error has a caller.
        with suppress(Exception):
            pool.submit(load_torch).result()
            while True:
                place, values = waiting.popleft(), []
                away.add(place)
                try:
                    values.append(pool.submit(tasks[place], ignore_progress).result())
                finally:
                    away.discard(place)
                    returned.put((place, values))

    pool = _helpers() if len(waiting) > 1 and cores() > 1 else None
    for _ in range(min(cores(), len(waiting)) - 1 if pool else 0):
        threading.Thread(target=feed, args=(pool,), daemon=True).start()
    try:
        for done in range(len(tasks)):
            place, values = -1, list[Value]()
            with suppress(IndexError):
                place = (own or waiting).popleft() if returned.empty() else -1
            if place < 0:
                place, values = returned.get()
            yield place, values[0] if values else tasks[place](portion(progress, done, len(tasks)))
            progress((done + 1) / len(tasks))
    finally:
        waiting.clear()
        if pool and away:
            pool.shutdown(kill_workers=True)  # type: ignore[call-arg]


def _helpers() -> Executor:
    """They stay warm for the next call."""
    warnings.filterwarnings("ignore", "A worker was restarted", module="loky")  # for its size; no job is lost
    settings = {name: value for name, value in os.environ.items() if name.startswith("EPIVANE_")}
    environment = settings | ONE_THREAD | {ONE_PERSON: "1"}
    return get_reusable_executor(cores() - 1, timeout=_IDLE_FOR, initializer=_start_helper, env=environment)


def _start_helper() -> None:
    put_off_compiler()
    _end_with_parent()


def _end_with_parent() -> None:
    """If the command is killed, its helpers would otherwise train on, for hours on a paper's full schedule."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    threading.Thread(target=watch, args=(os.getppid(),), daemon=True).start()


def _on_cluster[Value](tasks: Sequence[Task[Value]], progress: Progress, scheduler: str) -> Finished[Value]:
    """Dask gives the tasks of a worker that dies to another."""
    if not find_spec("distributed"):
        raise InputError('A scheduler needs an optional extra. In epivane\'s folder, run: pip install ".[dask]"')
    try:
        client = Client(scheduler, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler}. Give one such as tcp://HOST:8786.") from error
    with client:
        with warnings.catch_warnings():
            # Each task carries its data. Scattered data would be lost with the worker that held it.
            warnings.filterwarnings("ignore", "Sending large graph")
            places = {client.submit(_do, task, pure=False): place for place, task in enumerate(tasks)}
        try:
            for done, future in enumerate(as_completed(places, loop=client.loop), 1):
                yield places[future], future.result()
                progress(done / len(tasks))
        except KilledWorker as error:
            raise EpivaneError("A job ended every worker that took it. They may be short of memory.") from error
        except (CancelledError, ImportError) as error:
            raise EpivaneError(
                f"The cluster at {scheduler} dropped the work. Check that it is up, and has this version of epivane."
            ) from error


def _do[Value](task: Task[Value]) -> Value:
    return task(ignore_progress)
