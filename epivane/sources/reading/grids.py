"""Tallied rows as a grid of regions by dates for each signal."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from epivane.core.arrays import Floats, Integers
from epivane.sources.dataset import new_counts
from epivane.sources.reading.columns import combined
from epivane.sources.reading.context import Context
from epivane.sources.reading.kinds import without_resets
from epivane.sources.reading.rows import Rows
from epivane.sources.reading.signals import kinds_of, with_zeros
from epivane.sources.repair import Oddity
from epivane.sources.versions import Versions


class Grids(NamedTuple):
    values: dict[str, Floats]  # new counts or levels
    totals: dict[str, Floats]
    marks: dict[str, Integers]
    versions: dict[str, Versions]
    kinds: dict[str, str]


def fill_grids(context: Context, rows: Rows, regions: int, signals: Mapping[str, tuple[int, int]], main: str) -> Grids:
    """`signals` gives each one's plane of the values, and its label."""
    periods, is_line_list = len(context.calendar.dates), context.layout.is_line_list
    if has_versions := rows.keys["version"].any():
        rows = rows.take(np.argsort(rows.keys["version"], kind="stable"))
    cells, labels = rows.keys["region"].astype(np.int64) * periods + rows.keys["period"], rows.keys["signal"]

    def grid(values: np.ndarray, label: int, blank: object) -> np.ndarray:
        own, found = labels == label, np.full(regions * periods, blank, values.dtype)
        found[cells[own]] = values[own]  # of several versions, the last stays
        return found.reshape(-1, periods)

    blank = 0 if is_line_list else np.nan
    grids = {name: grid(rows.values[plane], label, blank) for name, (plane, label) in signals.items()}
    kinds, marks, versions = kinds_of(context, grids, main), dict[str, Integers](), {}
    for name, (plane, label) in signals.items():
        parts = grid(rows.parts, label, np.nan)
        is_short = parts < np.fmax.accumulate(parts, axis=1)
        if kinds[name] == "cumulative":
            given = np.where(is_short, np.nan, grids[name])
            grids[name] = given if has_versions else without_resets(given, context.calendar.dates)
            if not np.array_equal(given, grids[name], equal_nan=True):
                context.notes.append(f"{name!r} starts again each year, so each year's total is carried on.")
        elif name == main and not is_line_list:
            context.note("Sums that lack some of the rows that earlier dates have", is_short.sum())
        is_hidden, is_incomplete = (grid(each, label, False) for each in (rows.is_hidden[plane], rows.is_incomplete))
        context.note(f"Suppressed counts in {name!r}, each read as the middle of its range", is_hidden.sum())
        if is_hidden.any() or is_incomplete.any():
            marks[name] = np.where(is_incomplete, Oddity.PROVISIONAL, Oddity.SUPPRESSED * is_hidden).astype(np.int8)
    if has_versions and combined(cells, [labels]).max() + 1 < len(cells):  # and some cell was revised
        for name, (plane, label) in signals.items():
            own = labels == label
            versions[name] = Versions.of(
                rows.keys["version"][own].astype(np.int64), cells[own], rows.values[plane, own]
            )
        context.note("Versions, from which backtests take what was known at the time", rows.keys["version"][-1] + 1)
    totals = {name: grids[name] for name in grids if kinds[name] == "cumulative"}
    values = with_zeros(context, grids, totals) | {name: new_counts(total) for name, total in totals.items()}
    return Grids(values, totals, marks, versions, kinds)
