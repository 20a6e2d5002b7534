"""What a sequence network reads. Arrays are (..., regions, periods) of log(1 + count), and only look back."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from epivane.core.arrays import Floats, Integers, lagged, trailing_max, trailing_mean
from epivane.core.steps import WEEK
from epivane.models.curves import Curves
from epivane.models.daily_levels import DailyLevels
from epivane.models.features import (
    BELOW_PEAK,
    COMMON_GROWTH,
    GAPS,
    GROWTH,
    LEAD_GROWTH,
    LEAD_RATIO,
    RAGGEDNESS,
    SIZE,
    Input,
    Trend,
    against_lead,
    held,
    squashed,
)

_LIKENESS_PERIODS = 26
_TURN = "Change in growth"
# In the order of `_of_counts` and `_of_levels`.
_COUNT_CHANNELS = (GROWTH, SIZE, SIZE, BELOW_PEAK, RAGGEDNESS, COMMON_GROWTH, LEAD_GROWTH, LEAD_RATIO, GAPS)
_LEVEL_CHANNELS = (GROWTH, GROWTH, _TURN, _TURN, _TURN, RAGGEDNESS, SIZE, BELOW_PEAK, GAPS)


def sequences(curves: Curves, lead: int, window: int, peers: int = 0) -> Floats:
    """The window that ends at each period: (..., regions, periods, window, channels), 0 where unknown."""
    channels = _of_levels(curves) if isinstance(curves, DailyLevels) else _of_counts(curves.logs, curves.leading(lead))
    own = _trailing(squashed(channels), window)
    if not peers:
        return own
    others, likeness = most_alike(Trend(curves.logs).changes, peers)  # (..., regions, periods, peers)
    # A peer's growth is read over the whole window, though the peer is chosen at its end.
    theirs = np.stack([np.take_along_axis(own[..., 0], others[..., [peer]], axis=-3) for peer in range(peers)], axis=-1)
    likeness = np.broadcast_to(likeness[..., None, :], theirs.shape)
    return np.concatenate([own, theirs * (likeness > 0), likeness], axis=-1, dtype=own.dtype)


def sequence_inputs(curves: Curves, window: int, peers: int) -> list[Input]:
    names = [*(_LEVEL_CHANNELS if isinstance(curves, DailyLevels) else _COUNT_CHANNELS)]
    names += ["Growth in like regions"] * peers + ["Likeness of other regions"] * peers
    return [Input(name, lag, name != GAPS) for lag in reversed(range(window)) for name in names]


def _of_counts(logs: Floats, lead: Floats | None) -> list[Floats]:
    """Growth first, and each scaled to be near 1 in size."""
    own, leading = Trend.with_lead(logs, lead)
    level, growth, ratio = own.level, own.changes, against_lead(own, leading)
    return [
        2 * growth,
        level / 3 - 1.5,
        2 * np.exp(-level / 2),  # the size of Poisson noise
        (level - trailing_max(level, 52)) / 2,
        3 * trailing_mean(np.abs(growth - lagged(growth, 1)), 8) - 1,
        3 * own.common,
        2 * leading.changes,
        2 * (ratio - trailing_mean(ratio, 6)),
        own.is_known.astype(np.float64),
    ]


def _of_levels(curves: DailyLevels) -> list[Floats]:
    level, growth, wavering = held(curves.logs), curves.growth, curves.wavering
    this_week = trailing_mean(growth, WEEK)
    return [
        2 * WEEK * this_week,
        growth / wavering / 2,
        (growth - lagged(growth, 1)) / wavering / 2,
        (growth - this_week) / wavering / 2,
        2 * WEEK * (this_week - lagged(this_week, WEEK)),
        (np.log(wavering) + 4) / 2,
        level / 3 - 1.5,
        (level - trailing_max(level, 52 * WEEK)) / 2,
        np.isfinite(curves.logs).astype(np.float64),
    ]


def most_alike(growth: Floats, peers: int) -> tuple[Integers, Floats]:
    """At each period, the other regions whose recent growth has the highest cosine with a region's own.

    Gives their rows and that cosine, best first. Where too few regions have a positive one, it is 0.
    """
    recent = _trailing(np.nan_to_num(growth).clip(-1, 1)[..., None], _LIKENESS_PERIODS)[..., 0]
    others = np.zeros((*growth.shape, peers), np.int64)
    likeness = np.zeros(others.shape)
    for period in range(growth.shape[-1]):
        curves = recent[..., period, :].astype(np.float32)
        curves /= np.linalg.norm(curves, axis=-1, keepdims=True) + 1e-6
        cosines = curves @ curves.swapaxes(-1, -2)
        np.einsum("...ii->...i", cosines)[:] = 0
        for peer in range(peers):
            best = cosines.argmax(axis=-1, keepdims=True)
            others[..., period, peer] = best[..., 0]
            likeness[..., period, peer] = np.take_along_axis(cosines, best, axis=-1)[..., 0]
            np.put_along_axis(cosines, best, 0, axis=-1)
    return others, likeness


def _trailing(series: Floats, window: int) -> Floats:
    """(..., periods, channels) -> (..., periods, window, channels), with zeros before the start."""
    before = np.zeros((*series.shape[:-2], window - 1, series.shape[-1]), series.dtype)
    return sliding_window_view(np.concatenate([before, series], axis=-2), window, axis=-2).swapaxes(-1, -2)
