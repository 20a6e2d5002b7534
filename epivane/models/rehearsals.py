"""Weights that have learned from simulations alone. They depend on no data, so every fit of a model can start there."""

from collections.abc import Callable
from contextlib import suppress
from threading import Lock
from typing import NamedTuple, cast

import numpy as np
from cachetools import LRUCache

from epivane.core.arrays import Floats
from epivane.models.base import Parameters
from epivane.models.loading import add_to_clock, chosen_device, training_clock

_KEPT_BYTES = 8_000_000  # the largest network of the catalog has 5 MB, and the default 0.2


class _Rehearsal(NamedTuple):
    weights: Parameters  # in single precision, as torch has them
    seconds: float


_KEPT: LRUCache[object, _Rehearsal] = LRUCache(
    _KEPT_BYTES, lambda kept: sum(array.nbytes for array in kept.weights.values())
)
_keeping = Lock()


def rehearsed(key: object, train: Callable[[], Parameters]) -> Parameters:
    """What `train` gives. Its seconds count each time, so that no model looks cheaper for having been used before."""
    key = key, chosen_device()
    with _keeping:
        found = _KEPT.get(key)
    if found:
        add_to_clock(found.seconds)
        return found.weights
    start = training_clock()
    weights = {name: cast(Floats, array.astype(np.float32)) for name, array in train().items()}
    with _keeping, suppress(ValueError):  # it is too large to keep
        _KEPT[key] = _Rehearsal(weights, training_clock() - start)
    return weights
