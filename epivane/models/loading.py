"""Loading torch and Lightning, which takes longer than training the default model does."""

import gc
import importlib


def load_torch() -> None:
    """Call before importing `training`. The collector would spend a third of the time on long-lived objects."""
    was_collecting = gc.isenabled()
    gc.disable()
    try:
        importlib.import_module("epivane.models.training")
    finally:
        if was_collecting:
            gc.enable()
