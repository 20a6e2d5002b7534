"""A user's own table: `region`, `date`, and a column for each signal."""

import numpy as np
import pandas as pd

from epivane.core.errors import InputError
from epivane.core.panel import Panel
from epivane.core.steps import WEEK, Step
from epivane.sources.cells import as_dates, as_numbers, has_numbers, tidied
from epivane.sources.dataset import Dataset, Place, new_counts

MOST_CELLS = 10_000_000  # regions × dates × signals
LONGEST_SPAN = 60  # years
SHAPE = "Name the columns date, region, and one for each signal, such as cases."


def read_frame(frame: pd.DataFrame) -> Dataset:
    table, notes = _tidy(frame)
    signals = [name for name in table.columns if name not in ("region", "date")]
    step, dates = _calendar(pd.DatetimeIndex(table["date"].unique()).sort_values())
    regions = pd.Index(table["region"].unique()).sort_values()
    if len(regions) * len(dates) * len(signals) > MOST_CELLS:
        raise InputError(
            f"{len(regions):,} regions by {step.spell(len(dates))} by {len(signals)} signals is more than "
            f"the limit of {MOST_CELLS:,} values."
        )
    if step is Step.MONTH:
        table["date"] += pd.offsets.MonthEnd(0)
    grid = np.full((len(signals), len(regions), len(dates)), np.nan)
    rows, columns = regions.get_indexer(pd.Index(table["region"])), dates.get_indexer(pd.Index(table["date"]))
    grid[:, rows, columns] = table[signals].to_numpy().T
    given = dict(zip(signals, grid, strict=True))
    totals = {name: values for name, values in given.items() if "cumul" in name.casefold()}
    values = given | {name: new_counts(total) for name, total in totals.items()}
    levels = frozenset(name for name in signals if name.casefold().startswith("active"))
    obvious = signals if len(signals) == 1 else [name for name in signals if name.casefold() == "cases"]
    panel = Panel(tuple(regions), dates, step, values, (obvious or signals)[0], levels)
    return Dataset(panel, dict.fromkeys(regions, Place()), totals, notes=tuple(notes), needs_signal=not obvious)


def _tidy(frame: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """Text regions, dates and numbers, with a row for each region and date at most; and what was left out."""
    names = [str(name).strip() for name in frame.columns]
    names = [name.casefold() if name.casefold() in ("region", "date") else name for name in names]
    table = frame.set_axis(names, axis="columns").reset_index(drop=True).loc[:, lambda all_: all_.columns != ""]
    if table.columns.has_duplicates:
        raise InputError(f"Two columns are named {table.columns[table.columns.duplicated()][0]!r}.")
    if "date" not in table:
        raise InputError(f"The table has no date column. {SHAPE}")
    columns = {name: tidied(column) for name, column in table.items()}
    table = pd.DataFrame(columns).dropna(how="all")

    is_total = table["date"].astype("str").str.casefold().isin(["total", "totals"])
    notes = ["The row of totals was left out."] if is_total.any() else []
    table = table[~is_total]
    others = [name for name in table.columns if name not in ("region", "date")]
    signals = [name for name in others if has_numbers(table[name])]
    if table.empty or not signals:
        raise InputError(f"The table has no rows of numbers. {SHAPE}")
    notes += [f"The column {name!r} holds no numbers, and was left out." for name in others if name not in signals]
    notes += ["A column with no name was left out."] if "" in names else []

    dates = as_dates(table["date"])
    regions = table["region"] if "region" in table else pd.Series("All", table.index)
    if regions.isna().any():
        raise InputError(f"A row for {dates[regions.isna()].iloc[0].date()} has no region.")
    numbers = {name: as_numbers(table[name]) for name in signals}
    tidy = pd.DataFrame({"region": regions.astype("str"), "date": dates} | numbers).drop_duplicates()
    notes += [f"Rows left out as exact repeats: {len(table) - len(tidy):,}."] if len(tidy) < len(table) else []
    conflicts = tidy[tidy.duplicated(["region", "date"])]
    if len(conflicts):
        region, date = conflicts.iloc[0][["region", "date"]]
        if "region" not in table:
            raise InputError(f"There are two rows for {date.date()}, and no region column. {SHAPE}")
        raise InputError(f"{region} has two different rows for {date.date()}. Keep one, or add them up.")
    return tidy, notes


def _calendar(seen: pd.DatetimeIndex) -> tuple[Step, pd.DatetimeIndex]:
    """The step that the dates keep to, and every date at that step from the first to the last."""
    first, last = seen[0], seen[-1]
    if len(seen) < 2:
        raise InputError(f"The table has only one date, {first.date()}. A forecast needs at least 3 periods.")
    if last.year - first.year > LONGEST_SPAN:
        raise InputError(
            f"The dates run from {first.date()} to {last.date()}, past the limit of {LONGEST_SPAN} years. "
            "Is a year mistyped?"
        )
    gaps = np.diff((seen - first).days)
    if gaps.min() >= 28 and (seen.is_month_end.all() or seen.day.nunique() == 1):
        step, first = Step.MONTH, first + pd.offsets.MonthEnd(0)
    elif np.median(gaps) < 4:
        step = Step.DAY
    elif (gaps % WEEK == 0).all():
        step = Step.WEEK
    else:
        odd = int((gaps % WEEK != 0).argmax())
        raise InputError(
            f"The dates are not daily, weekly or monthly: {seen[odd].date()} is followed by "
            f"{seen[odd + 1].date()}. Date every week by the same weekday, its last."
        )
    if np.median(gaps) > 1.5 * step.days and step is not Step.DAY:
        raise InputError(f"Most dates are {np.median(gaps):.0f} days apart. The data must be daily, weekly or monthly.")
    return step, step.dates(first, round((last - seen[0]).days / step.days) + 1)
