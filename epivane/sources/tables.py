"""A user's own table, as a DataFrame or a CSV file: `region`, `date`, and a column for each signal."""

import csv
from pathlib import Path

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats
from epivane.core.errors import InputError
from epivane.core.panel import Panel
from epivane.core.steps import WEEK, Step
from epivane.sources.dataset import Dataset, Place, new_counts

LARGEST_FILE = 200_000_000  # bytes
MOST_CELLS = 10_000_000  # regions × dates × signals
LONGEST_SPAN = 60  # years
_BLANKS = ("", "na", "n/a", "nan", "null")
_SHAPE = "The first row must name the columns: date, region, and one for each signal, such as cases."


def read_file(path: Path) -> Dataset:
    if path.stat().st_size > LARGEST_FILE:
        raise InputError(f"{path.name} is larger than the limit of {LARGEST_FILE // 10**6} MB.")
    try:
        rows = pd.read_csv(
            path, sep=None, engine="python", header=None, dtype="str", na_filter=False, encoding="utf-8-sig"
        )
    except UnicodeError as error:
        raise InputError(f"{path.name} is not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (OSError, ValueError, csv.Error) as error:
        raise InputError(f"Cannot read {path.name} as a table ({' '.join(str(error).split())}). {_SHAPE}") from error
    dataset = read_frame(rows.iloc[1:].set_axis(list(rows.iloc[0]), axis="columns"))
    for signal, values in dataset.panel.values.items():
        if signal not in dataset.totals and not signal.casefold().startswith("new") and _never_falls(values):
            raise InputError(
                f"{signal!r} hardly ever falls, so it may be a running total. Name the column "
                f"cumulative_{signal} if it is, or new_{signal} if it is not."
            )
    return dataset


def read_frame(frame: pd.DataFrame) -> Dataset:
    table = _tidy(frame)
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
    panel = Panel(tuple(regions), dates, step, values, signals[0])
    return Dataset(panel, dict.fromkeys(regions, Place()), totals)


def _tidy(frame: pd.DataFrame) -> pd.DataFrame:
    """Text regions, dates and numbers, with a row for each region and date at most."""
    names = [str(name).strip() for name in frame.columns]
    names = [name.casefold() if name.casefold() in ("region", "date") else name for name in names]
    table = frame.set_axis(names, axis="columns").reset_index(drop=True)
    table = table.apply(lambda column: column if column.dtype.kind in "iufM" else _text(column))
    table = table.dropna(how="all").loc[:, lambda kept: (kept.columns != "") | kept.notna().any()]
    if table.columns.has_duplicates:
        raise InputError(f"Two columns are named {table.columns[table.columns.duplicated()][0]!r}.")
    signals = [name for name in table.columns if name not in ("region", "date")]
    if "date" not in table or not signals:
        raise InputError(f"The table has no {'signal' if 'date' in table else 'date'} column. {_SHAPE}")
    if table.empty:
        raise InputError("The table has no rows.")
    regions = table["region"] if "region" in table else pd.Series("All", table.index)
    if regions.isna().any():
        raise InputError(f"The row for {table['date'][regions.isna()].iloc[0]} has no region.")
    columns = {"region": regions.astype("str"), "date": _dates(table["date"])}
    table = pd.DataFrame(columns | {name: _numbers(table[name]) for name in signals}).drop_duplicates()
    conflicts = table[table.duplicated(["region", "date"])]
    if len(conflicts):
        region, date = conflicts.iloc[0][["region", "date"]]
        raise InputError(f"{region} has two different rows for {date.date()}. Keep one, or add them up.")
    return table


def _text(column: pd.Series) -> pd.Series:
    return column.astype("str").str.strip().replace("", None)


def _dates(column: pd.Series) -> pd.Series:
    if column.dtype.kind == "M":
        dates = column.dt.tz_localize(None).dt.normalize()
    else:  # year first is the one order that cannot be misread
        day = column.astype("str").str.extract(r"^(\d{4}[-/.]\d\d?[-/.]\d\d?)(?:$|[ T])", expand=False)
        dates = pd.to_datetime(day.str.replace(r"[/.]", "-", regex=True), format="%Y-%m-%d", errors="coerce")
    if dates.isna().any():
        bad = column[dates.isna()].iloc[0]
        raise InputError(
            f"{'A row has no date' if pd.isna(bad) else f'Cannot read the date {bad!r}'}. "
            "Write dates as year-month-day, such as 2021-06-26."
        )
    return dates.dt.as_unit("s")


def _numbers(column: pd.Series) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce").astype("float64")
    bad = np.isinf(numbers)
    if column.dtype.kind not in "iuf":
        bad |= numbers.isna() & column.notna() & ~column.str.casefold().isin(_BLANKS)
        decimals = column[column.str.contains(".", regex=False)]
        if len(decimals) and decimals.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}").all():
            raise InputError(
                f"In {column.name!r}, the point in {decimals.iloc[0]} may mark thousands or decimals. "
                "Write numbers without thousands marks."
            )
    if bad.any():
        raise InputError(
            f"The column {column.name!r} holds {str(column[bad].iloc[0])!r}, which is not a plain number. "
            "Every column but region and date must hold numbers or blanks."
        )
    return numbers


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
    return step, step.dates(first, round((last - seen[0]).days / step.days) + 1)


def _never_falls(values: Floats) -> bool:
    changes = np.diff(values)
    rises, falls = (changes > 0).sum(), (changes < 0).sum()
    return bool(rises >= 20 and falls <= 0.03 * rises)
