"""Loading torch and Lightning, which takes longer than training the default model does."""

import gc
import importlib
import time

_seconds_loading = 0.0


def load_torch() -> None:
    """Call before importing `training`. The collector would spend a third of the time on long-lived objects."""
    global _seconds_loading
    was_collecting, start = gc.isenabled(), time.thread_time()
    gc.disable()
    try:
        importlib.import_module("epivane.models.training")
    finally:
        if was_collecting:
            gc.enable()
        _seconds_loading += time.thread_time() - start


def training_clock() -> float:
    """This thread's processor seconds, which other work does not add to. Loading torch is left out too."""
    return time.thread_time() - _seconds_loading
