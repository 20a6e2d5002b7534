"""Rows of counts, brought down to one for each region, date and signal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from epivane.core.arrays import Floats, Mask
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import Question, Reading
from epivane.sources.reading.columns import Codes, Column, combined
from epivane.sources.reading.layout import LINE_LIST
from epivane.sources.reading.spellings import spelling_of


@dataclass(frozen=True)
class Rows:
    keys: dict[object, Codes]  # `period`, `region`, `signal`, `version`, and each stratum's column
    values: Floats  # (columns of counts, rows)
    is_hidden: Mask  # likewise
    is_incomplete: Mask  # (rows,)
    parts: Floats  # (rows,): how many strata were added up; NaN where a total was given

    def take(self, rows: Mask | Codes) -> Self:
        keys = {name: codes[rows] for name, codes in self.keys.items()}
        return type(self)(
            keys, self.values[:, rows], self.is_hidden[:, rows], self.is_incomplete[rows], self.parts[rows]
        )

    def groups(self, without: object = None) -> Codes:
        first, *others = (
            codes for name, codes in self.keys.items() if (name is not without and codes.any()) or name == "period"
        )
        return combined(first, others)

    def summed(self, groups: Codes) -> Self:
        """A sum with an unknown part is unknown."""

        def add(values: Floats | Mask) -> Floats:
            return np.bincount(groups, values).astype(np.float64, copy=False)

        firsts = np.empty(groups.max() + 1, np.int64)
        firsts[groups] = np.arange(len(groups))
        keys = {name: codes[firsts] for name, codes in self.keys.items()}
        values, hidden = (np.stack(list(map(add, each))) for each in (self.values, self.is_hidden))
        return type(self)(keys, values, hidden > 0, add(self.is_incomplete) > 0, add(self.parts))


def without_repeats(
    rows: Rows, reading: Reading, describe: Callable[[int, int], str], dates: list[Column]
) -> tuple[Rows, list[str]]:
    """`describe` gives a sentence on a region's and a period's rows. Any of the other `dates` may be their version."""
    groups = rows.groups()
    if not (extra := len(groups) - int(groups.max()) - 1):
        return rows, []
    if reading.duplicates == "sum":
        return replace(summed := rows.summed(groups), parts=np.ones(len(summed.parts))), [
            f"Rows added to another of their region and date: {extra:,}."
        ]
    order = np.arange(len(groups))[:: 1 if reading.duplicates == "last" else -1]
    kept = np.empty(groups.max() + 1, np.int64)
    kept[groups[order]] = order  # of several, the last that is written stays
    theirs = rows.values[:, kept[groups]]
    differs = ((rows.values != theirs) & ~(np.isnan(rows.values) & np.isnan(theirs))).any(axis=0)
    if differs.any() and not reading.duplicates:
        row = int(differs.argmax())
        others = f" {differs.sum() - 1:,} more rows differ likewise." * int(differs.sum() > 1)
        titles = {"add them up": "sum", "keep the first": "first", "keep the last": "last"}
        answers = {title: {"duplicates": answer} for title, answer in titles.items()}
        versions = {
            f"{each.name!r} dates versions of the data": {"columns": {each.name: "version"}}
            for each in dates
            if spelling_of(each.sample[0]) and not vocabulary.WEEK_START.search(each.words)
        }
        raise Question(
            describe(rows.keys["region"][row], rows.keys["period"][row]) + others,
            {**versions, **answers, **(LINE_LIST if differs.mean() > 0.1 else {})},
        )
    counts = {
        "as exact repeats": extra - differs.sum(),
        f"for the {reading.duplicates} of their region and date": differs.sum(),
    }
    return rows.take(np.sort(kept)), [f"Rows left out {why}: {count:,}." for why, count in counts.items() if count]


def without_stratum(rows: Rows, stratum: Column, is_additive: Callable[[Rows], Mask]) -> tuple[Rows, str]:
    """Its total where one is given, and otherwise the sum. `is_additive` is false for a rate's values."""
    groups, levels = rows.groups(without=stratum), rows.keys[stratum]
    is_total = replace(stratum, codes=levels).matching(vocabulary.TOTAL)
    if not is_total.any():
        is_total = _unnamed_total(np.nan_to_num(rows.values[0]), groups, levels)
    parts = replace(rows, values=np.where(is_total, 0, rows.values), is_hidden=rows.is_hidden & ~is_total)
    summed, count = parts.summed(groups), np.bincount(groups, ~is_total)
    values = np.where((count == 1) | ((count > 1) & is_additive(summed)), summed.values, np.nan)
    totals, at = rows.take(is_total), groups[is_total]
    is_given = np.isfinite(totals.values)
    values[:, at] = np.where(is_given, totals.values, values[:, at])
    summed.is_hidden[:, at] = np.where(is_given, totals.is_hidden, summed.is_hidden[:, at])
    summed.parts[at] = np.nan
    keys = {name: codes for name, codes in summed.keys.items() if name is not stratum}
    names = ", ".join(
        sorted({repr(stratum.texts[level]) if level >= 0 else "blank" for level in np.unique(levels[is_total])})
    )
    note = f"The rows of {stratum.name!r} were added up" + (
        f", except where their total is given ({names})." if names else "."
    )
    return replace(summed, keys=keys, values=values), note


def _unnamed_total(values: Floats, groups: Codes, levels: Codes) -> Mask:
    """The rows of a level that is nearly always the sum of two or more others."""
    sums = np.bincount(groups, values)[groups]
    can_tell = (np.bincount(groups)[groups] > 2) & (sums >= 20)
    is_sum = can_tell & (np.abs(2 * values - sums) <= 0.005 * sums)
    tried, found = (np.bincount(levels + 1, each) for each in (can_tell, is_sum))
    return ((tried >= 3) & (found >= 0.9 * tried))[levels + 1]
