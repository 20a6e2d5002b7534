"""Outbreaks whose R is known, simulated one day at a time. They share no code with what they check."""

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats

FIRST_DAY = pd.Timestamp("2021-01-03")  # a Sunday
_LONGEST = 40  # days from infection to infection, or to report


def _gamma(mean: float, deviation: float) -> Floats:
    """The density at days 0, 1, 2…"""
    days, shape = np.arange(_LONGEST + 1.0), (mean / deviation) ** 2
    density = days ** (shape - 1) * np.exp(-days * shape / mean)
    return density / density.sum()


def simulate(reproduction: Floats, seed: int = 0, size: float = 1000, caution: float = 0) -> Floats:
    """Daily reports, from R (regions, days). The serial interval is 5 ± 3 days, and the delay to a report 7 ± 3.5.

    With `caution`, R is multiplied by (infections / size) ** -caution, which keeps long runs in bounds.
    """
    random, (regions, days) = np.random.default_rng(seed), reproduction.shape
    serial, delay = _gamma(5, 3)[::-1], _gamma(7, 3.5)[::-1]
    infections, reports = np.full((regions, _LONGEST + days), float(size)), np.empty((regions, days))
    for day in range(days):
        recent = infections[:, day : day + _LONGEST + 1]
        pressure = recent @ serial + 1e-9
        recent[:, -1] = random.poisson(reproduction[:, day] * pressure * (pressure / size) ** -caution)
        reports[:, day] = random.poisson(recent @ delay)
    return reports


def wandering(regions: int, days: int, seed: int = 0) -> Floats:
    """R that strays about 10% from 1, and remembers for a month."""
    logs, memory = np.random.default_rng([seed, 1]).normal(0, 0.1, (days, regions)), np.exp(-1 / 30)
    for day in range(1, days):
        logs[day] = memory * logs[day - 1] + np.sqrt(1 - memory**2) * logs[day]
    return np.exp(logs.T)


def as_table(reports: Floats) -> pd.DataFrame:
    regions, dates = [f"R{row}" for row in range(len(reports))], pd.date_range(FIRST_DAY, periods=reports.shape[1])
    index = pd.MultiIndex.from_product([regions, dates], names=["region", "date"])
    return pd.DataFrame({"cases": reports.ravel()}, index).reset_index()
