"""The time steps that data comes in and forecasts go out in."""

import datetime
from enum import StrEnum

import numpy as np
import pandas as pd

from epivane.core.errors import InputError
from epivane.core.names import match_name

DEFAULT_HORIZON = 4
WEEK = 7  # days


class Step(StrEnum):
    """A week or a month is dated by its last day."""

    DAY = "day"
    WEEK = "week"
    MONTH = "month"

    @classmethod
    def named(cls, name: str) -> Step:
        return cls(match_name(name, cls, "step"))

    @property
    def days(self) -> float:
        return {Step.DAY: 1, Step.WEEK: WEEK, Step.MONTH: 365.25 / 12}[self]

    @property
    def per_week(self) -> int:
        """Periods in a week. A month stands in for one."""
        return WEEK if self is Step.DAY else 1

    @property
    def spacing(self) -> Step:
        """From one round to the next: a week, or a month in monthly data."""
        return Step.WEEK if self is Step.DAY else self

    @property
    def adjective(self) -> str:
        return {Step.DAY: "daily", Step.WEEK: "weekly", Step.MONTH: "monthly"}[self]

    @property
    def longest_horizon(self) -> int:
        return 56 if self is Step.DAY else 8

    @property
    def frequency(self) -> str:
        return {Step.DAY: "D", Step.WEEK: "7D", Step.MONTH: "ME"}[self]

    def spell(self, periods: int) -> str:
        return f"{periods} {self}{'' if periods == 1 else 's'}"

    def dates(self, first: pd.Timestamp, periods: int) -> pd.DatetimeIndex:
        return pd.date_range(first, periods=periods, freq=self.frequency, unit="s")

    def separates(self, dates: pd.DatetimeIndex) -> bool:
        """Whether each is one step after the last. Making the dates to compare with is slow, so only months do."""
        if self is Step.MONTH:
            return bool((dates == self.dates(dates[0], len(dates))).all())
        return bool((np.diff(dates.to_numpy()) == np.timedelta64(int(self.days), "D")).all())

    def dates_after(self, origin: pd.Timestamp, periods: int) -> pd.DatetimeIndex:
        return self.dates(origin, periods + 1)[1:]

    def check_horizon(self, horizon: object) -> None:
        if horizon not in range(1, self.longest_horizon + 1):
            raise InputError(f"The horizon must be from 1 to {self.spell(self.longest_horizon)}, not {horizon!r}.")


def parse_date(date: object) -> pd.Timestamp:
    try:
        return pd.Timestamp(datetime.datetime.fromisoformat(str(date).strip()).date())
    except ValueError:
        raise InputError(f"Cannot read the date {date!r}. Write it as year-month-day: 2021-06-26.") from None
