"""The rows that have no date."""

import re
from dataclasses import replace

import numpy as np

from epivane.core.arrays import Mask
from epivane.core.errors import InputError
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import REPEAT, Question
from epivane.sources.reading.columns import Column
from epivane.sources.reading.context import Context
from epivane.sources.reading.numbers import is_number, is_numeric

_MOST_FOOTNOTES = 20


def unreadable(context: Context, row: int) -> str:
    if text := context.dating.date.text_at(row):
        return f"Cannot read the date {text!r}. Write it as the others are, or as 2021-06-26."
    cells = ", ".join(filter(None, (column.text_at(row) for column in context.columns[:6])))
    return f"The row {cells!r} has no date. Give it one, or remove it."


def repeated_down(columns: list[Column]) -> list[Column]:
    """Each blank date or label takes the one above it, in the rows that have a number."""
    numeric = [each for each in columns if is_numeric(each) and not vocabulary.DATE.search(each.words)]
    has_number = np.logical_or.reduce([np.zeros(len(columns[0].codes), bool), *(each.codes >= 0 for each in numeric)])
    return [
        each if each in numeric else replace(each, codes=np.where(has_number, each.filled_down, each.codes))
        for each in columns
    ]


def account_for_undated(context: Context, is_undated: Mask) -> None:
    """Empty rows, totals and remarks are left out. Any other row with a count but no date is an error."""
    is_used = np.logical_or.reduce([column.codes >= 0 for column in context.columns])
    rows, last = np.flatnonzero(is_undated & is_used), np.flatnonzero(~is_undated)[-1]
    date, layout = context.dating.date.take(rows), context.layout
    is_remark = date.by_row([not re.match(r"\W*\d", text) for text in date.texts], True)
    if layout.is_line_list:
        if not is_remark.all():
            raise InputError(unreadable(context, rows[is_remark.argmin()]))
        return context.note("Cases left out for having no date", len(rows))
    names = {each.name for each in layout.values}
    cells = [each.take(rows) for each in context.columns if each not in context.dating.parts]
    has_count, is_total = np.zeros(len(rows), bool), date.matching(vocabulary.TOTAL)
    for each in cells:
        if each.name in names:
            has_count |= each.by_row(list(map(is_number, each.texts)), False).astype(bool)
        else:
            is_total |= each.matching(vocabulary.TOTAL) & (date.codes < 0)
    is_unlabelled = np.logical_and.reduce(
        [date.codes < 0, *(each.codes < 0 for each in cells if each.name not in names)]
    )
    is_at_foot = (rows > last) & (rows <= last + _MOST_FOOTNOTES)
    is_footnote = is_at_foot & is_remark & ((date.codes >= 0) | (is_unlabelled & bool(layout.regions)))
    if (is_lost := has_count & ~is_total & ~is_footnote).any():
        text = unreadable(context, rows[is_lost.argmax()])
        raise (
            Question(text, REPEAT)
            if (date.codes[is_lost] < 0).sum() > 2 and not context.reading.blanks
            else InputError(text)
        )
    context.note("Rows of totals left out", is_total.sum())
    return context.note("Remarks and other rows with no date left out", (~is_total).sum())
