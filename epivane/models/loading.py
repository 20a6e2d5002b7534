"""Loading torch and Lightning, which takes longer than training the default model does."""

import gc
import importlib
import os
import threading
import time

DEVICE = "EPIVANE_DEVICE"
_loading = threading.local()


def chosen_device() -> str:
    """Where networks train. They forecast on the processor."""
    return os.environ.get(DEVICE, "").strip().casefold() or "cpu"


def load_torch() -> None:
    """Call before importing `training`. The collector would spend a third of the time on long-lived objects."""
    was_collecting, start = gc.isenabled(), time.thread_time()
    gc.disable()
    try:
        importlib.import_module("epivane.models.training")
    finally:
        if was_collecting:
            gc.enable()
        _loading.seconds = getattr(_loading, "seconds", 0.0) + time.thread_time() - start


def training_clock() -> float:
    """This thread's processor seconds, which other work does not add to. Loading torch is left out too."""
    return time.thread_time() - getattr(_loading, "seconds", 0.0)
