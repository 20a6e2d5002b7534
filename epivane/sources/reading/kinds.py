"""Whether each signal is new counts, running totals or a level, from its values as well as its name."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, Integers, is_whole
from epivane.sources.dataset import new_counts
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import Question
from epivane.sources.reading.columns import as_words

_FEWEST_RISES, _LONG_RISE = 10, 50  # periods


def find_kinds(grids: Mapping[str, Floats], given: Mapping[str, str], main: str, is_plain: bool) -> dict[str, str]:
    """A program's plain frame is asked no questions, and its values overrule its names only beyond doubt."""
    kinds = {name: given.get(name) or _by_name(as_words(name)) for name in grids}
    moves = {name: _moves(grid) for name, grid in grids.items() if not kinds[name]}
    suspects = [name for name, (rises, falls) in moves.items() if _hardly_falls(grids[name], rises, falls)]
    if is_plain:
        suspects = [name for name in suspects if _rises_as_outbreaks_add_up(grids[name], moves[name][0])]
    sure = suspects if is_plain else [name for name in suspects if _surely_adds_up(name, grids, moves[name][0])]
    has_totals = bool(sure) or "cumulative" in kinds.values()
    for name in suspects:
        rises, falls = moves[name]
        if name in sure or (sure and not falls) or (has_totals and rises.sum() >= _FEWEST_RISES):
            kinds[name] = "cumulative"
        elif _is_doubtful(name, grids[name], rises) and (name == main or vocabulary.is_count(as_words(name))):
            answers = {"running totals": {"columns": {name: "cumulative"}}, "new counts": {"columns": {name: "new"}}}
            raise Question(f"{name!r} hardly ever falls, so it may be a running total.", answers)
    return {name: kind or "new" for name, kind in kinds.items()}


def adds_up(totals: Floats, counts: Floats) -> bool:
    """Whether the first is the running sum of the second."""
    steps = np.diff(totals, prepend=np.nan)
    both = np.isfinite(steps + counts) & ((steps != 0) | (counts != 0))
    return bool(both.sum() >= 3 and (steps[both] == counts[both]).mean() >= 0.9)


def with_proven_zeros(counts: Floats, totals: Floats) -> Floats:
    """A blank is zero where the total beside it did not move."""
    is_flat = (np.diff(totals, prepend=np.nan) == 0) | (totals == 0)
    return np.where(np.isnan(counts) & is_flat, 0, counts)


def _by_name(words: str) -> str | None:
    if vocabulary.CUMULATIVE.search(words):
        return "cumulative"
    return "level" if vocabulary.LEVEL.search(words) else "new" if vocabulary.NEW.match(words) else None


def _moves(grid: Floats) -> tuple[Integers, int]:
    """Each region's rises, and all the falls. One fall is allowed for, as a correction."""
    changes = new_counts(grid)
    rises, falls = (changes > 0).sum(axis=1), int((changes < 0).sum())
    return rises, falls - int(falls == 1 and rises.sum() >= _FEWEST_RISES)


def _hardly_falls(grid: Floats, rises: Integers, falls: int) -> bool:
    """Seldom, or over a long history only by a little."""
    if rises.max() >= 3 * _LONG_RISE and falls <= rises.sum() / 3:
        changes = new_counts(grid)
        if -np.nansum(changes.clip(max=0)) < 0.1 * np.nansum(changes.clip(min=0)):
            return True
    return bool(rises.sum() >= 2 and falls <= rises.sum() / 20)


def _is_doubtful(name: str, grid: Floats, rises: Integers) -> bool:
    """A few rises in a row are any outbreak's start, unless the name or a standstill says more."""
    stands_still = ((np.diff(grid) == 0) & (grid[:, 1:] > 1)).sum() >= 4
    return bool(rises.sum() >= (3 if stands_still or "total" in as_words(name).split() else _FEWEST_RISES))


def without_resets(totals: Floats, dates: pd.DatetimeIndex) -> Floats:
    """Totals for the year to date, carried on from each year's last."""
    carried = totals.copy()
    for period in np.flatnonzero(np.diff(dates.year)).tolist():
        for last in (period, period + 1):  # the first week of January may belong to the year before
            before, after = totals[:, last], totals[:, min(last + 1, len(dates) - 1)]
            if (can_tell := (before > 0) & np.isfinite(after)).any() and (after < before / 2)[can_tell].mean() > 0.7:
                carried[:, last + 1 :] += np.nan_to_num(before)[:, None]
                break
    return carried


def _surely_adds_up(name: str, grids: Mapping[str, Floats], rises: Integers) -> bool:
    grid = grids[name]
    if any(adds_up(grid, other) for other in grids.values()):
        return True
    if "total" in as_words(name).split() and rises.sum() >= _FEWEST_RISES:
        return True
    steps = np.diff(grid)[np.isfinite(np.diff(grid)) & (grid[:, 1:] >= 10)]
    stands_still = rises.sum() >= 5 and len(steps) > 0 and (steps == 0).mean() > 0.3
    return bool(stands_still or rises.max() >= 3 * _LONG_RISE or _rises_as_outbreaks_add_up(grid, rises))


def _rises_as_outbreaks_add_up(grid: Floats, rises: Integers) -> bool:
    """New counts can rise for a while too, but not for long, and never without their own noise."""
    jolts, level = np.diff(grid, 3), grid[:, 3:]
    if (known := np.isfinite(jolts) & (level >= 10)).sum() < _FEWEST_RISES or not is_whole(grid):
        return False
    steps, bends = np.diff(grid)[:, 2:], np.diff(grid, 2)[:, 1:]
    # Or it is a formula's line or curve, perhaps with a little noise.
    is_lively = np.abs(jolts[known]).mean() > 1.5 and (bends[known] < 0).mean() > 0.2
    quartiles = [np.quantile(row[has], (0.25, 0.75)) for row, has in zip(steps, known, strict=True) if has.any()]
    is_lively &= np.mean([upper > 1.35 * lower for lower, upper in quartiles]) >= 0.5
    # A third difference of Poisson counts' logs has a deviation of sqrt(20 / mean), and a median size of 0.67 of that.
    noise = np.median(np.abs(np.diff(np.log(grid.clip(min=1)), 3))[known] * np.sqrt(level[known] / 20))
    return bool(is_lively and (noise < 0.3 or rises.max() >= _LONG_RISE * (3 if noise < 1.5 else 1)))
