"""A column of text as dates. One reading serves the whole column, and where two fit it is a question."""

import datetime
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from epiweeks import Week

from epivane.core.errors import InputError
from epivane.core.steps import WEEK, Step
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import Question, Reading
from epivane.sources.reading.columns import Column
from epivane.sources.reading.spellings import TIME, Spelling, full_year, spelling_of

_ORDERS = {"day-first": (2, 1, 0), "month-first": (2, 0, 1), "year-first": (0, 1, 2)}  # places of year, month, day
_WEEK_SYSTEMS = {"iso": "ISO weeks, Monday to Sunday", "mmwr": "MMWR weeks, Sunday to Saturday"}
_SERIAL_ZERO = datetime.date(1899, 12, 30)
_MOST_SPELLINGS, _DECADE = 100_000, 3650
Days = list[datetime.date | None]


class Dates(NamedTuple):
    days: np.ndarray  # datetime64[D] for each row; NaT where it has no date
    step: Step | None  # if the spelling says so. A week or a month is then dated by its last day
    notes: list[str]


def read_dates(column: Column, reading: Reading, header: str = "") -> Dates:
    """`header` is the words of all the table's names, which may give away its kind of week."""
    column = column.renamed(column.texts.str.replace(TIME, "", regex=True))
    if len(column.values) > _MOST_SPELLINGS:
        raise InputError(f"The column {column.name!r} has over {_MOST_SPELLINGS:,} different dates.")
    found = {text: spelling for text in column.texts if (spelling := spelling_of(text))}
    rows = dict(zip(column.texts, column.counts, strict=True))
    is_daily = {text: spelling.form in ("day", "parts", "serial") for text, spelling in found.items()}
    daily = sum(rows[text] * (1 if each else -1) for text, each in is_daily.items()) >= 0
    found = {text: spelling for text, spelling in found.items() if is_daily[text] == daily}
    days, step, notes = _days(found, reading) if daily else _periods(found, reading, column.words, header)
    if None in days:
        raise InputError(f"There is no such date as {list(found)[days.index(None)]!r}, read as the others are.")
    by_text = dict(zip(found, days, strict=True))
    of_values = np.array([by_text.get(text) for text in column.texts], "datetime64[D]")
    return Dates(column.by_row(of_values, np.datetime64("NaT", "D")), step, notes)


def _each(make: Callable[..., datetime.date], spellings: Sequence[Spelling]) -> Days:
    def made(spelling: Spelling) -> datetime.date | None:
        try:
            return make(spelling.form, *spelling.numbers)
        except ValueError, OverflowError:
            return None

    return list(map(made, spellings))


def _days(found: Mapping[str, Spelling], reading: Reading) -> tuple[Days, None, list[str]]:
    def in_order(order: str, is_swapped: bool = False) -> Days:
        def make(form: str, *numbers: int) -> datetime.date:
            if form == "parts":
                year, month, day = (numbers[place] for place in _ORDERS[order])
                return datetime.date(full_year(year), month, day)
            date = _SERIAL_ZERO + datetime.timedelta(numbers[0]) if form == "serial" else datetime.date(*numbers)
            return date.replace(month=date.day, day=date.month) if is_swapped else date

        return _each(make, list(found.values()))

    if not (unsure := [text for text, spelling in found.items() if spelling.form == "parts"]):
        return in_order("day-first"), None, []
    if reading.dates in _ORDERS:
        return in_order(reading.dates), None, []
    readings = {order: in_order(order) for order in _ORDERS}
    fitting = {order: days for order, days in readings.items() if None not in days}
    # Days taken for two-digit years are strewn over decades.
    least = min(map(_span, fitting.values()), default=0)
    fitting = {order: days for order, days in fitting.items() if _span(days) < least + _DECADE}
    shares = {order: _regularity(days) for order, days in fitting.items()}
    if shares.get("year-first", 1) < max(shares.values(), default=0):
        del fitting["year-first"]
    fitting = {order: days for order, days in fitting.items() if shares[order] >= 0.5} or fitting
    order, days = min((fitting or readings).items(), key=lambda each: each[1].count(None))
    if any(other != days for other in fitting.values()):
        text = next(text for text, *each in zip(found, *fitting.values(), strict=True) if len(set(each)) > 1)
        answers = {f"{each[list(found).index(text)]:%d %B %Y}": {"dates": order} for order, each in fitting.items()}
        raise Question(f"In dates such as {text!r}, either the day or the month may come first.", answers)
    # A spreadsheet that expects the other order makes dates of those that it can, and leaves the rest as text.
    swapped = in_order(order, is_swapped=True)
    if reading.dates == "swapped":
        return swapped, None, ["Day and month were swapped back in the cells that a spreadsheet had made dates of."]
    if None not in days + swapped and _span(swapped) < _span(days):
        raise Question(
            f"A spreadsheet left dates such as {unsure[0]!r} as text, and may have swapped day and month in the rest.",
            {"swap them back": {"dates": "swapped"}, "they are right": {"dates": order}},
        )
    return days, None, [f"Dates such as {unsure[0]!r} are read {order}."]


def _span(days: Days) -> int:
    return int(np.ptp(np.array(days, "datetime64[D]")).astype(int))


def _regularity(days: Days) -> float:
    """The share of steps that are a few days, a week or a month."""
    gaps = np.diff(np.unique(np.array(days, "datetime64[D]"))).astype(int)
    return float(np.isin(gaps, [1, 2, 3, WEEK, 28, 29, 30, 31]).mean()) if len(gaps) > 1 and gaps.max() < 300 else 0


def _periods(found: Mapping[str, Spelling], reading: Reading, name: str, header: str) -> tuple[Days, Step, list[str]]:
    spellings, example = list(found.values()), next(iter(found))
    if _are_months(spellings, reading, name, example):
        if len(spellings) > 2 and sum(spelling.numbers[1] == spellings[0].numbers[1] for spelling in spellings) > (
            len(spellings) / 4 + 2
        ):
            raise InputError(f"Dates such as {example!r} have no year. Add it, as in 2021-06-26.")
        ends = _each(lambda _, year, month: pd.Period(datetime.date(year, month, 1), "M").end_time.date(), spellings)
        return ends, Step.MONTH, []

    def in_system(system: str) -> Days:
        def make(_: str, year: int, week: int, start: int | None = None) -> datetime.date:
            if start is None:
                return Week(year, week, "iso" if system == "iso" else "cdc").enddate()
            fourth = datetime.date(year, 1, 4)  # is always in week 1
            return fourth + datetime.timedelta(WEEK * week - 1 - (fourth.weekday() - start) % WEEK)

        return _each(make, spellings)

    readings = {system: in_system(system) for system in _WEEK_SYSTEMS}
    if readings["iso"] == readings["mmwr"]:
        return readings["iso"], Step.WEEK, []
    fitting = [system for system, days in readings.items() if None not in days] or ["iso"]
    named = "mmwr" if vocabulary.MMWR_WEEKS.search(header) else None
    if not named and (vocabulary.ISO_WEEKS.search(name) or spellings[0].is_week_notation) and "epi" not in name:
        named = "iso"
    # A year's end with no week 53 rules out the system that has one there, unless a name says otherwise.
    spans = {each: _span(readings[each]) // WEEK + 1 for each in fitting}
    whole = [each for each in fitting if spans[each] == len(set(readings[each]))]
    system = reading.weeks if reading.weeks in _WEEK_SYSTEMS else named if named in fitting else None
    if not system and len(whole or fitting) > 1:
        answers = {title: {"weeks": system} for system, title in _WEEK_SYSTEMS.items()}
        raise Question(f"Weeks such as {example!r} may be ISO weeks or MMWR weeks.", answers)
    system = system or (whole or fitting)[0]
    return readings[system], Step.WEEK, [f"Weeks are read as {_WEEK_SYSTEMS[system]}, and dated by their last day."]


def _are_months(spellings: list[Spelling], reading: Reading, name: str, example: str) -> bool:
    if forms := {spelling.form for spelling in spellings} - {"period"}:
        return forms == {"month"}
    if reading.dates in ("weeks", "months"):
        return reading.dates == "months"
    periods = {spelling.numbers for spelling in spellings}
    if max(number for _, number in periods) > 12 or "week" in name or vocabulary.WEEK.fullmatch(name):
        return False
    if (
        "month" in name
        or vocabulary.MONTH.fullmatch(name)
        or any((year + 1, 1) in periods for year, last in periods if last == 12)
    ):
        return True
    answers = {each: {"dates": each} for each in ("months", "weeks")}
    raise Question(f"Periods such as {example!r} may be months or weeks.", answers)
