"""Every region's curve day by day, and how fast it grew."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from epivane.analysis.renewal import convolved, spread_over_days
from epivane.core.arrays import Floats, at, is_whole, lagged
from epivane.core.errors import InputError
from epivane.core.panel import Panel
from epivane.core.steps import WEEK, Step

SPAN = 14  # days over which growth before and after an event is measured
_FEWEST = 10  # counts in a week; a ratio of smaller ones is noise


def check_step(step: Step) -> None:
    if step is Step.MONTH:
        raise InputError("Growth around a date needs daily or weekly data, and this is monthly.")


@dataclass(frozen=True)
class Days:
    regions: tuple[str, ...]
    dates: pd.DatetimeIndex
    values: Floats  # (regions, days); weekly counts are spread over their days
    logs: Floats  # of the sum of the seven days up to each, where that is enough to measure growth by

    @classmethod
    def of(cls, panel: Panel) -> Self:
        check_step(panel.step)
        values, dates = panel.target, panel.dates
        if panel.step is Step.WEEK:
            values = spread_over_days(values) * (WEEK if panel.is_level else 1)
            dates = Step.DAY.dates(dates[0] - pd.Timedelta(days=WEEK - 1), values.shape[1])
        sums = convolved(values, np.ones(WEEK))
        enough = (sums > (_FEWEST - 0.5 if is_whole(panel.target) else 0)) & (np.arange(len(dates)) >= WEEK - 1)
        return cls(panel.regions, dates, values, np.log(np.where(enough, sums, np.nan)))

    @property
    def growth(self) -> Floats:
        """Seven days' sum over that of the seven before, less 1, on the day between them."""
        return np.expm1(lagged(self.logs, -WEEK) - self.logs)

    def places(self, dates: pd.DatetimeIndex) -> np.ndarray:
        return (dates - self.dates[0]).days.to_numpy()

    def around(self, regions: list[str], dates: pd.DatetimeIndex, lag: int) -> tuple[Floats, Floats]:
        """Each region's growth a week: up to the eve of its date, and from `lag` days after it."""
        ends = np.array([-1 - SPAN, -1, lag + WEEK - 1, lag + WEEK - 1 + SPAN])
        logs = at(self.logs[[self.regions.index(region) for region in regions]], self.places(dates)[:, None] + ends)
        before, after = np.expm1(np.diff(logs)[:, ::2].T * WEEK / SPAN)
        return before, after


def trend(growth: float) -> str:
    """Such as "rising 12% a week"."""
    return "level" if abs(growth) < 0.005 else f"{'rising' if growth > 0 else 'falling'} {abs(growth):.0%} a week"
