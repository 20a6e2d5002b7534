"""Where in a wave each date lay, judged with hindsight."""

import numpy as np
from numpy.typing import NDArray

from epivane.core.arrays import known_mean, lagged, trailing_max, trailing_mean
from epivane.core.panel import Panel
from epivane.models.curves import count_scale, logged

PHASES = ("growing", "near a peak", "declining", "flat or few cases")
_CLEAR_GROWTH = 0.05  # a week, on the log scale
_PEAK_REACH = 5  # weeks on each side, over which it is the highest
_PEAK_HEIGHT = np.log(1.25)  # above the lowest on each side
_FEWEST = 10  # a week; below it, a change is chance


def phases(truth: Panel) -> NDArray[np.str_]:
    """(regions, dates). In monthly data, read months for weeks."""
    week = truth.step.per_week
    weekly = lagged(trailing_mean(truth.target, week), -(week // 2)) * (1 if truth.is_level else week)
    logs = logged(weekly, count_scale(truth.target))
    smooth = known_mean(np.stack([lagged(logs, week), logs, logs, lagged(logs, -week)]), axis=0)
    growth = known_mean(np.stack([smooth - lagged(smooth, week), lagged(smooth, -week) - smooth]), axis=0)

    reach = _PEAK_REACH * week
    is_peak = np.ones(smooth.shape, bool)
    for side in (slice(None), slice(None, None, -1)):
        curve = smooth[:, side]
        is_highest = curve >= trailing_max(curve, reach + 1)
        is_peak &= (is_highest & (curve + trailing_max(-curve, reach + 1) >= _PEAK_HEIGHT))[:, side]
    near_peak = np.any([lagged(is_peak.astype(np.float64), lag, 0) for lag in range(-week, week + 1)], axis=0)
    growing, peak, declining, flat = PHASES
    cases = [~(smooth >= np.log1p(_FEWEST)), near_peak, growth > _CLEAR_GROWTH, growth < -_CLEAR_GROWTH]
    return np.select(cases, [flat, peak, growing, declining], flat)
