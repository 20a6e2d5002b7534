"""From a table's columns to one row for each region, date and signal."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from epivane.core.errors import InputError
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import KINDS, REPEAT, Question
from epivane.sources.reading.columns import Column, as_words, combined, joined
from epivane.sources.reading.context import Context, quoted
from epivane.sources.reading.dating import VALUE
from epivane.sources.reading.numbers import read_numbers
from epivane.sources.reading.regions import ONLY_REGION, with_one_spelling
from epivane.sources.reading.rows import Rows, without_repeats
from epivane.sources.reading.signals import chosen_values
from epivane.sources.reading.strata import without_stratum


def tally(
    context: Context, columns: list[Column], versions: np.ndarray | None
) -> tuple[Rows, Column, dict[str, tuple[int, int]]]:
    """One for each cell; the regions; and each signal's plane of the values, with its label."""
    layout, periods = context.layout, context.calendar.periods
    count = len(periods)
    labels = joined(layout.signals, count, "other", " ")
    keys: dict[object, np.ndarray] = {
        "period": periods,
        "signal": labels.codes,
        "version": np.zeros(count, np.int8),
    }
    if versions is not None:
        keys["version"] = pd.factorize(versions.view(np.int64), sort=True)[0]
    keys |= {stratum: stratum.codes for stratum in layout.strata}
    is_incomplete = layout.incomplete.matching(vocabulary.TRUE) if layout.incomplete else np.zeros(count, bool)
    if layout.has_regions_across:
        names, copies = pd.Index([each.name for each in layout.values]), len(layout.values)
        named = [Column("", np.arange(copies, dtype=np.int32).repeat(count), names)]
        keys, is_incomplete = (
            {name: np.tile(codes, copies) for name, codes in keys.items()},
            np.tile(is_incomplete, copies),
        )
        counts, count = [Column.stacked(VALUE, layout.values)], count * copies
        context.notes.append("Each column of numbers is read as a region.")
        context.alternatives["the columns are signals"] = {"layout": "signals"}
    else:
        named, counts = layout.regions, chosen_values(context)
    regions, notes = with_one_spelling(_regions(context, named, count), None if layout.is_line_list else keys["period"])
    context.notes += notes
    context.all_regions = regions

    if layout.is_line_list:
        values, is_hidden, planes = np.ones((1, count)), np.zeros((1, count), bool), ["cases"]
    else:
        numbers = read_numbers(counts, context.reading, context.table.separator)
        values, is_hidden, planes = *map(np.stack, zip(*numbers, strict=True)), [each.name for each in counts]
    rows = Rows(keys | {"region": regions.codes}, values, is_hidden, is_incomplete, np.ones(count))
    rows, regions = _without_totals(context, rows, regions)
    titles = {
        (f"{label} {name}" if len(planes) > 1 else label) if layout.signals else name: (plane, code)
        for code, label in enumerate(labels.texts)
        for plane, name in enumerate(planes)
    }
    if layout.is_line_list:
        return _counted(context, rows, columns), regions, titles

    def describe(region: int, period: int) -> str:
        date = context.calendar.dates[period].date()
        if named:
            return f"{regions.texts[region]} has two different rows for {date}."
        return f"There are two different rows for {date}, and no region column."

    rows, notes = without_repeats(rows, context.reading, describe, context.dating.spare)
    context.notes += notes
    is_rate = np.zeros((len(planes), len(labels.values)), bool)
    for title, (plane, label) in titles.items() if layout.strata else ():
        has_fractions = (rows.values[plane, (rows.keys["signal"] == label) & ~rows.is_hidden[plane]] % 1 > 0).any()
        is_named = bool(vocabulary.DERIVED.search(as_words(title)))
        is_rate[plane, label] = (is_named or has_fractions) and context.roles.get(title) not in KINDS
    for stratum in layout.strata:
        rows, note = without_stratum(
            rows, stratum, lambda summed: ~is_rate[:, summed.keys["signal"]], stratum.name not in context.roles
        )
        context.notes.append(note)
    known = {
        title: at for title, at in titles.items() if np.isfinite(rows.values[at[0], rows.keys["signal"] == at[1]]).any()
    }
    if not known:
        if not layout.strata:
            raise InputError("The table has no counts.")
        stratum = layout.strata[0]
        answers: dict[str, Any] = {f"only {text}": {"only": {stratum.name: text}} for text in stratum.texts[:20]}
        answers["they are counts"] = {"columns": dict.fromkeys(list(titles)[:20], "new")}
        raise Question(f"The values look like rates, which cannot be added up over {stratum.name!r}.", answers)
    if lost := [title for title in titles if title not in known and layout.strata]:
        context.notes.append(f"Signals left out as blank, or as rates that cannot be added up: {quoted(lost)}.")
    return rows, regions, known


def _regions(context: Context, named: list[Column], count: int) -> Column:
    if not named:
        return joined([], count, ONLY_REGION)
    regions = joined(named, count, "Unknown" * context.layout.is_line_list)
    if context.layout.is_line_list:
        context.note("Cases with no region, counted under Unknown", (named[0].codes < 0).sum())
    return regions


def _without_totals(context: Context, rows: Rows, regions: Column) -> tuple[Rows, Column]:
    is_blank = regions.codes < 0
    if (is_lost := is_blank & np.isfinite(rows.values).any(axis=0)).any():
        text = f"A row for {context.calendar.dates[rows.keys['period'][is_lost.argmax()]].date()} has no region."
        raise Question(text, REPEAT) if is_lost.sum() > 2 and not context.reading.blanks else InputError(text)
    is_total = regions.matching(vocabulary.TOTAL_REGION)
    is_total &= not (context.reading.totals or (is_total | is_blank).all())
    if is_total.any():
        context.notes.append(f"{regions.text_at(int(is_total.argmax()))!r} was left out as a total.")
        context.alternatives["the total is a region too"] = {"totals": "keep"}
    if not (is_left_out := is_total | is_blank).any():
        return rows, regions
    regions, rows = regions.take(~is_left_out), rows.take(~is_left_out)
    return replace(rows, keys=rows.keys | {"region": regions.codes}), regions


def _counted(context: Context, rows: Rows, columns: list[Column]) -> Rows:
    if context.layout.identifier and len(rows.parts) == len(context.calendar.periods):
        cases = combined(rows.groups(), (each.codes for each in columns))
        is_repeat = pd.Index(cases).duplicated() & (context.layout.identifier.codes >= 0)
        context.note("Rows left out as exact repeats", is_repeat.sum())
        rows = rows.take(~is_repeat)
    context.notes.append(
        f"Each of {len(rows.parts):,} rows is counted as one case, and only the counts are kept. A day with no row "
        "is zero. The latest days may still lack cases that are yet to be reported."
    )
    return rows.summed(rows.groups())
