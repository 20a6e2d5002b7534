"""What the default network reads. Arrays are (..., regions, periods) of log(1 + count).

A feature at a period uses that period and earlier ones alone, and none depends on a region's name.
"""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple, Self, cast

import numpy as np

from epivane.core.arrays import Floats, Integers, at, lagged, previous_index, trailing_max, trailing_mean

CALENDAR, SEASON = slice(-9, None), slice(-4, None)  # positions among the features
_YEAR = 365.25  # days
_YEAR_END = (-17.5, -10.5, -3.5, 3.5, 10.5)  # days from the new year, when holidays bend reporting
_MEMORY = 200  # periods, for which an earlier wave counts
_DELAYS = (0.1, 0.27, 0.28, 0.18, 0.11, 0.06)  # shares of the target that follow its lead by 0, 1, 2... periods

Mean = Callable[[Floats, int], Floats]
Cells = tuple[Integers, ...]  # rows and periods; () is all of them


class Input(NamedTuple):
    name: str  # {lead} stands for the leading signal
    lag: int | None = None  # periods before the last report; None if it sums up many
    is_measured: bool = True  # and is not the calendar or a flag


GROWTH, SIZE, RAGGEDNESS = "Growth here", "Size of the count", "Raggedness of the curve"
BELOW_PEAK, COMMON_GROWTH = "Distance below the year's peak", "Growth in all regions"
LEAD_GROWTH, LEAD_RATIO, GAPS = "Growth of {lead}", "Level of {lead} in proportion", "Gaps, or a short history"
AGAINST_RECORD = "Height against earlier waves"
# In the order of `features`.
INPUTS = (
    *(Input(GROWTH, lag) for lag in range(8)),
    *map(Input, (SIZE, SIZE, BELOW_PEAK, "Rise since the last trough", "Height against the recent mean")),
    *[Input(RAGGEDNESS)] * 2,
    Input(GAPS, is_measured=False),
    *(Input(COMMON_GROWTH, lag) for lag in range(4)),
    *[Input("Stage of the wave in all regions")] * 2,
    *(Input(LEAD_GROWTH, lag) for lag in range(5)),
    *[Input(LEAD_RATIO)] * 2,
    Input("Growth of {lead} in all regions", 0),
    Input(GAPS, is_measured=False),
    *[Input(AGAINST_RECORD)] * 3,
    Input("Height against earlier waves in all regions"),
    *[Input(LEAD_RATIO)] * 3,
    *[Input(LEAD_GROWTH)] * 2,
    *[Input("New-year holidays", is_measured=False)] * len(_YEAR_END),
    *[Input("Season", is_measured=False)] * 4,
)


class Trend:
    """What several features need of one signal, worked out once."""

    def __init__(self, logs: Floats) -> None:
        self.logs, self.is_known = logs, np.isfinite(logs)
        last = previous_index(self.is_known)
        self.level = at(logs, last)  # as `held`
        # For each period since the last known value.
        self.changes = (logs - lagged(self.level, 1)) / (np.arange(logs.shape[-1]) - lagged(last.astype(np.float64), 1))

    @classmethod
    def with_lead(cls, logs: Floats, lead: Floats | None) -> tuple[Self, Self]:
        """No leading signal is one unknown row, which broadcasts against any regions."""
        return cls(logs), cls(np.full((1, logs.shape[-1]), np.nan) if lead is None else lead)

    @cached_property
    def counts(self) -> Floats:
        return np.expm1(self.level)

    @cached_property
    def common(self) -> Floats:
        """The regions' mean change (..., 1, periods), weighted towards those whose counts are less noisy."""
        return _common_mean(self.changes.clip(-1.5, 1.5), np.expm1(np.fmin(self.logs, lagged(self.logs, 1))))


def features(
    logs: Floats, lead: Floats | None, day_of_year: Floats | None, mean: Mean = trailing_mean, cells: Cells = ()
) -> Floats:
    """(..., regions, periods, features)[cells], each scaled to be near 1 in size, and 0 where unknown."""
    own, leading = Trend.with_lead(logs, lead)
    day_of_year = np.full(logs.shape[-1], np.nan) if day_of_year is None else day_of_year
    recent = [*_own(own, mean), *_common(own.common, mean), *_leading(own, leading, mean)]
    columns = np.broadcast_arrays(*recent, *_records(own), *_foretold(own, leading), *_calendar(day_of_year))
    return squashed([column[cells] for column in columns])


def format_1_mean(values: Floats, periods: int) -> Floats:
    """The trailing mean that networks saved in format 1 were trained on: it drops the earlier sum's fraction."""
    earlier = lagged(np.nancumsum(values, axis=-1), periods, 0)
    counts = np.isfinite(values).cumsum(axis=-1, dtype=np.float64)
    known = (counts - lagged(counts, periods, 0)).clip(min=1)
    return trailing_mean(values, periods) + (earlier - np.trunc(earlier)) / known


def squashed(columns: list[Floats]) -> Floats:
    """2.5 tanh(x / 2.5), so that a wild input is not extrapolated wildly. In place, to save memory."""
    stacked = np.stack(np.broadcast_arrays(*columns), axis=-1, dtype=np.float32)
    stacked[np.isnan(stacked)] = 0
    stacked /= 2.5
    np.tanh(stacked, out=stacked)
    stacked *= 2.5
    return cast(Floats, stacked)


def targets(logs: Floats, ahead: Integers) -> Floats:
    """The change from each period to each of those `ahead` of it: (..., regions, periods, steps)."""
    return np.stack([lagged(logs, -step) - logs for step in ahead], axis=-1)


def _own(own: Trend, mean: Mean) -> list[Floats]:
    level, changes = own.level, own.changes
    roughness = np.abs(changes - lagged(changes, 1))
    return [
        *_recent(2 * changes, 8),
        level / 3 - 1.5,
        2 * np.exp(-level / 2),  # the size of Poisson noise
        (level - trailing_max(level, 52)) / 2,
        (level + trailing_max(-level, 26)) / 2,  # above the last trough
        level - mean(level, 13),
        3 * mean(roughness, 8) - 1,
        3 * mean(roughness, 26) - 1,
        np.isnan(lagged(level, 6)).astype(np.float64),  # the series is young
    ]


def _common(changes: Floats, mean: Mean) -> list[Floats]:
    level = changes.cumsum(axis=-1)
    return [*_recent(3 * changes, 4), (level - trailing_max(level, 52)) / 2, level - mean(level, 13)]


def _leading(own: Trend, lead: Trend, mean: Mean) -> list[Floats]:
    ratio = against_lead(own, lead)  # when unusually high, the target has yet to catch up
    return [
        *_recent(2 * lead.changes, 5),
        2 * (ratio - mean(ratio, 6)),
        ratio - mean(ratio, 20),
        3 * lead.common,
        lead.is_known.astype(np.float64),
    ]


def against_lead(own: Trend, lead: Trend) -> Floats:
    """The log of the leading signal two periods earlier over the target."""
    return lagged(lead.level, 2) - own.level if lead.is_known.any() else lead.level


def _records(own: Trend) -> list[Floats]:
    """With no population to go by, earlier waves say how much room this one has left."""
    level, counts = own.level, own.counts
    height = level - lagged(trailing_max(level, _MEMORY), 8)
    burden = np.log1p(trailing_mean(counts, 13))
    columns = (
        height,
        burden - lagged(trailing_max(burden, _MEMORY), 13),
        level - np.log1p(trailing_mean(counts, 104)),
        _common_mean(height, counts),
    )
    return [column / 1.5 for column in columns]


def _foretold(own: Trend, lead: Trend) -> list[Floats]:
    """The target as a share of the leading signal's last few periods, as deaths are of cases."""
    if not lead.is_known.any():
        return [lead.logs] * 5
    level, leading, changes = own.level, lead.counts, lead.changes
    growth = np.nan_to_num(0.5 * changes + 0.3 * lagged(changes, 1)).clip(-0.55, 0.55)

    def due(ahead: int) -> Floats:
        known = (lagged(leading, lag, 0) for lag in range(len(_DELAYS) - ahead))
        continued = (leading * np.exp(growth * step) for step in range(ahead, 0, -1))
        return sum((share * each for share, each in zip(_DELAYS, (*continued, *known), strict=True)), np.zeros(1))

    now, counts = due(0), own.counts
    latest, usual = ((trailing_mean(counts, span) + 0.3 / span) / (trailing_mean(now, span) + 1) for span in (3, 8))
    expected = np.log1p(usual * now)
    return [
        3 * (np.log1p(latest * now) - level),
        3 * (expected - level),
        2 * np.log(usual / lagged(usual, 3)),
        4 * (np.log1p(usual * due(1)) - expected),
        2 * (np.log1p(usual * due(3)) - expected),
    ]


def _calendar(day_of_year: Floats) -> list[Floats]:
    from_new_year = (day_of_year + _YEAR / 2) % _YEAR - _YEAR / 2
    angle = 2 * np.pi * day_of_year / _YEAR
    return [
        *(np.exp(-(((from_new_year - day) / 5.6) ** 2)) for day in _YEAR_END),
        *(wave(turns * angle) for turns in (1, 2) for wave in (np.sin, np.cos)),
    ]


def held(logs: Floats) -> Floats:
    """Each gap filled with the last known value, which, unlike interpolation, looks only back."""
    return at(logs, previous_index(np.isfinite(logs)))


def _common_mean(values: Floats, counts: Floats) -> Floats:
    weights = np.where(np.isfinite(values), counts / (counts + 30), 0)
    return np.nansum(weights * values, axis=-2, keepdims=True) / (weights.sum(axis=-2, keepdims=True) + 0.1)


def _recent(series: Floats, periods: int) -> list[Floats]:
    return [lagged(series, lag) for lag in range(periods)]


def lead_strength(logs: Floats, other: Floats) -> float:
    """How much better `other`'s growth foretells the target's than the target's foretells it."""
    own, theirs = (series - lagged(series, 2) for series in (logs, other))
    return _correlation(theirs, lagged(own, -2)) - _correlation(own, lagged(theirs, -2))


def _correlation(first: Floats, second: Floats) -> float:
    both = np.isfinite(first + second) & (first != 0) & (second != 0)  # flat stretches say nothing
    if both.sum() < 12:
        return 0.0
    first, second = (series[both] - series[both].mean() for series in (first, second))
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) + 1e-12))
