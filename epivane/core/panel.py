"""Regions by regular dates: what every model is given."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, read_only
from epivane.core.errors import InputError, NotEnoughDataError
from epivane.core.steps import Step


@dataclass(frozen=True, eq=False, repr=False)
class Panel:
    """One or more signals as new counts, or as levels. NaN is unknown, which is not zero."""

    regions: tuple[str, ...]
    dates: pd.DatetimeIndex
    step: Step
    values: Mapping[str, Floats]  # signal -> (regions, dates)
    signal: str  # the one to forecast; the others may serve as leading indicators
    levels: frozenset[str] = frozenset()  # stocks and percentages, which cannot be summed over time
    ceilings: Floats | None = None  # (regions,): what no value can exceed, such as the population
    donors: Panel | None = None  # other series to learn from, at the same step
    is_lent: bool = False  # to other regions, so that it counts in training for as much as donors do
    # How a loaded panel stood at an earlier date, before later reports repaired it. `replace` leaves this behind.
    known_at: Callable[[pd.Timestamp], Panel] | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", {name: read_only(array) for name, array in self.values.items()})
        if not self.regions or len(set(self.regions)) != len(self.regions):
            raise InputError("A panel needs at least one region, each named once.")
        if self.dates.empty or not self.step.separates(self.dates):
            raise InputError(f"A panel's dates must be one {self.step} apart.")
        if self.signal not in self.values:
            raise InputError(f"The panel has no signal {self.signal!r}.")
        for name, array in self.values.items():
            if array.shape != (len(self.regions), len(self.dates)) or np.isinf(array).any():
                raise InputError(f"{name!r} must hold a finite number or a blank for each region and date.")
        if self.donors and self.donors.step is not self.step:
            raise InputError(f"The donors must be {self.step.adjective} too.")

    def __repr__(self) -> str:
        return (
            f"Panel({len(self.regions)} regions, {self.step.adjective} from {self.dates[0].date()} "
            f"to {self.last_date.date()}, signals: {', '.join(self.values)})"
        )

    @property
    def target(self) -> Floats:
        return self.values[self.signal]

    @property
    def is_level(self) -> bool:
        return self.signal in self.levels

    @property
    def last_date(self) -> pd.Timestamp:
        return self.dates[-1]

    @property
    def last_seen(self) -> pd.Timestamp:
        """The last date here or among the donors."""
        return max(self.last_date, (self.donors or self).last_date)

    def until(self, date: pd.Timestamp) -> Self:
        """All that is dated on or before `date`, in every signal and among the donors.

        A loaded panel is repaired afresh, since its repairs may rest on later reports.
        """
        end = int((self.dates <= date).sum())
        if end == 0:
            raise NotEnoughDataError(f"The data starts on {self.dates[0].date()}, after {date.date()}.")
        donors = self.donors.until(date) if self.donors and self.donors.dates[0] <= date else None
        known: Panel = self
        if self.known_at and end < len(self.dates):
            known = self.known_at(self.dates[end - 1]).select(self.regions)
        values = {name: known.values[name][:, :end] for name in self.values}
        return self._part(dates=self.dates[:end], values=values, donors=donors)

    def only(self, signal: str) -> Self:
        return self._part(values={signal: self.values[signal]}, signal=signal)

    def select(self, regions: Sequence[str]) -> Self:
        known = {region: row for row, region in enumerate(self.regions)}
        if unknown := [region for region in regions if region not in known]:
            raise InputError(f"The panel has no region {unknown[0]!r}.")
        rows = [known[region] for region in regions]
        values = {name: array[rows] for name, array in self.values.items()}
        ceilings = None if self.ceilings is None else self.ceilings[rows]
        return self._part(regions=tuple(regions), values=values, ceilings=ceilings)

    def with_donors(self, donors: Panel | None) -> Self:
        return self._part(donors=donors)

    def remembering(self, known_at: Callable[[pd.Timestamp], Panel] | None) -> Self:
        object.__setattr__(copy := replace(self), "known_at", known_at)
        return copy

    @property
    def as_given(self) -> Self:
        """For a model, which may use all of it: cutting this repairs nothing afresh."""
        donors = self.donors and self.donors.as_given
        return replace(self, donors=donors) if self.known_at or donors is not self.donors else self

    def to_frame(self) -> pd.DataFrame:
        """A row for each region and date, with a column for each signal."""
        index = pd.MultiIndex.from_product([list(self.regions), self.dates], names=["region", "date"])
        return pd.DataFrame({name: array.ravel() for name, array in self.values.items()}, index).reset_index()

    def _part(self, **changes: Any) -> Self:
        """The values are its own still, so `known_at` holds for them."""
        object.__setattr__(part := replace(self, **changes), "known_at", self.known_at)
        return part
