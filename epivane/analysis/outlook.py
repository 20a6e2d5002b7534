"""What a forecast says about direction, pace and thresholds."""

from dataclasses import dataclass
from itertools import batched

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, at, is_whole, known_mean, previous_index, trailing_mean
from epivane.core.forecast import Forecast
from epivane.core.panel import Panel
from epivane.core.quantiles import LEVELS, MEDIAN, interval
from epivane.core.steps import WEEK, Step

FEWEST_FOR_GROWTH = 5  # counts; a ratio of smaller ones is noise
_CLEAR_PEAK = 1.05  # times the higher of the two ends
_CHUNK = 256  # steps, over all the regions whose paths are held at once


def compared_periods(history: Panel, horizon: int) -> int:
    """Daily counts are summed over up to a week and set against the same weekdays, so no weekday passes for a trend."""
    return min(horizon, WEEK) if history.step is Step.DAY and not history.is_level else 1


def compared_spans(history: Panel, reported_step: Step, horizon: int) -> tuple[str, str]:
    """What `outlook` compares, in words: the end of the forecast, and the latest reports."""
    if history.is_level and reported_step is Step.DAY:
        return "day", "latest reported day"
    if history.step is not Step.DAY:
        return history.step, f"latest reported {history.step}"
    days = compared_periods(history, horizon)
    span = "day" if days == 1 else f"{days} days"
    return span, f"latest reported {span}" if days == WEEK else f"same {span} of the latest reported week"


def outlook(forecast: Forecast, history: Panel) -> pd.DataFrame:
    """A row for each region, comparing the forecast's last period with the latest reported one.

    Columns: `latest`, `latest_change` (on the week before it), `expected, lower, upper` (95%), `chance_of_rise`,
    `growth` (a week, as a share), `doubling_days` (negative when halving) and `peak_step` (0 unless the median
    rises and falls on the way).
    """
    chunks = batched(forecast.regions, _CHUNK // max(forecast.horizon, 8), strict=False)
    return pd.concat([_outlook(forecast.select(chunk), history.select(chunk)) for chunk in chunks])


def _outlook(forecast: Forecast, history: Panel) -> pd.DataFrame:
    cycle, width = compared_periods(history, WEEK), compared_periods(history, forecast.horizon)
    last = previous_index(np.isfinite(history.target))[:, -1:]
    recent = at(history.target, last - np.arange(cycle)[::-1])  # (regions, cycle), oldest first
    usual = known_mean(recent, axis=1)[:, None]
    earlier = cycle * known_mean(at(history.target, last - cycle - np.arange(cycle)), axis=1)

    ahead = len(history.dates) + np.arange(forecast.horizon)[-width:]
    behind = last - (last - ahead) % cycle  # the latest report for each of those weekdays
    compared = at(history.target, behind)
    latest = np.where(np.isnan(compared), usual, compared).sum(axis=1)
    latest = np.rint(latest) if is_whole(history.target) else latest
    days = (ahead - behind).mean(axis=1) * history.step.days

    ends = forecast.sample_paths()[:, -width:].sum(axis=1)
    quantiles = forecast.quantiles[:, -1] if width == 1 else np.quantile(ends, LEVELS, axis=1, method="nearest").T
    expected = quantiles[:, MEDIAN]
    enough = np.maximum(latest, expected) >= (FEWEST_FOR_GROWTH if is_whole(history.target) else 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = np.where(enough & (latest > 0), np.log(expected / latest) / days, np.nan)
        doubling = np.log(2) / rate
        change = np.where(enough & (earlier > 0), cycle * usual[:, 0] / earlier - 1, np.nan)
    lower, upper = interval(quantiles, 95)
    course = trailing_mean(np.concatenate([recent, forecast.median], axis=1), cycle)[:, cycle:]
    peaks = enough & (course.max(axis=1) > _CLEAR_PEAK * np.maximum(usual[:, 0], course[:, -1]))
    return pd.DataFrame(
        {
            "latest": latest,
            "latest_change": change,
            "expected": expected,
            "lower": lower,
            "upper": upper,
            "chance_of_rise": (ends > latest[:, None]).mean(axis=1),
            "peak_step": np.where(peaks, course.argmax(axis=1) + 1, 0),
            "growth": np.expm1(WEEK * rate),
            "doubling_days": np.where(np.isfinite(doubling) & (doubling != 0), doubling, np.nan),
        },
        index=pd.Index(forecast.regions, name="region"),
    )


def summed_quantiles(forecast: Forecast) -> Floats:
    """Quantiles (regions, steps, levels) of the sum up to each step. Quantiles themselves cannot be added."""
    sums = np.quantile(forecast.sample_paths().cumsum(axis=1), LEVELS, axis=-1, method="nearest")
    return np.concatenate([forecast.quantiles[:, :1], np.moveaxis(sums, 0, -1)[:, 1:]], axis=1)


@dataclass(frozen=True)
class Units:
    """How one region's counts are shown."""

    factor: float = 1.0  # 100,000 / population for a rate
    opening: float | None = None  # the running total at the origin, if counts are shown as cumulative

    def quantiles(self, forecast: Forecast) -> Floats:
        """(steps, levels), for a forecast of one region."""
        counts = forecast.quantiles if self.opening is None else self.opening + summed_quantiles(forecast)
        return self.factor * counts[0]

    def chance_of_passing(self, forecast: Forecast, threshold: float) -> float:
        """The share of sample paths that are above the threshold at any step."""
        paths = forecast.sample_paths()[0]
        counts = paths if self.opening is None else self.opening + paths.cumsum(axis=0)
        return float((self.factor * counts > threshold).any(axis=0).mean())
