"""From a table to a dataset, with a note of all that was decided or left out."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd

from epivane.core.arrays import Mask
from epivane.core.errors import InputError
from epivane.core.names import match_name
from epivane.core.panel import Panel
from epivane.sources.dataset import EVERYTHING, Dataset
from epivane.sources.reading.calendar import find_calendar, line_list_step, strays
from epivane.sources.reading.choices import LOCAL, Limits, Reading
from epivane.sources.reading.columns import Column, Table, combined, folded
from epivane.sources.reading.context import Context, quoted
from epivane.sources.reading.dates import read_dates
from epivane.sources.reading.dating import DATE, find_dating
from epivane.sources.reading.grids import fill_grids
from epivane.sources.reading.layout import find_layout
from epivane.sources.reading.numbers import read_numbers
from epivane.sources.reading.regions import find_places
from epivane.sources.reading.signals import chosen_values, fewer, obvious_signal, rank
from epivane.sources.reading.tallying import tally
from epivane.sources.reading.undated import account_for_undated, repeated_down, unreadable
from epivane.sources.reading.wide import made_long


@dataclass(frozen=True)
class Understood:
    dataset: Dataset
    roles: dict[str, str]  # of each column, and of each signal that has no column of its own
    alternatives: dict[str, dict[str, str]]  # other readings that are worth offering, as a `Question`'s answers


def read_table(table: Table, reading: Reading, limits: Limits = LOCAL) -> Understood:
    context = Context(made_long(table, limits), reading, limits)
    if not context.columns:
        raise InputError("The table has no rows under its header.")
    if reading.blanks:
        context.columns = repeated_down(context.columns)
    _keep_chosen_rows(context)
    context.dating = dating = find_dating(context.columns, context.roles, reading)
    header = " ".join(column.words for column in context.columns)
    days, step, notes = read_dates(dating.date, reading, header)
    context.notes += notes
    if not (is_dated := ~np.isnat(days)).any():
        raise InputError(unreadable(context, int((dating.date.codes >= 0).argmax())))
    is_kept = is_dated.copy()
    is_kept[is_dated] = ~strays(days[is_dated], reading)
    context.note("Rows left out for a date far from the others", (is_dated & ~is_kept).sum())

    used = [*dating.parts, *dating.spare, dating.version]
    columns = [each.take(is_kept) for each in context.columns if each not in used]
    columns, days = [each for each in columns if len(each.values)], days[is_kept]
    versions = _versions(context, is_kept)
    key = combined(days.view(np.int64), [] if versions is None else [pd.factorize(versions.view(np.int64))[0]])
    context.layout = layout = find_layout(columns, dating.date, key, context.roles, reading)
    account_for_undated(context, ~is_dated)
    step = step or (line_list_step(days) if layout.is_line_list else None)
    context.calendar = find_calendar(days, step, dating.date.words, reading, limits)
    context.notes += context.calendar.notes
    context.alternatives |= context.calendar.alternatives
    return _dataset(context, columns, versions)


def _keep_chosen_rows(context: Context) -> None:
    for typed, value in context.reading.only.items():
        column = {each.name: each for each in context.columns}[
            match_name(typed, [each.name for each in context.columns], "column")
        ]
        wanted = folded(match_name(value, list(column.texts), column.name))
        is_kept = column.by_row([folded(text) == wanted for text in column.texts], False)
        context.note(f"Rows left out since {column.name!r} is not {value!r}", (~is_kept).sum())
        context.columns = [taken for each in context.columns if len((taken := each.take(is_kept)).values)]


def _versions(context: Context, is_kept: Mask) -> np.ndarray | None:
    if not context.dating.version or len(context.dating.version.values) < 2:
        return None
    days = read_dates(context.dating.version.take(is_kept), context.reading).days
    if np.isnat(days).any():
        raise InputError(f"Some rows have no date in {context.dating.version.name!r}, which dates the data's versions.")
    return days


def _dataset(context: Context, columns: list[Column], versions: np.ndarray | None) -> Understood:
    layout, calendar, reading, limits = context.layout, context.calendar, context.reading, context.limits
    rows, regions, signals = tally(context, columns, versions)
    count, periods = len(regions.values), len(calendar.dates)
    limits.check("regions", count, f"A table of {count:,} regions")
    limits.check("values", count * periods, f"A table of {count:,} regions by {calendar.step.spell(periods)}")
    signals = fewer(context, signals, limits.values // (count * periods))
    obvious = obvious_signal(context, list(signals))
    main = obvious or min(signals, key=partial(rank, context))
    grids = fill_grids(context, rows, count, signals, main)

    words = layout.regions[0].words if layout.regions else ""
    places, match = find_places(regions.texts, words, grids.values[main], _populations(context), reading)
    context.notes += [match.note] if match else []
    context.notes += [f"{name} is read as the total of the others." for name in places if places[name].is_total]
    roles = _all_roles(context, grids.kinds)
    renamed = {name: reading.rename if name == main and reading.rename else name for name in signals}
    if len(set(renamed.values())) < len(renamed):
        raise InputError(f"Another signal is already called {reading.rename!r}.")

    def named[Value](by_signal: Mapping[str, Value]) -> dict[str, Value]:
        return {renamed[name]: each for name, each in by_signal.items()}

    levels = frozenset(renamed[name] for name in signals if grids.kinds[name] == "level")
    dataset = Dataset(
        Panel(tuple(regions.texts), calendar.dates, calendar.step, named(grids.values), renamed[main], levels),
        places,
        named(grids.totals),
        notes=tuple(context.notes),
        needs_signal=not obvious,
        own_atlas=match.atlas if match else None,
        marks=named(grids.marks),
        versions=named(grids.versions),
        may_be_unfinished=True,
        unrepaired=(EVERYTHING,) * bool(reading.repairs),
    )
    return Understood(dataset, roles, context.alternatives)


def _populations(context: Context) -> dict[str, float]:
    column = context.layout.population
    if not column or context.layout.has_regions_across:
        return {}
    [(numbers, _)] = read_numbers([column], context.reading, context.table.separator)
    by_region = pd.Series(numbers).groupby(context.all_regions.codes).agg(["min", "max", "last"]).query("min > 0")
    # Where it varies much, it is each stratum's.
    steady = by_region[(by_region["max"] < 1.3 * by_region["min"]) & (by_region.index >= 0)]
    is_whole = not context.layout.strata or (steady["max"] == steady["min"]).all()
    return dict(zip(context.all_regions.texts[steady.index], steady["last"], strict=True)) if is_whole else {}


def _all_roles(context: Context, kinds: Mapping[str, str]) -> dict[str, str]:
    layout, dating = context.layout, context.dating
    roles = dict.fromkeys((each.name for each in context.table.columns if len(each.values)), "ignore")
    for role, columns in (
        ("date", dating.parts),
        ("region", layout.regions),
        ("signals", layout.signals),
        ("strata", layout.strata),
        ("version", [dating.version]),
        ("population", [layout.population]),
        ("incomplete", [layout.incomplete]),
    ):
        roles |= {each.name: role for each in columns if each}
    if layout.has_regions_across or layout.signals:
        for each in layout.values if layout.has_regions_across else chosen_values(context):
            del roles[each.name]
    roles |= kinds
    roles.pop(DATE, None)
    known = {folded(name) for name in (*roles, *(each.name for each in context.table.columns))}
    if unknown := [name for name, role in context.roles.items() if folded(name) not in known and role != "ignore"]:
        match_name(unknown[0], list(roles), "column")
    if ignored := [name for name, role in roles.items() if role == "ignore"]:
        context.notes.append(f"Columns left out: {quoted(ignored)}.")
    return roles
