"""Loading torch and Lightning, which takes longer than training the default model does."""

import gc
import importlib
import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

DEVICE = "EPIVANE_DEVICE"
_TRAINING = "epivane.models.training"
_loading = threading.local()
_switching = threading.Lock()


def chosen_device() -> str:
    """Where networks train. They forecast on the processor."""
    return os.environ.get(DEVICE, "").strip().casefold() or "cpu"


def do_without_triton() -> None:
    """For a process of our own. torch's CUDA build would load this GPU compiler, which is large and exits noisily."""
    if chosen_device() == "cpu":
        sys.modules.setdefault("triton", None)  # type: ignore[arg-type]
        logging.getLogger("torch.utils.flop_counter").disabled = True  # which would remark on it


def load_torch() -> None:
    """Call before using `training`. The collector would spend a third of the time on long-lived objects."""
    was_collecting, start = gc.isenabled(), time.thread_time()
    gc.disable()
    try:
        with nullcontext() if _TRAINING in sys.modules else _lazy_within("torchmetrics"):
            importlib.import_module(_TRAINING)
    finally:
        if was_collecting:
            gc.enable()
        _loading.seconds = getattr(_loading, "seconds", 0.0) + time.thread_time() - start


@contextmanager
def _lazy_within(package: str) -> Iterator[None]:
    """Lightning loads torchmetrics, which we never use, and that would load matplotlib and transformers."""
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
    return time.thread_time() - getattr(_loading, "seconds", 0.0)
