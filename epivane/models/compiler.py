"""Keeping torch's compiler out of our own processes. No network is compiled, and it takes 100 MB and a second to load.

torch itself loads it only on demand, but Lightning and the optimisers demand it, to mark what must not be compiled.
"""

import importlib
import logging
import os
import sys
from collections.abc import Callable, Iterator
from types import ModuleType
from typing import Any

from epivane.models.loading import chosen_device

_COMPILER = "torch._dynamo"


class _Folders:
    """The real package's, which are read only when one of its modules is imported."""

    def __iter__(self) -> Iterator[str]:
        return iter(_load_compiler().__path__)


class _StandIn(ModuleType):
    """It marks nothing, and gives way to the real module when anything else is asked of it."""

    __path__ = _Folders()  # type: ignore[assignment]

    class OptimizedModule:
        pass

    def disable[Marked: Callable[..., Any]](self, function: Marked, *_: object, **__: object) -> Marked:
        return function

    def graph_break(self) -> None:
        pass

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):  # tools ask these of every module
            raise AttributeError(name)
        return getattr(_load_compiler(), name)


def put_off_compiler() -> None:
    """Call before torch is imported, and never in a user's own Python session."""
    if "torch" in sys.modules or chosen_device() != "cpu":
        return
    sys.modules.setdefault(_COMPILER, _StandIn(_COMPILER))
    os.environ["CUDA_VISIBLE_DEVICES"] = ""  # or the optimisers look for a driver at every step
    sys.modules.setdefault("triton", None)  # type: ignore[arg-type]  # its half for GPUs, which exits noisily
    logging.getLogger("torch.utils.flop_counter").disabled = True  # which would remark on that


def _load_compiler() -> ModuleType:
    if isinstance(sys.modules.get(_COMPILER), _StandIn):
        del sys.modules[_COMPILER]
    return importlib.import_module(_COMPILER)
