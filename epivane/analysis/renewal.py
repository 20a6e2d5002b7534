"""The renewal equation, I_t = R_t Σ_s g_s I_(t-s), with its serial interval g and the delay to a report."""

from functools import lru_cache
from typing import Annotated

import numpy as np
from pydantic import Field

from epivane.core.arrays import Floats, interpolated, lagged
from epivane.core.errors import InputError
from epivane.core.quantiles import normal_scores
from epivane.core.records import Record
from epivane.core.steps import WEEK
from epivane.sources.dataset import Dataset

SERIAL_INTERVALS, DEVIATIONS, DELAYS = (1.5, 30.0), (0.5, 15.0), (0, 28)  # days
_PRIOR_SHAPE, _PRIOR_RATE = 1, 1 / 5  # Cori's: R has a mean and a deviation of 5
_FEWEST_COUNTS = 12  # in a window, for the estimate's deviation to be under 0.3 of it
_USUAL_DELAYS = {"death": 21, "admission": 10, "case": 7}


class Timing(Record):
    """In days. Both the serial interval and the delay are gamma-distributed; the delay's deviation is half its mean."""

    serial_interval: Annotated[float, Field(ge=SERIAL_INTERVALS[0], le=SERIAL_INTERVALS[1])]
    serial_deviation: Annotated[float, Field(ge=DEVIATIONS[0], le=DEVIATIONS[1])]
    delay: Annotated[int, Field(ge=DELAYS[0], le=DELAYS[1])]  # from infection to report

    @property
    def infectiousness(self) -> Floats:
        """g, from day 0, on which nobody is infected."""
        return np.append(0, _gamma_by_day(self.serial_interval - 1, self.serial_deviation))

    @property
    def reporting(self) -> Floats:
        """The share of reports that come each day after infection."""
        return _gamma_by_day(self.delay, self.delay / 2) if self.delay else np.ones(1)


def usual_timing(dataset: Dataset, signal: str) -> Timing | None:
    """Round figures for flu in the source `flu`, and otherwise for early COVID-19.

    None unless the signal counts cases, admissions or deaths: nothing else follows from infections in this way.
    """
    delay = next((days for word, days in _USUAL_DELAYS.items() if word in signal.casefold()), None)
    if delay is None or signal in dataset.panel.levels:
        return None
    if dataset.name == "flu":
        return Timing(serial_interval=3, serial_deviation=1.5, delay=6)
    return Timing(serial_interval=5, serial_deviation=3, delay=delay)


def required_timing(dataset: Dataset, signal: str, timing: Timing | None) -> Timing:
    if not (usual := usual_timing(dataset, signal)):
        raise InputError(f"Transmission bears on cases, admissions and deaths, not on {dataset.measure(signal)}.")
    return timing or usual


@lru_cache(64)
def _gamma_by_day(mean: float, deviation: float) -> Floats:
    """Each draw is shared between the two nearest days, which keeps the mean."""
    draws = np.random.default_rng(0).gamma((mean / deviation) ** 2, deviation**2 / mean, 200_000).clip(max=120)
    days, later = np.divmod(draws, 1)
    shares = np.bincount(np.append(days, days + 1).astype(int), np.append(1 - later, later))
    shares = shares[: np.searchsorted(shares.cumsum(), 0.9995 * len(draws)) + 1]
    return shares / shares.sum()


def spread_over_days(weekly: Floats) -> Floats:
    """(..., weeks) -> (..., days), along a smooth curve that keeps each week's total. Unknown weeks stay so."""
    wanted = np.log(np.nan_to_num(interpolated(weekly)).clip(min=0) + 0.5)
    place = np.arange(WEEK) / WEEK - 3 / WEEK  # from the middle day, in weeks
    middles = wanted
    for _ in range(6):  # the curve runs straight between the middle days' logs, which are moved to fit the totals
        slopes = np.diff(middles) if weekly.shape[-1] > 1 else np.zeros_like(middles)
        before, after = (np.concatenate(pair, -1)[..., : weekly.shape[-1], None] for pair in _sides(slopes))
        shape = np.exp(place * np.where(place < 0, before, after))
        middles = wanted - np.log(shape.mean(axis=-1))
    return (weekly[..., None] * shape / shape.sum(axis=-1, keepdims=True)).reshape(*weekly.shape[:-1], -1)


def _sides(slopes: Floats) -> tuple[list[Floats], list[Floats]]:
    """The slopes before and after each week. The ends go on as they were, so the last days do not level off."""
    return [slopes[..., :1], slopes], [slopes, slopes[..., -1:]]


def convolved(daily: Floats, shares: Floats) -> Floats:
    """Σ_s shares_s × daily_(t-s), with nothing before the first day."""
    return sum((share * lagged(daily, lag, 0) for lag, share in enumerate(shares)), np.zeros(daily.shape))


def reproduction_number(daily: Floats, timing: Timing) -> Floats:
    """Cori's posterior 2.5%, 50% and 97.5% points (3, days), over the week of reports that ends on each day.

    R is gamma with shape a + Σ I_t and rate b + Σ Λ_t, where Λ_t = Σ_s g_s I_(t-s).
    """
    week, g = np.ones(WEEK), timing.infectiousness
    bridged = np.nan_to_num(interpolated(daily))
    counts, pressure = convolved(daily, week), convolved(convolved(bridged, g), week)
    shape, rate = _PRIOR_SHAPE + counts, _PRIOR_RATE + pressure
    # Wilson and Hilferty's cube, which is within 0.3% from a shape of 12.
    points = (
        shape / rate * (1 - 1 / (9 * shape) + normal_scores((0.025, 0.5, 0.975))[:, None] / np.sqrt(9 * shape)) ** 3
    )
    # Until the data covers nearly all who could have infected that week, R would be too high.
    covered = np.arange(len(daily)) >= np.isfinite(daily).argmax() + WEEK + np.searchsorted(g.cumsum(), 0.95)
    return np.where((counts >= _FEWEST_COUNTS) & (pressure >= 1) & covered, points, np.nan)


def extra_reports(reports: Floats, start: int, change: float, timing: Timing) -> Floats:
    """The share by which each day's reports (..., days) rise if R is (1 + change) times as high from day `start`.

    Infections are the reports, moved back by the mean delay. If they are (1 + e_t) times as many, the renewal
    equation gives 1 + e_t = (1 + change) Σ_s g_s I_(t-s) (1 + e_(t-s)) / Σ_s g_s I_(t-s), in which R_t cancels.
    """
    days, g = reports.shape[-1], timing.infectiousness
    infections = reports[..., (np.arange(days) + timing.delay).clip(max=days - 1)] + 1e-6
    extra = np.zeros(reports.shape)
    for day in range(max(start, 1), days):
        earlier = slice(max(day - len(g) + 1, 0), day)
        parents = infections[..., earlier] * g[1:][::-1][-(earlier.stop - earlier.start) :] + 1e-30
        inherited = (parents * extra[..., earlier]).sum(axis=-1) / parents.sum(axis=-1)
        extra[..., day] = (1 + change) * inherited + change
    return convolved(infections * extra, timing.reporting) / (convolved(infections, timing.reporting) + 1e-30)
