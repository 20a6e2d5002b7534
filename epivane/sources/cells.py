"""A column of text as dates or numbers. One reading serves the whole column, and none is guessed."""

import numpy as np
import pandas as pd

from epivane.core.errors import InputError

_BLANKS = ("na", "n/a", "nan", "null")
_DATE_FORMATS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def tidied(column: pd.Series) -> pd.Series:
    """Numbers, dates, or else trimmed text in which an empty cell is missing."""
    if isinstance(column.dtype, pd.PeriodDtype):
        return column.dt.end_time
    return column if column.dtype.kind in "iufM" else column.astype("str").str.strip().replace("", None)


def as_dates(column: pd.Series) -> pd.Series:
    if column.isna().any():
        raise InputError("A row has no date. Give it one, or remove it.")
    if column.dtype.kind == "M":
        return column.dt.tz_localize(None).dt.normalize().dt.as_unit("s")
    codes, spellings = pd.factorize(column.astype("str"))
    parts = spellings.str.replace(r"[ T]\d\d?:\d\d.*", "", regex=True).str.replace(r"[-/., ]+", " ", regex=True)
    parts = parts.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", regex=True)
    readings = [pd.to_datetime(parts, format=format, errors="coerce") for format in _DATE_FORMATS]
    best = max(readings, key=lambda reading: len(reading.dropna()))
    if best.hasnans:
        raise InputError(
            f"Cannot read the date {spellings[best.isna()][0]!r}. "
            "Write all dates alike, with the year in full, such as 2021-06-26."
        )
    for other in readings:
        if not other.hasnans and not other.equals(best):
            raise InputError(
                f"In dates such as {spellings[other != best][0]!r}, either the day or the month may come first. "
                "Write them as year-month-day."
            )
    return pd.Series(best.as_unit("s")[codes], column.index)


def has_numbers(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf" or bool(column.astype("str").str.match(r"[-<.]?\d").any())


def as_numbers(column: pd.Series) -> pd.Series:
    given = column
    if column.dtype.kind not in "iuf":
        text = column.astype("str")
        given = text.mask(text.str.casefold().isin(_BLANKS))
        marked = given[given.str.contains("[.,]")]
        if len(marked) and marked.str.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}").all():
            raise InputError(
                f"In {column.name!r}, the mark in {marked.iloc[0]} may be for thousands or decimals. "
                "Write numbers without thousands marks."
            )
        given = given.str.replace("[ \u00a0\u202f](\\d{3})", r"\1", regex=True)
    numbers = pd.to_numeric(given, errors="coerce").astype("float64")
    bad = np.isinf(numbers) | (numbers.isna() & given.notna())
    if bad.any():
        raise InputError(f"The column {column.name!r} holds {str(column[bad].iloc[0])!r}, which is not a plain number.")
    return numbers
