"""Scores of forecasts, as the forecast hubs define them. Quantiles are on the last axis."""

from collections.abc import Sequence

import numpy as np

from epivane.core.arrays import Floats, Mask
from epivane.core.quantiles import LEVELS, interval


def weighted_interval_score(quantiles: Floats, truth: Floats, levels: Sequence[float] = LEVELS) -> Floats:
    """Twice the mean pinball loss. Lower is better; for a point forecast it is the absolute error."""
    errors = truth[..., None] - quantiles
    return 2 * ((np.array(levels) - (errors < 0)) * errors).mean(axis=-1)


def score_parts(quantiles: Floats, truth: Floats, levels: Sequence[float] = LEVELS) -> dict[str, Floats]:
    """WIS and the three parts that add up to it. Dispersion is what it would be if the median had come true."""
    median = quantiles[..., len(levels) // 2]
    score, dispersion = (weighted_interval_score(quantiles, outcome, levels) for outcome in (truth, median))
    return {
        "wis": score,
        "dispersion": dispersion,
        "overprediction": np.where(truth < median, score - dispersion, 0),
        "underprediction": np.where(truth > median, score - dispersion, 0),
    }


def bias(quantiles: Floats, truth: Floats, levels: Sequence[float] = LEVELS) -> Floats:
    """From -1, where every quantile is below the truth, to 1, where every one is above it.

    It is 1 - 2p, where p is the level of the first quantile, from the median outwards, that reaches the truth.
    """
    median, bounded = quantiles[..., len(levels) // 2], np.array([0, *levels, 1])
    at_or_below, below = (quantiles <= truth[..., None]).sum(axis=-1), (quantiles < truth[..., None]).sum(axis=-1)
    return 1 - 2 * np.select([truth < median, truth > median], [bounded[at_or_below], bounded[below + 1]], 0.5)


def log_score(quantiles: Floats, truth: Floats) -> Floats:
    """The same on log(1 + x), where small and large regions count alike."""
    return weighted_interval_score(np.log1p(quantiles), np.log1p(truth))


def covers(quantiles: Floats, truth: Floats, percent: int) -> Mask:
    """Whether the central interval holds the truth. Its bounds count as inside."""
    lower, upper = interval(quantiles, percent)
    return (lower <= truth) & (truth <= upper)


def point_scores(predicted: Floats, truth: Floats) -> dict[str, float]:
    """`mape` is in percent, over the truths that are not 0. It and `r2` are NaN where undefined."""
    errors, counted = np.abs(predicted - truth), truth != 0
    squared, variance = float(np.mean(errors**2)), float(truth.var())
    return {
        "rmse": squared**0.5,
        "mse": squared,
        "mae": float(errors.mean()),
        "mape": float(100 * np.mean(errors[counted] / np.abs(truth[counted]))) if counted.any() else np.nan,
        "r2": 1 - squared / variance if variance else np.nan,
    }
