"""A table with its dates, or a part of them, along its header."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from epivane.core.errors import InputError
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import Limits
from epivane.sources.reading.columns import Column, Table, joined
from epivane.sources.reading.dating import DATE, VALUE, is_spelled_out
from epivane.sources.reading.spellings import spelling_of


def made_long(table: Table, limits: Limits) -> Table:
    """A row for each date. Any other table is left as it is."""
    dated, part = _dated_columns(table.columns)
    if not dated:
        return table
    others = [column for column in table.columns if column not in dated]
    has_counts = np.logical_or.reduce([each.codes >= 0 for each in dated])
    is_used = np.logical_or.reduce([has_counts, *(each.codes >= 0 for each in others)])
    if not (rows := int(has_counts.sum())):
        raise InputError("The table has no counts under its header's dates.")
    notes = [f"Rows left out for having no counts: {empty:,}."] if (empty := is_used.sum() - rows) else []
    limits.check("cells", rows * len(dated) * len(others) / 4, "With a row for each date, the table")

    def repeated(column: Column) -> Column:
        return replace(column := column.take(has_counts), codes=np.tile(column.codes, len(dated)))

    dates = Column(DATE, np.arange(len(dated), dtype=np.int32).repeat(rows), pd.Index([each.name for each in dated]))
    dates = replace(joined([repeated(part), dates], len(dates.codes), "", " "), name=DATE) if part else dates
    totals = [each for each in others if vocabulary.PLAIN_TOTAL.fullmatch(each.words) or each.name == VALUE]
    notes += ["The column of totals was left out."] * bool(totals)
    labels = [repeated(each) for each in others if each not in totals and each is not part]
    values = Column.stacked(VALUE, [each if rows == len(table) else each.take(has_counts) for each in dated])
    return replace(table, columns=[dates, *labels, values], notes=[*table.notes, *notes])


def _dated_columns(columns: list[Column]) -> tuple[list[Column], Column | None]:
    """And the column that has the rest of their dates, as where years run down and months across."""
    if len(dated := [column for column in columns if spelling_of(column.name)]) >= 3:
        are_codes = all(each.name.isdecimal() for each in dated) and any(map(is_spelled_out, set(columns) - set(dated)))
        return ([] if are_codes else dated), None
    year = next((each for each in columns if vocabulary.YEAR.fullmatch(each.words)), None)
    if year and len(dated := [each for each in columns if spelling_of(f"2021 {each.name}")]) >= 6:
        return dated, year
    period = next(
        (each for each in columns if vocabulary.MONTH.fullmatch(each.words) or vocabulary.WEEK.fullmatch(each.words)),
        None,
    )
    dated = [each for each in columns if re.fullmatch(r"(?:19|20)\d\d", each.name)]
    return (dated, period) if period and dated and not is_spelled_out(period) else ([], None)
