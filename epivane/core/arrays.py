"""Array types, and operations along time (the last axis) that respect missing values."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]
Mask = NDArray[np.bool_]


def read_only(values: Floats) -> Floats:
    copy = np.array(values, dtype=np.float64)
    copy.flags.writeable = False
    return copy


def is_whole(values: Floats) -> bool:
    """Whether every known value is a whole number, as counts of people are."""
    return not (np.abs(values - np.rint(values)) > 0).any()


def lagged(values: Floats, periods: int, fill: float = np.nan) -> Floats:
    """The value `periods` earlier, or later if negative."""
    result, length = np.empty(values.shape), values.shape[-1]
    kept = max(length - abs(periods), 0)
    if periods >= 0:
        result[..., : length - kept], result[..., length - kept :] = fill, values[..., :kept]
    else:
        result[..., :kept], result[..., kept:] = values[..., length - kept :], fill
    return result


def previous_index(mask: Mask) -> Integers:
    """The last position, at or before each one, where `mask` holds; -1 if there is none."""
    return np.maximum.accumulate(np.where(mask, np.arange(mask.shape[-1]), -1), axis=-1)


def next_index(mask: Mask) -> Integers:
    """The first position, at or after each one, where `mask` holds; the length if there is none."""
    return mask.shape[-1] - 1 - previous_index(mask[..., ::-1])[..., ::-1]


def at(values: Floats, index: Integers) -> Floats:
    """Each row's values at that row's positions; NaN for a position outside the row."""
    length = values.shape[-1]
    row_starts = np.arange(0, values.size, length).reshape(*values.shape[:-1], 1)
    found = values.take(index + row_starts, mode="clip")  # quicker than take_along_axis
    found[(index < 0) | (index >= length)] = np.nan
    return found


def known_mean(values: Floats, axis: int) -> Floats:
    """The mean of the known values; NaN, without a warning, where there are none."""
    count = np.isfinite(values).sum(axis)
    return np.nansum(values, axis) / np.where(count > 0, count, np.nan)


def running_count(mask: Mask) -> Floats:
    """How often `mask` has held, up to and including each position."""
    return mask.astype(np.int32).cumsum(axis=-1, dtype=np.int32).astype(np.float64)  # adding floats is slower


def trailing_mean(values: Floats, periods: int) -> Floats:
    """The mean of the known values among the last `periods`, at each position."""
    sums = np.nancumsum(values, axis=-1)
    counts = running_count(np.isfinite(values))
    count = counts - lagged(counts, periods, 0)
    return (sums - lagged(sums, periods, 0)) / np.where(count > 0, count, np.nan)


def trailing_max(values: Floats, periods: int) -> Floats:
    """The largest known value among the last `periods`, at each position."""
    covered = 1
    while covered < periods:
        reach = min(covered, periods - covered)
        values = np.fmax(values, lagged(values, reach))
        covered += reach
    return values


def interpolated(values: Floats) -> Floats:
    """Gaps bridged by straight lines, and each end held at the nearest known value."""
    known = np.isfinite(values)
    left, right = previous_index(known), next_index(known)
    before, after = at(values, left), at(values, right)
    share = (np.arange(values.shape[-1]) - left) / np.maximum(right - left, 1)
    bridged = before + share * (after - before)
    return np.where(np.isnan(bridged), np.fmax(before, after), bridged)
