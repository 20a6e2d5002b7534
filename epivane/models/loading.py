"""Loading torch and Lightning, which takes longer than training the default model does."""

import gc
import importlib
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

DEVICE = "EPIVANE_DEVICE"
_clock = threading.local()
_switching = threading.Lock()


def chosen_device() -> str:
    """Where networks train. They forecast on the processor."""
    return os.environ.get(DEVICE, "").strip().casefold() or "cpu"


def load_torch() -> None:
    """Call before using `training`. Lightning loads torchmetrics, which we never use."""
    _load("epivane.models.training", "torchmetrics")


def load_captum() -> None:
    """Call before using `inspection`."""
    load_torch()
    _load("lightning_modules.inspection", "captum")


def _load(module: str, lazy_package: str) -> None:
    """The collector would spend a third of the time on long-lived objects."""
    was_collecting, start = gc.isenabled(), time.thread_time()
    gc.disable()
    try:
        with nullcontext() if module in sys.modules else _lazy_within(lazy_package):
            importlib.import_module(module)
    finally:
        if was_collecting:
            gc.enable()
        add_to_clock(start - time.thread_time())


@contextmanager
def _lazy_within(package: str) -> Iterator[None]:
    """Its own imports wait until they are used. It would otherwise load matplotlib and transformers."""
    with _switching:
        mode, chooses = sys.get_lazy_imports(), sys.get_lazy_imports_filter()
        sys.set_lazy_imports_filter(lambda importer, *_: str(importer).partition(".")[0] == package)
        sys.set_lazy_imports("all")
        try:
            yield
        finally:
            sys.set_lazy_imports(mode)
            sys.set_lazy_imports_filter(chooses)


def training_clock() -> float:
    """This thread's processor seconds, which other work does not add to. Loading torch is left out too."""
    return time.thread_time() + getattr(_clock, "added", 0.0)


def add_to_clock(seconds: float) -> None:
    _clock.added = getattr(_clock, "added", 0.0) + seconds
