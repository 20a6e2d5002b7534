"""Where a table keeps its dates: in one column, or in a year's and a week's."""

from collections.abc import Mapping
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pandas as pd

from epivane.core.errors import InputError
from epivane.core.names import listed
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import Question, Reading
from epivane.sources.reading.columns import Column, determines, joined
from epivane.sources.reading.dates import read_dates
from epivane.sources.reading.spellings import PLAIN_NUMBER, spelling_of

DATE, VALUE = "The header's dates", "value"  # the columns that a wide table is given
_PARTS = {"year": vocabulary.YEAR, "week": vocabulary.WEEK, "month": vocabulary.MONTH, "day": vocabulary.DAY}


class Dating(NamedTuple):
    date: Column
    parts: list[Column]  # that it is made of
    version: Column | None
    spare: list[Column]  # other dates, and parts of dates


def find_dating(columns: list[Column], roles: Mapping[str, str], reading: Reading) -> Dating:
    free = [column for column in columns if column.name not in roles]
    dated = [column for column in free if is_spelled_out(column)]
    dated += [each for each in free if each not in dated and _is_numbered(each, is_needed=not dated)]
    parts = {name: each for each in free for name, words in _PARTS.items() if words.fullmatch(each.words)}
    parts = {name: each for name, each in parts.items() if each not in dated}
    usable = [each for each in dated if not vocabulary.NOT_THE_DATE.search(each.words) and len(each.values) > 1]
    versions = [each for each in usable if vocabulary.VERSION.search(each.words)]
    usable = [each for each in usable if each not in versions]
    version = next((each for each in columns if roles.get(each.name) == "version"), versions[0] if versions else None)

    if chosen := [column for column in columns if roles.get(column.name) == "date"]:
        date = chosen[0] if len(chosen) == 1 else _joined(_by_content(chosen) or {})
    elif exact := [each for each in free if each.name == DATE or (each.words == "date" and each not in parts.values())]:
        date, chosen = exact[0], exact[:1]
    elif usable:
        chosen = [date := _best(usable, reading)]
    elif found := (parts if "year" in parts and len(parts) > 1 else _by_content(free)):
        chosen, date = list(found.values()), _joined(found)
    elif last_resort := [each for each in dated if "season" not in each.words]:
        chosen = [date := last_resort[0]]
    else:
        examples = [f"{each.name!r} holds {each.sample[0]!r}" for each in free if vocabulary.DATE.search(each.words)]
        raise InputError(
            f"The table has no date column{f': {listed(examples)}' if examples else ''}. It needs days, weeks or "
            "months with their year, such as 2021-06-26, 2021-W25 or June 2021."
        )
    spare = [each for each in (*dated, *parts.values()) if each not in chosen and each is not version]
    return Dating(date, chosen, None if version in chosen else version, spare)


def _share_of_dates(column: Column) -> float:
    return fmean([spelling_of(text) is not None for text in column.sample])


def is_spelled_out(column: Column) -> bool:
    is_plain = [bool(PLAIN_NUMBER.fullmatch(text)) for text in column.sample]
    return bool(column.sample) and fmean(is_plain) < 0.9 and _share_of_dates(column) >= 0.6


def _is_numbered(column: Column, is_needed: bool) -> bool:
    """Numbers such as 20210626, 202125 or a serial. Counts can look like these, so they need a name or a rhythm."""
    if (vocabulary.is_count(column.words) and not vocabulary.DATE.match(column.words)) or _share_of_dates(column) < 0.9:
        return False
    if vocabulary.DATE.search(column.words) or vocabulary.VERSION.search(column.words):
        return True
    gaps = np.diff(np.sort(pd.to_numeric(column.values.to_series(), errors="coerce").dropna().to_numpy()))
    return is_needed and len(gaps) > 1 and np.isin(gaps, [1, 7, 30, 31, 100]).mean() > 0.6


def _best(columns: list[Column], reading: Reading) -> Column:
    """Of several ways to write one period, the plainest. Dates that really differ are a question."""

    def is_day(column: Column) -> bool:
        spelling = next(filter(None, map(spelling_of, column.sample)))
        return spelling.form in ("day", "parts", "serial")

    def rank(column: Column) -> tuple[int, bool, bool, bool]:
        is_plain = column.sample[0].isdecimal()
        return len(column.values), is_day(column), bool(vocabulary.WEEK_END.search(column.words)), not is_plain

    best = max(columns, key=rank)
    rivals = [
        each
        for each in columns
        if each is not best
        and not (determines(best.codes, each.codes) and (not is_day(each) or _agree(best, each, reading)))
    ]
    if rivals:
        answers = {each.name: {"columns": {each.name: "date"}} for each in columns if each is best or each in rivals}
        raise Question(f"The columns {listed(map(repr, answers))} all hold dates.", answers)
    return best


def _agree(best: Column, other: Column, reading: Reading) -> bool:
    """Whether the other is the same day, or the start or end of the week or month."""
    if len(other.values) < len(best.values) / 3 or vocabulary.WEEK_START.search(other.words):
        return True
    return bool(np.array_equal(read_dates(best, reading).days, read_dates(other, reading).days, equal_nan=True))


def _by_content(columns: list[Column]) -> dict[str, Column] | None:
    """A column of years, beside one of weeks or months, and perhaps one of days."""

    def within(column: Column, least: int, most: int) -> bool:
        return fmean([text.isdecimal() and least <= int(text) <= most for text in column.sample]) > 0.9

    for place, year in enumerate(columns):
        if within(year, 1900, 2199) and len(year.values) < 62:
            near = [each for each in (*columns[place + 1 : place + 2], *columns[:place][-1:]) if within(each, 1, 53)]
            for each in near[:1]:
                named = next((name for name in ("week", "month") if _PARTS[name].fullmatch(each.words)), "period")
                days = [day for day in columns if _PARTS["day"].fullmatch(day.words)]
                return {"year": year, named: each} | ({"day": days[0]} if days else {})
    return None


def _joined(parts: Mapping[str, Column]) -> Column:
    if "day" in parts and "month" in parts:
        used = [parts[name] for name in ("year", "month", "day")]
    elif name := next((name for name in ("week", "month", "period") if name in parts), None):
        used = [parts["year"], parts[name]]
    else:
        raise InputError("Give one column as the date, or a year's with a week's or a month's.")
    year = replace(used[0], codes=np.where(used[1].codes < 0, -1, used[0].filled_down))  # often typed once
    return replace(joined([year, *used[1:]], len(year.codes), "", " "), name=used[1].name if len(used) == 2 else "date")
