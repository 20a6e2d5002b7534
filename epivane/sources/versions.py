"""A signal as it was published from time to time."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Integers


@dataclass(frozen=True, eq=False)
class Versions:
    """Each change to a cell of the grid (regions × dates, flattened), in the order of publication."""

    version: Integers
    cell: Integers
    value: Floats

    @classmethod
    def of(cls, version: Integers, cell: Integers, value: Floats) -> Self:
        """From rows in the order of their versions, most of which repeat the version before."""
        order = np.argsort(cell, kind="stable")
        is_repeat = np.zeros(len(cell), bool)
        is_repeat[order[1:]] = (np.diff(cell[order]) == 0) & (np.diff(value[order]) == 0)
        return cls(version[~is_repeat].astype(np.int64), cell[~is_repeat].astype(np.int64), value[~is_repeat])

    def first_with(self, period: int, periods: int) -> int:
        """The first version that reached this period."""
        return int(
            self.version[(self.cell % periods >= period) & np.isfinite(self.value)].min(initial=self.version[-1])
        )

    def grid(self, version: int, shape: tuple[int, ...]) -> Floats:
        end, values = self.version.searchsorted(version, "right"), np.full(shape, np.nan)
        values.ravel()[self.cell[:end]] = self.value[:end]  # of several, the last stays
        return values
