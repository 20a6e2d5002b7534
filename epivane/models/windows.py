"""The examples that a network learns from: the panel's own past, its donors', and simulations."""

from collections.abc import Iterable
from dataclasses import dataclass
from threading import Lock
from typing import NamedTuple, Protocol

import numpy as np
from cachetools import LRUCache, cached

from epivane.core.arrays import Floats, Integers, Mask
from epivane.models.curves import Curves
from epivane.models.restaging import restaged

_HALF_LIFE = 13  # weeks or months, of the extra weight on recent windows
_BLOCK = 8  # of them are held out together, since neighbouring windows share their targets
_ENOUGH_WINDOWS = 500  # of a panel's own, for it to count as much as the simulations
_DONOR_SHARE = 0.7  # against 1 for the panel and the simulations together


class Reader(Protocol):
    @property
    def seed(self) -> int: ...

    def read(self, curves: Curves, lead: int) -> Floats: ...


class Table(NamedTuple):
    inputs: Floats  # (windows, ...)
    targets: Floats  # (windows, steps), NaN where unknown


class _Part(NamedTuple):
    inputs: Floats  # (..., regions, periods, ...): overlapping views, of which only those drawn are ever copied
    cells: tuple[Integers, ...]  # where each window is in them
    targets: Floats
    chances: Floats
    blocks: Integers


@dataclass(frozen=True)
class Windows:
    parts: tuple[_Part, ...]
    chances: Floats  # of being drawn; they sum to 1
    blocks: Integers  # the stretch of time that each of the panel's own is in; -1 for the rest

    def take(self, rows: Integers) -> Table:
        """`rows` are in rising order."""
        firsts = np.cumsum([0, *(len(part.targets) for part in self.parts[:-1])])
        tables = [
            (part.inputs[tuple(axis[own - first] for axis in part.cells)], part.targets[own - first])
            for part, first, own in zip(self.parts, firsts, np.split(rows, rows.searchsorted(firsts[1:])), strict=True)
        ]
        return Table(*map(np.concatenate, zip(*tables, strict=True)))

    def drawn(
        self, chances: Iterable[Floats], shape: tuple[int, int, int], random: np.random.Generator
    ) -> tuple[Table, Integers]:
        """The windows drawn by each member's `chances`, and the draws (steps, members, batch) as rows of those.

        Evenly spaced draws give each window its due, with less luck than free ones.
        """
        steps, members, batch = shape
        spaced = (np.arange(steps * batch) + random.random((members, 1))) / (steps * batch)
        totals = (own.cumsum() for own in chances)
        rows = np.stack(
            [total.searchsorted(own * total[-1], "right") for total, own in zip(totals, spaced, strict=True)]
        )
        is_drawn = np.bincount(rows.ravel(), minlength=len(self.chances)) > 0
        draws = random.permuted((is_drawn.cumsum() - 1)[rows], axis=1)
        return self.take(np.flatnonzero(is_drawn)), draws.reshape(members, steps, batch).swapaxes(0, 1)


def gather_windows(
    reader: Reader,
    own: Curves,
    lead: int,
    simulated: Windows,
    donors: Curves | None,
    is_lent: bool,
    random: np.random.Generator,
) -> Windows:
    parts = [_part(own, reader.read(own, lead), is_own=True), *simulated.parts]
    own_share = min(0.5, len(parts[0].targets) / (len(parts[0].targets) + _ENOUGH_WINDOWS * own.stride))
    if is_lent:
        own_share = max(own_share, _DONOR_SHARE / (1 + _DONOR_SHARE))
    shares = [own_share, 1 - own_share]
    if donors:
        lent = restaged(donors, own, random)
        parts.append(_part(lent, reader.read(lent, donors.best_lead())))
        shares.append(_DONOR_SHARE)
    chances = np.concatenate([share * part.chances for share, part in zip(shares, parts, strict=True)])
    return Windows(tuple(parts), chances / chances.sum(), np.concatenate([part.blocks for part in parts]))


def latest_windows(reader: Reader, own: Curves, lead: int, periods: int) -> Windows:
    """The panel's windows with a target in its last `periods`. Their earlier targets are left out."""
    part = _part(own, reader.read(own, lead), first_target=own.logs.shape[-1] - periods)
    return Windows((part,), part.chances, part.blocks)


def examples(curves: Curves, targets: Floats | None = None) -> Mask:
    """The periods that can be learned from: (..., regions, periods)."""
    targets = curves.targets() if targets is None else targets
    # A region has no say before its first case: that it is listed at all may be news from the future.
    return np.isfinite(targets).any(axis=-1) & (np.fmax.accumulate(curves.logs, axis=-1) > 0)


@cached(LRUCache(2), lambda reader, kind: (type(reader), repr(reader), kind), Lock())
def simulated_windows(reader: Reader, kind: type[Curves]) -> Windows:
    """They depend on no data, so all the fits of one model share them."""
    curves = kind.simulated(np.random.default_rng(reader.seed))
    part = _part(curves, reader.read(curves, 0))
    return Windows((part,), part.chances, part.blocks)


def _part(curves: Curves, inputs: Floats, is_own: bool = False, first_target: int = 0) -> _Part:
    logs, targets = curves.logs, curves.targets()
    targets[..., np.add.outer(np.arange(logs.shape[-1]), curves.ahead) < first_target] = np.nan
    cells = np.nonzero(examples(curves, targets))
    age = (logs.shape[-1] - 1 - cells[-1]) // curves.stride
    chances = logs[cells] + 1  # large counts have the clearer trends
    if is_own:
        chances *= 0.3 + 0.5 ** (age / _HALF_LIFE)
    blocks = age // _BLOCK if is_own else np.full(len(age), -1)
    return _Part(inputs, cells, targets[cells], chances / (chances.sum() or 1), blocks)
