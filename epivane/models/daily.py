"""Daily forecasts as a weekly trend, times the weekday rhythm, with day-to-day noise."""

from dataclasses import replace

import numpy as np

from epivane.core.arrays import Floats, Integers, is_whole, known_mean, lagged, trailing_mean
from epivane.core.panel import Panel
from epivane.core.quantiles import LEVELS, MEDIAN
from epivane.core.steps import WEEK, Step
from epivane.models.base import Projection

_RHYTHM_WEEKS = 6
_NOISE_WEEKS = 8
# Day-to-day noise has heavier tails than a normal curve: a logistic one, scaled to a mean size of 1.
_NOISE_QUANTILES = np.log(np.array(LEVELS) / (1 - np.array(LEVELS))) / (2 * np.log(2))


def _by_week(values: Floats) -> Floats:
    """(regions, weeks, 7), in weeks that end on the last day."""
    weeks = values.shape[1] // WEEK
    return values[:, values.shape[1] - weeks * WEEK :].reshape(len(values), weeks, WEEK)


def in_weeks(panel: Panel) -> Panel:
    """Seven-day totals that end on the origin, whatever its weekday, so that the newest days count."""
    values = {}
    for name, daily in panel.values.items():
        days = _by_week(daily)
        total = np.where(np.isfinite(days).sum(axis=-1) >= 5, WEEK * known_mean(days, axis=-1), np.nan)
        whole = np.where(np.isnan(days).any(axis=-1), np.rint(total), days.sum(axis=-1))
        values[name] = days[..., -1] if name in panel.levels else whole
    dates = panel.dates[len(panel.dates) % WEEK + WEEK - 1 :: WEEK]
    return replace(panel, dates=dates, step=Step.WEEK, values=values, donors=None)


def weekday_rhythm(values: Floats) -> Floats:
    """Each of the next seven days' count against an average day's: (regions, 7), with mean 1."""
    trend = lagged(trailing_mean(values, WEEK), -(WEEK // 2))
    trend = np.where(np.isnan(trend), trailing_mean(values, WEEK), trend)  # the last three days
    days, trends = (_by_week(series)[:, -_RHYTHM_WEEKS:] for series in (values, trend))
    ratios = days / np.where(trends > 0, trends, np.nan)
    weights = np.isfinite(ratios) * 0.7 ** np.arange(days.shape[1])[::-1, None]  # habits of reporting change
    rhythm = (weights * np.nan_to_num(ratios)).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-9)
    rhythm = np.where(weights.any(axis=1), rhythm, 1)
    # Keep the part of the pattern that Poisson noise in so few counts would not explain.
    chance = WEEK / (np.nansum(days * weights, axis=(1, 2)) + 1e-9)
    kept = (1 - chance / (rhythm.var(axis=1) + 1e-9)).clip(0, 1).round(2)[:, None]
    rhythm = 1 + kept * (rhythm - 1)
    return rhythm / rhythm.mean(axis=1, keepdims=True).clip(min=1e-9)


def _noise(values: Floats) -> Floats:
    """The mean error (regions, 7) of sharing out recent weeks by the rhythm known before each.

    It is measured on the square root of a day's count over the average day's, which a late report can move
    by no more than sqrt(7). On a log scale one zero would make the noise enormous.
    """
    errors = []
    for weeks_back in range(min(_NOISE_WEEKS, values.shape[1] // WEEK - 1)):
        end = values.shape[1] - WEEK * weeks_back
        days, rhythm = values[:, end - WEEK : end], weekday_rhythm(values[:, : end - WEEK][:, -10 * WEEK :])
        average = known_mean(days, axis=1)[:, None]
        errors.append(np.abs(np.sqrt(days / np.where(average > 0, average, np.nan)) - np.sqrt(rhythm)))
    by_weekday = known_mean(np.stack(errors), axis=0)
    # Eight weeks say little about one weekday, so the others have half the say.
    return np.nan_to_num(np.sqrt((by_weekday**2 + known_mean(by_weekday**2, axis=1)[:, None]) / 2))


def blending(wanted: Floats | Integers, known: Integers) -> Floats:
    """The matrix (wanted, known) that interpolates values at the known positions."""
    return np.stack([np.interp(wanted, known, unit) for unit in np.eye(len(known))], axis=1)


def blended_correlation(blend: Floats, correlation: Floats) -> Floats:
    covariance = blend @ correlation @ blend.T
    return covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))


def in_days(weekly: Projection, history: Panel, horizon: int) -> Projection:
    """From a forecast of the weeks that `in_weeks` makes."""
    weeks = weekly.quantiles.shape[1]
    last = in_weeks(history).target[:, -1, None, None]
    start = np.where(np.isnan(last), weekly.quantiles[:, :1], last)
    logs = np.log1p(np.concatenate([start, weekly.quantiles], axis=1))  # (regions, 1 + weeks, levels)

    # A week's total stands at its middle day, and a level at its last. `blend` is (days, 1 + weeks).
    position = (np.arange(1, horizon + 1) + (0 if history.is_level else WEEK // 2)) / WEEK
    blend = blending(position, np.arange(weeks + 1))
    trend = np.expm1(blend @ logs)
    correlation = blended_correlation(blend[:, 1:], weekly.correlation)
    if history.is_level:
        return Projection(trend, correlation)

    weekdays = np.arange(horizon) % WEEK
    roots = np.sqrt(trend / WEEK * weekday_rhythm(history.target)[:, weekdays, None])
    median = roots[..., MEDIAN, None]
    measured = _noise(history.target)[:, weekdays, None] * np.sqrt(trend[..., MEDIAN, None] / WEEK)
    poisson = 0.4 * median.clip(max=1) if is_whole(history.target) else 0  # the least that a count can have
    noise = np.maximum(measured, poisson) * _NOISE_QUANTILES
    spread = np.sign(_NOISE_QUANTILES) * np.hypot(roots - median, noise)
    noise_share = (noise**2).sum(axis=-1) / (spread**2).sum(axis=-1).clip(min=1e-12)
    return Projection((median + spread).clip(min=0) ** 2, correlation, noise_share.clip(0, 1))
