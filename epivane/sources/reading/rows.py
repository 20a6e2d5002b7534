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
