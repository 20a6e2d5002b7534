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
    running_count,
    trailing_max,
    trailing_mean,
)
from epivane.core.steps import WEEK, Step

IMPLAUSIBLE_SILENCE = 20  # counts expected in a run of zeros, from which the zeros are not believed
LONGEST_ESTIMATE = 3  # days
COLLAPSE_RATIO = 10  # a steady epidemic does not fall this many times over in one week
SMALLEST_COLLAPSE = 50  # counts a week before the fall
LONGEST_COLLAPSE = 8  # weeks, after which the trickle is believed
DUMP_RATIO = 3  # to the largest count on either side
SMALLEST_DUMP = 50  # counts above that largest one
UNFINISHED_SHARE = 0.6  # of what the weeks before lead one to expect
LONE_UNFINISHED_SHARE = 0.35  # where the other regions did not fall too, so that the table was not cut short
SMALLEST_UNFINISHED = 30  # counts expected
_CELLS_AT_ONCE = 100_000


class Oddity(IntEnum):
    NONE = 0
    UNREPORTED = 1
    CATCH_UP = 2  # the report that ends an unreported stretch and covers it
    INCOMPLETE = 3  # a trickle where a full report was due
    CORRECTION = 4
    DUMP = 5
    SUPPRESSED = 6  # a small count that the table withholds
    PROVISIONAL = 7  # the table marks it as incomplete
    UNFINISHED = 8  # the last period, which fell as none before it did
    UNDONE = 9  # any of these, used as reported at the user's wish


@dataclass(frozen=True)
class Repair:
    values: Floats  # NaN where nothing sound is known
    flags: Integers  # of Oddity


def repair_levels(reported: Floats) -> Repair:
    flags = np.select([reported < 0, np.isnan(reported)], [Oddity.CORRECTION, Oddity.UNREPORTED])
    return Repair(np.where(reported < 0, np.nan, reported), flags)


def repair_counts(reported: Floats, step: Step, totals: Floats | None = None) -> Repair:
    """`totals` are the running totals that the counts came from, if they did."""
    rounded = np.floor if is_whole(reported) else np.positive
    # A few regions at a time, so that the many passes over them stay within the processor's cache.
    size = max(_CELLS_AT_ONCE // reported.shape[1], 1)
    batches = [slice(first, first + size) for first in range(0, len(reported), size)]
    parts = [
        _repair_counts(reported[rows], step, None if totals is None else totals[rows], rounded) for rows in batches
    ]
    values, flags = np.concatenate([part.values for part in parts]), np.concatenate([part.flags for part in parts])
    if step is not Step.MONTH:
        collapsed = _collapses(values, step.per_week)
        values[collapsed] = np.nan
        flags[collapsed & (flags != Oddity.DUMP) & (flags != Oddity.CORRECTION)] = Oddity.INCOMPLETE
    return Repair(values, flags)


def _repair_counts(reported: Floats, step: Step, totals: Floats | None, rounded: np.ufunc) -> Repair:
    runs = _Runs(reported)
    if step is Step.DAY and totals is None:  # a table of working days has no rows for weekends
        blanks = np.isnan(reported)
        reported = np.where(_routine(blanks, runs, blanks & (runs.length < WEEK)), 0, reported)
    cycle = step.per_week
    usual = _usual_rate(reported, runs, cycle)

    last_count = at(at(reported, previous_index(reported > 0)), runs.opened)
    expected = np.minimum(usual, last_count) * np.minimum(runs.length, cycle)
    false_zero = (reported == 0) & (expected >= IMPLAUSIBLE_SILENCE)
    if step is Step.DAY:
        false_zero &= ~_routine(reported == 0, runs, false_zero)
    # After a blank in a running total, the next report is certain to cover the blank.
    owed = np.zeros(reported.shape, bool)
    if totals is not None:
        owed = np.isnan(totals) & (previous_index(np.isfinite(totals)) >= 0)

    sharing = false_zero | owed | runs.is_report
    turn = runs.so_far(sharing)
    shares = at(turn, runs.closed)
    report = at(reported, runs.closed)
    # A report for n periods is about n times the usual one. Believe it from sqrt(n), halfway in ratio.
    large_enough = report >= usual * (runs.length + 1) / np.sqrt(shares)
    caught_up = sharing & (shares > 1) & (report > 0) & (large_enough | runs.has(owed))

    values = np.where(false_zero | (reported < 0), np.nan, reported)
    report, turn, shares = report[caught_up], turn[caught_up], shares[caught_up]
    values[caught_up] = rounded(report * turn / shares) - rounded(report * (turn - 1) / shares)  # they add up exactly

    dumps = _dumps(values, runs.is_report, runs.opened, step)
    if (rows := dumps.any(axis=1)).any():  # a dump hides a smaller one that follows it
        values[dumps | (caught_up & runs.has(dumps))] = np.nan
        dumps[rows] |= _dumps(values[rows], runs.is_report[rows], runs.opened[rows], step)
        values[dumps | (caught_up & runs.has(dumps))] = np.nan
    if step is Step.DAY and (rows := (gaps := _short_gaps(values, runs)).any(axis=1)).any():
        values[gaps] = rounded(_estimates(values[rows])[gaps[rows]])

    # A first running total is no period's count, but it was reported.
    blank = np.isnan(reported if totals is None else totals)
    flags = np.select(
        [dumps, reported < 0, caught_up & runs.is_report, false_zero | blank],
        [Oddity.DUMP, Oddity.CORRECTION, Oddity.CATCH_UP, Oddity.UNREPORTED],
    )
    return Repair(values, flags)


class _Runs:
    """Each series cut into runs: any zeros and blanks, then the report that ends them."""

    def __init__(self, reported: Floats) -> None:
        self.is_report: Mask = np.abs(reported) > 0
        self.closed = next_index(self.is_report)  # this run's report; past the end if still awaited
        self.opened = np.full(reported.shape, -1)  # the report before this run
        self.opened[:, 1:] = previous_index(self.is_report)[:, :-1]
        self.length = self.closed - self.opened - 1  # the silent periods

    def so_far(self, mask: Mask) -> Floats:
        """How often `mask` holds in this run, up to and including each period."""
        counts = running_count(mask)
        return counts - np.fmax(at(counts, self.opened), 0)

    def has(self, mask: Mask) -> Mask:
        """Whether `mask` holds anywhere in this run, if that has its report."""
        rows, periods = len(mask), mask.shape[1]
        reports = self.closed + (periods + 1) * np.arange(rows)[:, None]
        marked = np.zeros((rows, periods + 1), bool)
        marked.ravel()[reports[mask]] = True
        marked[:, periods] = False
        return marked.take(reports)


def _usual_rate(reported: Floats, runs: _Runs, cycle: int) -> Floats:
    """Counts per period expected in each run: a fall is continued, and one spike is no level."""
    rate = at(np.where(reported > 0, reported, np.nan), runs.closed) / (runs.length + 1)
    recent = trailing_mean(rate, cycle)
    earlier = lagged(recent, cycle)
    return at(np.minimum(recent * (recent / earlier).clip(0.5, 1), earlier), runs.opened)


def _routine(silent: Mask, runs: _Runs, asked: Mask) -> Mask:
    """Which of the days `asked` fall on a weekday with no report three weeks running: a rhythm, and no gap."""
    quiet = np.pad(silent & (runs.length < WEEK), ((0, 0), (2 * WEEK, 2 * WEEK)))
    first = quiet[:, : -2 * WEEK] & quiet[:, WEEK:-WEEK] & quiet[:, 2 * WEEK :]  # of three, two weeks before
    routine = first[:, : -2 * WEEK] | first[:, WEEK:-WEEK] | first[:, 2 * WEEK :]
    # A silence of a week or more is judged by the rhythm of the week before it.
    (rows, days), opened = np.nonzero(asked), runs.opened[asked]
    judged_by = np.where(runs.length[asked] < WEEK, days, opened - (opened - days) % WEEK)
    found = np.zeros(asked.shape, bool)
    found[asked] = (judged_by >= 0) & routine[rows, judged_by.clip(min=0)]
    return found


def _dumps(values: Floats, is_report: Mask, opened: Integers, step: Step) -> Mask:
    # Until later counts confirm a spike it may be a real surge, so the bar is higher and needs a base.
    behind, ahead, lone_ratio, lone_base = (14, 7, 5, 10) if step is Step.DAY else (4, 2, 8, 20)
    before = at(trailing_max(values, behind), opened)
    after = lagged(trailing_max(values[:, ::-1], ahead)[:, ::-1], -1)
    largest = np.fmax(before, after)
    stands_out = is_report & (values > DUMP_RATIO * largest) & (values - largest >= SMALLEST_DUMP)
    confirmed = np.isfinite(before + after) & (np.arange(values.shape[1]) < values.shape[1] - ahead)
    return stands_out & (confirmed | ((values > lone_ratio * before) & (before >= lone_base)))


def _collapses(values: Floats, cycle: int) -> Mask:
    """The weeks, counted back from the last day, that hold a small fraction of the two believed before them."""
    start = values.shape[1] % cycle
    weeks = values[:, start:].reshape(len(values), -1, cycle).sum(axis=-1)
    collapsed, rows = np.zeros(weeks.shape, bool), np.arange(len(weeks))
    while collapsed[rows].size:  # a collapse changes what is believed, and so the verdict on the weeks after it
        found = _fallen(weeks[rows], collapsed[rows])
        is_changed = (found != collapsed[rows]).any(axis=1)
        collapsed[rows], rows = found, rows[is_changed]
    return np.pad(collapsed.repeat(cycle, axis=1), ((0, 0), (start, 0)))


def _fallen(weeks: Floats, collapsed: Mask) -> Mask:
    believed = np.full(weeks.shape, -1)  # the last week before each that is
    believed[:, 1:] = previous_index(np.isfinite(weeks) & ~collapsed)[:, :-1]
    last = at(weeks, believed)
    before_last = at(last, believed)
    level, age = np.minimum(last, before_last), np.arange(weeks.shape[1]) - believed - 1
    fell = (weeks < level / COLLAPSE_RATIO) & (level >= SMALLEST_COLLAPSE) & (age < LONGEST_COLLAPSE)
    return fell & (2 * last >= before_last)  # an outbreak that has just halved may really be ending


def unfinished(values: Floats, cycle: int) -> Mask:
    """The last week or month, or the last two, if they fall more steeply than any of the 26 before them."""
    found, count = np.zeros(values.shape, bool), min(values.shape[1] // cycle, 29)
    if count < 6:
        return found
    sums = values[:, -count * cycle :].reshape(len(values), count, cycle).sum(axis=-1)
    ratios = (sums[:, 1:] + 1) / (sums[:, :-1] + 1)
    for late in (1, 2):
        earlier = np.where(sums[:, : -1 - late] >= SMALLEST_UNFINISHED, ratios[:, :-late], np.nan)
        # A fall that is under way is continued.
        expected, is_large = np.fmin(ratios[:, -late - 1], 1), sums[:, -late - 1] >= SMALLEST_UNFINISHED
        shares = (ratios[:, -1] / expected)[is_large & np.isfinite(ratios[:, -1])]
        is_lone = len(shares) >= 5 and np.median(shares) > 0.75
        bar = np.fmin(
            expected * (LONE_UNFINISHED_SHARE if is_lone else UNFINISHED_SHARE), np.fmin.reduce(earlier, axis=1)
        )
        fell = (ratios[:, -late:] < bar[:, None]).all(axis=1) & is_large
        found[fell, -late * cycle :] = True
    return found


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
