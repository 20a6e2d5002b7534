"""Adding up a table's strata, such as age and sex, without counting anyone twice."""

import math
import re
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from epivane.core.arrays import Floats, Mask
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import Question
from epivane.sources.reading.columns import Codes, Column, as_words
from epivane.sources.reading.rows import Rows


def without_stratum(
    rows: Rows, stratum: Column, is_additive: Callable[[Rows], Mask], may_ask: bool
) -> tuple[Rows, str]:
    """Its total where one is given, and otherwise the sum. `is_additive` is false for a rate's values."""
    groups, column = rows.groups(without=stratum), replace(stratum, codes=rows.keys[stratum])
    bands = {level: band for level, text in enumerate(column.texts) if (band := _band(text))}
    is_total = column.matching(vocabulary.TOTAL) | np.isin(
        column.codes, [level for level in bands if bands[level] == (0, math.inf)]
    )
    if not is_total.any():
        is_total = _unnamed_total(np.nan_to_num(rows.values[0]), groups, column, rows.keys["region"], may_ask)
    is_part = ~is_total & ~_overlapping(column, bands, groups, ~is_total)
    # A stratum that is mostly blank, such as an unknown age, is blank for none.
    blanks = np.stack([np.bincount(column.codes + 1, np.isnan(plane)) for plane in rows.values])
    is_rare = blanks > np.maximum(
        np.bincount(column.codes + 1) / 2, 2 * blanks[:, 1:].min(axis=1, keepdims=True, initial=np.inf)
    )
    is_none = ~is_part | (is_rare[:, column.codes + 1] & np.isnan(rows.values))
    summed = replace(rows, values=np.where(is_none, 0, rows.values), is_hidden=rows.is_hidden & is_part).summed(groups)
    count = np.stack([np.bincount(groups, ~plane) for plane in is_none])
    values = np.where((count == 1) | ((count > 1) & is_additive(summed)), summed.values, np.nan)
    totals, at = rows.take(is_total), groups[is_total]
    is_given = np.isfinite(totals.values)
    values[:, at] = np.where(is_given, totals.values, values[:, at])
    summed.is_hidden[:, at] = np.where(is_given, totals.is_hidden, summed.is_hidden[:, at])
    summed.parts[at] = np.nan

    def named(chosen: Mask) -> str:
        return ", ".join(
            repr(column.texts[level]) if level >= 0 else "blank" for level in np.unique(column.codes[chosen]).tolist()
        )

    note = f"The rows of {column.name!r} were added up"
    note += f", less those that overlap others ({named(~is_part & ~is_total)})" * bool((~is_part & ~is_total).any())
    note += f", except where their total is given ({named(is_total)})" * bool(is_total.any())
    keys = {name: codes for name, codes in summed.keys.items() if name is not stratum}
    return replace(summed, keys=keys, values=values), f"{note}."


def _band(text: str) -> tuple[float, float] | None:
    """The ages that it covers."""
    if match := re.fullmatch(r"\D*(\d{1,3}) ?(?:[-–_]|to) ?\D?(\d{1,3})\D*", text):
        return int(match[1]), int(match[2])
    match = re.fullmatch(r"\D*(\d{1,3}) ?\+\D*", text)
    return (int(match[1]), math.inf) if match else None


def _overlapping(column: Column, bands: dict[int, tuple[float, float]], groups: Codes, is_part: Mask) -> Mask:
    """A band of ages beside two finer ones within it, and ages beside sexes."""
    found = np.zeros(len(groups), bool)
    sexes = [level for level, text in enumerate(column.texts) if vocabulary.SEX.fullmatch(as_words(text))]
    for level, (lowest, highest) in list(bands.items())[:200]:
        others = sexes or [
            other for other, (low, high) in bands.items() if other != level and lowest <= low and high <= highest
        ]
        if len(others) > 1:
            found |= (column.codes == level) & (np.bincount(groups, np.isin(column.codes, others) & is_part) > 1)[
                groups
            ]
    return found


def _unnamed_total(values: Floats, groups: Codes, column: Column, regions: Codes, may_ask: bool) -> Mask:
    """The rows of a level that is nearly always the sum of two or more others."""
    levels, sums = column.codes + 1, np.bincount(groups, values)[groups]
    others, can_tell = sums - values, (np.bincount(groups)[groups] > 2) & (sums > 0)

    def nearly_always(holds: Mask) -> Mask:
        tried, found = (np.bincount(levels, each) for each in (can_tell, can_tell & holds))
        return (tried >= 3) & (found >= 0.9 * tried)

    sizes = np.bincount(levels, values * can_tell)
    stands_alone = sizes * 0.9 > np.sort(np.append(sizes, 0))[-2]  # women are not the total of men and unknowns
    if (is_sum := nearly_always(np.abs(values - others) <= 0.005 * sums) & stands_alone).any():
        return is_sum[levels]
    is_near = nearly_always((values >= others) & (values <= 1.15 * others + 1)) & stands_alone
    if is_near[1:].any() and may_ask:
        text = column.texts[int(is_near[1:].argmax())]
        raise Question(
            f"In {column.name!r}, {text!r} is nearly the sum of the others.",
            {
                "it is their total": {"only": {column.name: text}},
                "add them all up": {"columns": {column.name: "strata"}},
            },
        )
    # A blank may be one country's total and another's mainland.
    is_blank = levels == 0
    own, rest = (np.bincount(regions, each * (is_blank & can_tell)) for each in (values, others))
    return is_blank & ((own > 0.95 * rest) & (own < 1.5 * rest))[regions]
