"""Loading torch and Lightning, which takes longer than training the default model does."""

import gc
import importlib
import time

_seconds_loading = 0.0


def load_torch() -> None:
    """Call before importing `training`. The collector would spend a third of the time on long-lived objects."""
    global _seconds_loading
    was_collecting, start = gc.isenabled(), time.perf_counter()
    gc.disable()
    try:
        importlib.import_module("epivane.models.training")
    finally:
        if was_collecting:
            gc.enable()
        _seconds_loading += time.perf_counter() - start


def training_clock() -> float:
    """Seconds that stand still while torch loads, so that the first model to be timed does not pay for it."""
    return time.perf_counter() - _seconds_loading
