"""All that one fit of a network is given: its batches, and the held-out windows that then calibrate it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Integers
from epivane.models.curves import Curves
from epivane.models.windows import Reader, Table, Windows, gather_windows

_CALIBRATION_WINDOWS = 3000
_FEWEST_FOLDS = 5  # of the past; a member is kept from one

Batches = tuple[Floats, Floats, Integers]  # inputs, targets, and draws of their rows (steps, members, batch)


@dataclass(frozen=True)
class Course:
    """What a fit needs besides its batches, which are far larger and are freed sooner."""

    held_out: Table
    kept_from: Integers  # the member that never sees each of `held_out`
    lead: int  # the position of the leading signal
    years: float  # of the longest history

    @classmethod
    def of(
        cls,
        reader: Reader,
        own: Curves,
        simulated: Windows,
        donors: Curves | None,
        is_lent: bool,
        shape: tuple[int, int, int],
    ) -> tuple[Self, Batches]:
        """`shape` is that of the draws."""
        members, lead, random = shape[1], own.best_lead(), np.random.default_rng([reader.seed, 1])
        windows = gather_windows(reader, own, lead, simulated, donors, is_lent, random)

        # Each member is kept from its own share of the past, on which its errors are then honest.
        # With few members, the shares that none is kept from include the newest.
        folds = max(members, _FEWEST_FOLDS)
        kept_from = np.where(windows.blocks < 0, -1, (windows.blocks + (members - folds) // 2) % folds)
        kept_from[kept_from >= members] = -1
        chances = (windows.chances * (kept_from != member) for member in range(members))
        table, draws = windows.drawn(chances, shape, random)

        rows = _favoured(np.flatnonzero(kept_from >= 0), windows.chances, random)
        years = max(own.years, donors.years if donors else 0)
        return cls(windows.take(rows), kept_from[rows], lead, years), (*table, draws)


def _favoured(rows: Integers, chances: Floats, random: np.random.Generator) -> Integers:
    """Some of the rows, favouring those that training favours."""
    if not len(rows):
        return rows
    return np.unique(random.choice(rows, _CALIBRATION_WINDOWS, p=chances[rows] / chances[rows].sum()))
