"""The forecast dates of a backtest, what was known at each, and what then happened."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from epivane.core.errors import InputError, NotEnoughDataError, check_count
from epivane.core.panel import Panel
from epivane.core.steps import Step
from epivane.sources.dataset import NO_DONORS, Dataset
from epivane.sources.history import history, origins
from epivane.sources.memory import Memory

ROUNDS = 16
REFIT_EVERY = 8  # rounds
_FIRST_ROUND = 6  # weeks or months into the data, unless an earlier one is asked for
_KEPT_BYTES = 24_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Rounds:
    """Models learn from all regions. `regions` are those that are scored, and None means all but a total."""

    dataset: Dataset
    signal: str
    step: Step
    origins: tuple[pd.Timestamp, ...]
    horizon: int
    refit_every: int = REFIT_EVERY
    regions: tuple[str, ...] | None = None
    donors: Dataset | None = None
    known_until: pd.Timestamp | None = None  # the truth ends here, if not where the data does

    def __post_init__(self) -> None:
        self.step.check_horizon(self.horizon)
        check_count("refit_every", self.refit_every)

    def __repr__(self) -> str:
        """The call that makes these rounds."""
        options = {
            "signal": self.signal,
            "regions": self.regions and list(self.regions),
            "start": str(self.origins[0].date()),
            "end": str(self.origins[-1].date()),
            "every": self.every if self.every != self.step.per_week else None,
            "step": self.step.value,
            "horizon": self.horizon,
            "refit_every": self.refit_every,
            "donors": self.named_donors,
        }
        spelled = ", ".join(f"{name}={value!r}" for name, value in options.items() if value is not None)
        return f"epivane.rounds({self.dataset.name!r}, {spelled})"

    @property
    def named_donors(self) -> str | None:
        """None for the dataset's usual ones, which a call need not name."""
        if self.donors is self.dataset.usual_donors:
            return None
        return self.donors.name if self.donors else NO_DONORS

    def without_usual_donors(self) -> Self:
        """For studies of borrowing, in which only donors that were asked for may lend."""
        return replace(self, donors=self.donors if self.named_donors else None)

    @property
    def key(self) -> Hashable:
        """Equal for rounds that give the same forecasts."""
        data = (self.dataset.fingerprint, self.donors and self.donors.fingerprint)
        dates = (self.origins, self.horizon, self.refit_every, self.known_until)
        return (*data, self.signal, self.step, *dates, self.regions)

    @property
    def is_private(self) -> bool:
        return self.dataset.is_private or bool(self.donors and self.donors.is_private)

    @property
    def every(self) -> int:
        """Periods from one origin to the next."""
        if len(self.origins) == 1:
            return self.step.per_week
        return round((self.origins[1] - self.origins[0]).days / self.step.days)

    @property
    def overlap(self) -> int:
        """How many rounds in a row forecast one date."""
        return math.ceil(self.horizon / self.every)

    @property
    def scored_regions(self) -> tuple[str, ...]:
        return self.regions or tuple(self.dataset.parts)

    def spell_weeks(self, count: int) -> str:
        """Months, in monthly data."""
        return self.step.spacing.spell(count)

    def blocks(self) -> list[Self]:
        """The runs of rounds that share a fit."""
        firsts = range(0, len(self.origins), self.refit_every)
        return [replace(self, origins=self.origins[first : first + self.refit_every]) for first in firsts]

    def past(self, origin: pd.Timestamp) -> Panel:
        return _history(self.dataset, self.signal, self.step, origin, self.donors)

    @property
    def truth(self) -> Panel:
        """The counts as repaired with hindsight. No model is given this."""
        last = self.known_until or origins(self.dataset, self.signal, self.step)[-1]
        return _history(self.dataset, self.signal, self.step, last, None, alone=True)


def choose_origins(
    ends: pd.DatetimeIndex,
    step: Step,
    horizon: int,
    start: pd.Timestamp | None = None,
    end: pd.Timestamp | None = None,
    count: int | None = None,
    every: int | None = None,
) -> tuple[pd.Timestamp, ...]:
    """From `start` onwards, or else the latest up to `end`. Without `end`, they stop where whole horizons do."""
    step.check_horizon(horizon)
    check_count("every", every := step.per_week if every is None else every)
    check_count("The number of rounds", 1 if count is None else count)
    if start is not None and end is not None and start > end:
        raise InputError(f"The first date, {start.date()}, is after the last, {end.date()}.")
    scorable = ends[:-1]
    if scorable.empty:
        raise NotEnoughDataError(f"A backtest needs more than one whole {step} of data.")
    dates = scorable[(scorable >= (start or ends[0])) & (scorable <= (end or ends[-1]))]
    if dates.empty:
        raise NotEnoughDataError(
            f"No {step} ends within those dates and has a later one to check its forecast against. "
            f"Choose dates from {scorable[0].date()} to {scorable[-1].date()}."
        )
    if start is None:
        dates = dates[dates >= min(ends[: _FIRST_ROUND * step.per_week][-1], dates[-1])]
    if end is None and (is_whole := dates.isin(ends[:-horizon])).any():
        dates = dates[is_whole]
    return tuple(dates[::-every][: count or ROUNDS][::-1] if start is None else dates[::every][:count])


def distinct_counts(name: str, values: Sequence[int] | int, least: int = 1) -> tuple[int, ...]:
    values = np.ravel(np.array(values, object)).tolist()
    if not values:
        raise InputError(f"Choose at least one value for {name}.")
    for value in values:
        check_count(f"Each of {name}", value, least)
    return tuple(sorted(set(map(int, values))))


def _bytes(panel: Panel) -> int:
    return sum(values.nbytes for values in panel.values.values()) + (_bytes(panel.donors) if panel.donors else 0)


# Repairing an origin's history takes longer than forecasting from it, and every model needs the same one.
_HISTORIES = Memory(_KEPT_BYTES, _bytes)


def _history(
    dataset: Dataset, signal: str, step: Step, origin: pd.Timestamp, donors: Dataset | None, alone: bool = False
) -> Panel:
    def repair() -> Panel:
        return history(dataset.only(signal) if alone else dataset, signal, step, origin, donors)

    return _HISTORIES.recall(dataset, donors, (signal, step, origin, alone), repair)
