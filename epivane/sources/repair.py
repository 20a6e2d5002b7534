"""Telling reporting artefacts from the epidemic. docs/data.md gives the rules in words.

Arrays are (regions, periods). Callers cut them at the forecast date first, so a rule may look both ways.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from epivane.core.arrays import (
    Floats,
    Integers,
    Mask,
    at,
    is_whole,
    lagged,
    next_index,
    previous_index,
    trailing_max,
    trailing_mean,
)
from epivane.core.steps import WEEK, Step

IMPLAUSIBLE_SILENCE = 20  # counts expected in a run of zeros, from which the zeros are not believed
LONGEST_ESTIMATE = 3  # days
DUMP_RATIO = 3  # to the largest count on either side
SMALLEST_DUMP = 50  # counts above that largest one


class Oddity(IntEnum):
    NONE = 0
    UNREPORTED = 1
    CATCH_UP = 2  # the report that ends an unreported stretch and covers it
    CORRECTION = 3
    DUMP = 4


@dataclass(frozen=True)
class Repair:
    values: Floats  # NaN where nothing sound is known
    flags: Integers  # of Oddity


def repair_levels(reported: Floats) -> Repair:
    flags = np.select([reported < 0, np.isnan(reported)], [Oddity.CORRECTION, Oddity.UNREPORTED])
    return Repair(np.where(reported < 0, np.nan, reported), flags)


def repair_counts(reported: Floats, step: Step, totals: Floats | None = None) -> Repair:
    """`totals` are the running totals that the counts came from, if they did."""
    runs = _Runs(reported)
    cycle = WEEK if step is Step.DAY else 1
    usual = _usual_rate(reported, runs, cycle)

    expected = np.minimum(usual, at(reported, runs.opened)) * np.minimum(runs.length, cycle)
    false_zero = (reported == 0) & (expected >= IMPLAUSIBLE_SILENCE)
    if step is Step.DAY:
        false_zero &= ~_routine_zeros(reported, runs)
    # After a blank in a running total, the next report is certain to cover the blank.
    owed = np.zeros(reported.shape, bool)
    if totals is not None:
        owed = np.isnan(totals) & (previous_index(np.isfinite(totals)) >= 0)

    sharing = false_zero | owed | runs.is_report
    shares = runs.total(sharing)
    report = at(reported, runs.closed)
    # A report for n periods is about n times the usual one. Believe it from sqrt(n), halfway in ratio.
    large_enough = report >= usual * (runs.length + 1) / np.sqrt(shares)
    caught_up = sharing & (shares > 1) & (report > 0) & (large_enough | (runs.total(owed) > 0))

    values = np.where(false_zero | (reported < 0), np.nan, reported)
    rounded = np.floor if is_whole(reported) else np.positive
    turn = runs.so_far(sharing)
    share = rounded(report * turn / shares) - rounded(report * (turn - 1) / shares)  # these add up exactly
    values = np.where(caught_up, share, values)

    dumps = np.zeros(values.shape, bool)
    for _ in range(2):  # a dump hides a smaller one that follows it
        dumps |= _dumps(values, runs, step)
        values = np.where(dumps | (caught_up & (runs.total(dumps) > 0)), np.nan, values)
    if step is Step.DAY:
        values = np.where(_short_gaps(values, runs), rounded(_estimates(values)), values)

    opening = previous_index(np.isfinite(reported)) < 0
    if totals is not None:  # the first total is no period's count, but it was reported
        opening &= np.isfinite(totals)
    else:
        opening[:] = False
    flags = np.select(
        [dumps, reported < 0, caught_up & runs.is_report, false_zero | (np.isnan(reported) & ~opening)],
        [Oddity.DUMP, Oddity.CORRECTION, Oddity.CATCH_UP, Oddity.UNREPORTED],
    )
    return Repair(values, flags)


class _Runs:
    """Each series cut into runs: any zeros and blanks, then the report that ends them."""

    def __init__(self, reported: Floats) -> None:
        self.is_report: Mask = np.nan_to_num(reported) != 0
        self.closed = next_index(self.is_report)  # this run's report; past the end if still awaited
        self.opened = np.full(reported.shape, -1)  # the report before this run
        self.opened[:, 1:] = previous_index(self.is_report)[:, :-1]
        self.length = self.closed - self.opened - 1  # the silent periods

    def so_far(self, mask: Mask) -> Floats:
        """How often `mask` holds in this run, up to and including each period."""
        counts = mask.cumsum(axis=1, dtype=np.float64)
        return counts - np.nan_to_num(at(counts, self.opened))

    def total(self, mask: Mask) -> Floats:
        """How often `mask` holds in this run; NaN for a run with no report yet."""
        return at(self.so_far(mask), self.closed)


def _usual_rate(reported: Floats, runs: _Runs, cycle: int) -> Floats:
    """Counts per period before each run: the lower of the last two cycles, so that one spike is no level."""
    rate = at(np.where(reported > 0, reported, np.nan), runs.closed) / (runs.length + 1)
    recent = trailing_mean(rate, cycle)
    return at(np.minimum(recent, lagged(recent, cycle)), runs.opened)


def _routine_zeros(reported: Floats, runs: _Runs) -> Mask:
    """Weekdays with no report three weeks running, which are the region's rhythm and not gaps."""
    quiet = ((reported == 0) & (runs.length < WEEK)).astype(np.float64)
    third = quiet * lagged(quiet, WEEK, 0) * lagged(quiet, 2 * WEEK, 0)
    routine = third + lagged(third, -WEEK, 0) + lagged(third, -2 * WEEK, 0)
    # A silence of a week or more is judged by the rhythm of the week before it.
    same_weekday = runs.opened - (runs.opened - np.arange(reported.shape[1])) % WEEK
    return np.where(runs.length < WEEK, routine, at(routine, same_weekday)) > 0


def _dumps(values: Floats, runs: _Runs, step: Step) -> Mask:
    # Until later counts confirm a spike it may be a real surge, so the bar is higher and needs a base.
    behind, ahead, lone_ratio, lone_base = (14, 7, 5, 10) if step is Step.DAY else (4, 2, 8, 20)
    before = at(trailing_max(values, behind), runs.opened)
    after = lagged(trailing_max(values[:, ::-1], ahead)[:, ::-1], -1)
    largest = np.fmax(before, after)
    stands_out = runs.is_report & (values > DUMP_RATIO * largest) & (values - largest >= SMALLEST_DUMP)
    confirmed = np.isfinite(before + after) & (np.arange(values.shape[1]) < values.shape[1] - ahead)
    return stands_out & (confirmed | ((values > lone_ratio * before) & (before >= lone_base)))


def _short_gaps(values: Floats, runs: _Runs) -> Mask:
    known = np.isfinite(values)
    gap = next_index(known) - previous_index(known) - 1
    return ~known & (gap <= LONGEST_ESTIMATE) & (runs.length < WEEK)


def _estimates(values: Floats) -> Floats:
    """The same weekday a week earlier, times the latest week-on-week growth; or else the recent mean."""
    last_known = previous_index(np.isfinite(values))
    recent = trailing_mean(values, WEEK)
    growth = np.clip((recent + 1) / (lagged(recent, WEEK) + 1), 0.5, 2)
    same_weekday = lagged(values, WEEK) * np.nan_to_num(at(growth, last_known), nan=1)
    return np.where(np.isnan(same_weekday), at(recent, last_known), same_weekday)
