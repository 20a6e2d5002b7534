"""Uncertainty from resampling runs of rounds. Regions rise and fall together, so a round is never split."""

import math
from collections.abc import Callable
from functools import lru_cache

import numpy as np

from epivane.core.arrays import Floats

_DRAWS = 1000


def margin(sums: Floats, statistic: Callable[[Floats], Floats], overlap: int) -> Floats:
    """Half the width of the 95% interval of `statistic`, by a circular block bootstrap. NaN under two blocks.

    `sums` is (rounds, ...) in time order. `statistic` takes totals over rounds, with any leading axes.
    A block holds all the rounds that `overlap`. With few blocks the plain percentile interval is far too narrow,
    so this is the draws' deviation, corrected for the blocks' share of the whole, times Student's t.
    """
    rounds = len(sums)
    length = max(overlap, math.ceil(rounds ** (1 / 3) - 1e-9))
    if rounds < 2 * length:
        return np.full(np.shape(statistic(sums.sum(axis=0))), np.nan)
    draws = statistic(np.tensordot(_times_drawn(rounds, length), sums, 1))
    known = np.isfinite(draws).mean(axis=0)
    deviation = np.ma.masked_invalid(draws).std(axis=0)
    widening = math.sqrt(rounds / (rounds - length)) * _t_quantile(rounds / length - 1)
    return np.where(known > 0.95, widening * np.ma.filled(deviation, np.nan), np.nan)


@lru_cache(32)
def _times_drawn(rounds: int, length: int) -> Floats:
    """(draws, rounds)."""
    firsts = np.random.default_rng(0).integers(rounds, size=(_DRAWS, math.ceil(rounds / length), 1))
    drawn = ((firsts + np.arange(length)) % rounds).reshape(_DRAWS, -1)[:, :rounds]
    return np.stack([np.bincount(row, minlength=rounds) for row in drawn]).astype(np.float64)


@lru_cache(32)
def _t_quantile(freedom: float) -> float:
    """The 97.5% point, to about 1%. SciPy would add half a second to every start for this one number."""
    return float(np.quantile(np.abs(np.random.default_rng(0).standard_t(freedom, 200_000)), 0.95))
