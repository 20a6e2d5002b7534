"""The step that a table's dates keep to, and each row's period."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from epivane.core.arrays import Integers, Mask
from epivane.core.errors import InputError
from epivane.core.steps import WEEK, Step
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import Limits, Question, Reading

_LONG_GAP = 300  # days


class Calendar(NamedTuple):
    step: Step
    dates: pd.DatetimeIndex
    periods: Integers  # of each row
    notes: list[str]
    alternatives: dict[str, dict[str, str]]


def strays(days: np.ndarray, reading: Reading) -> Mask:
    """The rows to leave out, whose one or two dates lie far from all others, as with a mistyped year."""
    seen = np.sort(pd.unique(days.view(np.int64))).view("datetime64[D]")
    gaps = np.diff(seen).astype(int)
    if len(seen) < 4 or reading.strays == "keep":
        return np.zeros(len(days), bool)
    ends = min(2, len(gaps) // 3)
    is_far = (gaps > _LONG_GAP) & (gaps > 5 * gaps[ends:-ends].max())
    first = seen[np.flatnonzero(is_far[:ends]).max(initial=-1) + 1]
    last = seen[len(gaps) - ends + np.flatnonzero(is_far[-ends:]).min(initial=ends)]
    if (is_stray := (days < first) | (days > last)).any() and not reading.strays:
        raise Question(
            f"{days[is_stray][0]} lies far from the other dates, {first} to {last}. Is its year mistyped?",
            {"leave it out": {"strays": "drop"}, "it is right": {"strays": "keep"}},
        )
    return is_stray


def find_calendar(days: np.ndarray, step: Step | None, name: str, reading: Reading, limits: Limits) -> Calendar:
    """`name` is the words of the dates' column."""
    codes, distinct = pd.factorize(days.view(np.int64), sort=True)
    seen = pd.DatetimeIndex(distinct.view("datetime64[D]").astype("datetime64[s]"))
    first, last = seen[0], seen[-1]
    if len(seen) < 2:
        raise InputError(f"The table has only one date, {first.date()}. A forecast needs at least 3 periods.")
    if last.year - first.year > limits.years or first.year < 1900 or last.year > 2199:
        raise InputError(
            f"The dates run from {first.date()} to {last.date()}, past the limit of {limits.years} years within 1900 "
            "to 2199. Is a year mistyped?"
        )
    notes, is_spelled, step = [], step is not None, step or _step(seen)
    alternatives = {}
    if step is Step.MONTH:
        seen += pd.offsets.MonthEnd(0)
    elif step is Step.WEEK and not is_spelled:
        if reading.weeks == "starting" or (reading.weeks != "ending" and vocabulary.WEEK_START.search(name)):
            seen += pd.Timedelta(days=WEEK - 1)
            notes.append("The dates start their weeks. Each week is now dated by its last day.")
        elif first.weekday() in (0, 6) and not (reading.weeks or vocabulary.WEEK_END.search(name)):
            notes.append(f"Each {first.day_name()} is taken as its week's last day.")
            alternatives["the dates start their weeks"] = {"weeks": "starting"}
    dates = step.dates(seen[0], round((seen[-1] - seen[0]).days / step.days) + 1)
    if ((periods := dates.get_indexer(seen)) < 0).any():
        raise InputError(f"The weeks do not all end on one weekday: see {seen[periods < 0][0].date()}.")
    return Calendar(step, dates, periods[codes], notes, alternatives)


def _step(seen: pd.DatetimeIndex) -> Step:
    gaps = np.diff((seen - seen[0]).days)
    if gaps.min() >= 28 and (seen.is_month_end.all() or seen.day.nunique() == 1):
        step = Step.MONTH
    elif np.median(gaps) < 4 or (gaps == 1).sum() >= 2 * WEEK:  # daily reports may have turned weekly
        return Step.DAY
    elif (gaps % WEEK == 0).all():
        step = Step.WEEK
    else:
        odd = int((gaps % WEEK != 0).argmax())
        raise InputError(
            f"The dates are not daily, weekly or monthly: {seen[odd].date()} is followed by "
            f"{seen[odd + 1].date()}. Date every week by the same weekday, its last."
        )
    if np.median(gaps) > 1.5 * step.days:
        raise InputError(f"Most dates are {np.median(gaps):.0f} days apart. The data must be daily, weekly or monthly.")
    return step


def line_list_step(days: np.ndarray) -> Step:
    """Days, however sparse, unless many cases all fall on one weekday or one day of the month."""
    seen = pd.DatetimeIndex(np.unique(days))
    if len(seen) >= 5 and seen.day.nunique() == 1:
        return Step.MONTH
    return Step.WEEK if len(seen) >= 5 and seen.day_of_week.nunique() == 1 else Step.DAY
