"""The examples that a network learns from: the panel's own past, its donors', and simulations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from epivane.core.arrays import Floats, Integers, Mask
from epivane.models.curves import Curves
from epivane.models.restaging import restaged

_HALF_LIFE = 13  # weeks or months, of the extra weight on recent windows
_BLOCK = 8  # of them are held out together, since neighbouring windows share their targets
_ENOUGH_WINDOWS = 500  # of a panel's own, for it to count as much as the simulations
_DONOR_SHARE = 0.7  # against 1 for the panel and the simulations together

# From curves and the position of their leading signal, to a network's inputs at each period.
Reader = Callable[[Curves, int], Floats]


@dataclass(frozen=True)
class Windows:
    inputs: Floats  # (windows, ...)
    targets: Floats  # (windows, steps), NaN where unknown
    chances: Floats  # of being drawn; they sum to 1
    blocks: Integers  # the stretch of time that each of the panel's own is in; -1 for the rest


def gather_windows(
    read: Reader, own: Curves, lead: int, donors: Curves | None, random: np.random.Generator, is_lent: bool = False
) -> Windows:
    simulated = own.simulated(random)
    parts = [_windows(own, read(own, lead), is_own=True), _windows(simulated, read(simulated, 0))]
    own_share = min(0.5, len(parts[0].inputs) / (len(parts[0].inputs) + _ENOUGH_WINDOWS * own.stride))
    if is_lent:
        own_share = max(own_share, _DONOR_SHARE / (1 + _DONOR_SHARE))
    shares = [own_share, 1 - own_share]
    if donors:
        lent = restaged(donors, own, random)
        parts.append(_windows(lent, read(lent, donors.best_lead())))
        shares.append(_DONOR_SHARE)
    chances = np.concatenate([share * part.chances for share, part in zip(shares, parts, strict=True)])
    return Windows(
        np.concatenate([part.inputs for part in parts]),
        np.concatenate([part.targets for part in parts]),
        chances / chances.sum(),
        np.concatenate([part.blocks for part in parts]),
    )


def latest_windows(read: Reader, own: Curves, lead: int, periods: int) -> Windows:
    """The panel's windows with a target in its last `periods`. Their earlier targets are left out."""
    return _windows(own, read(own, lead), first_target=own.logs.shape[-1] - periods)


def examples(curves: Curves, targets: Floats | None = None) -> Mask:
    """The periods that can be learned from: (..., regions, periods)."""
    targets = curves.targets() if targets is None else targets
    # A region has no say before its first case: that it is listed at all may be news from the future.
    return np.isfinite(targets).any(axis=-1) & (np.fmax.accumulate(curves.logs, axis=-1) > 0)


def _windows(curves: Curves, inputs: Floats, is_own: bool = False, first_target: int = 0) -> Windows:
    logs, targets = curves.logs, curves.targets()
    targets[..., np.add.outer(np.arange(logs.shape[-1]), curves.ahead) < first_target] = np.nan
    usable = examples(curves, targets)
    age = np.broadcast_to(np.arange(logs.shape[-1])[::-1] // curves.stride, logs.shape)[usable]
    chances = logs[usable] + 1  # large counts have the clearer trends
    if is_own:
        chances *= 0.3 + 0.5 ** (age / _HALF_LIFE)
    blocks = age // _BLOCK if is_own else np.full(len(age), -1)
    return Windows(inputs[usable], targets[usable], chances / (chances.sum() or 1), blocks)
