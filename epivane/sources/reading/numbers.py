"""Columns of text as numbers. One reading of points and commas serves a whole column."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from epivane.core.arrays import Floats, Mask
from epivane.core.errors import InputError
from epivane.sources.reading import vocabulary
from epivane.sources.reading.choices import Question, Reading
from epivane.sources.reading.columns import Column

_BLANK = r"(?i)#?n[/.]?[adr]\.?|nan|null|none|missing|unknown|suppressed|x|s|[-–—.*?:…]+|#[a-z/0]+[!?]"
_HIDDEN = r"(?:<=?|≤) ?\d+|[01] ?(?:-|–|to) ?\d\d?"  # a small count that is withheld
_NUMBER = re.compile(r"[-+−]?(?:\d[\d.,' ’]*|[.,]\d+)(?:e[-+]?\d+)? ?[%*†]*", re.IGNORECASE)
_BY_MARK = {
    "point": r"[-+]?(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?",
    "comma": r"[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?",
}
_GROUPED = r"[-+]?[1-9]\d{0,2}[.,]\d{3}"
_LARGEST, _NO_VALUE = 1e15, (-999, -9999)


class Numbers(NamedTuple):
    values: Floats
    is_hidden: Mask


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text) or re.fullmatch(r"(?:<=?|≤) ?\d+", text))


def is_numeric(column: Column) -> bool:
    """Whether most of what it holds is numbers. The rest is then an error, and never a reason to leave it out."""
    if column.is_typed:
        return True
    texts = [text for text in column.sample if not re.fullmatch(f"{_BLANK}|nil", text)]
    hidden = sum(bool(re.fullmatch(_HIDDEN, text)) and not is_number(text) for text in texts)
    numbers = sum(map(is_number, texts))
    is_named = vocabulary.is_count(column.words) or numbers > 2 * hidden
    return numbers > 0 and is_named and numbers + hidden > len(texts) / 2


def read_numbers(columns: Sequence[Column], reading: Reading, separator: str | None) -> list[Numbers]:
    """Where a column's marks could be for thousands or decimals, the other columns may tell."""
    tidied = [None if column.is_typed else _tidied(column.texts) for column in columns]
    evidence = [set() if texts is None else _marks(texts) for texts in tidied]
    everywhere = set().union(*evidence)
    found = []
    for column, texts, own in zip(columns, tidied, evidence, strict=True):
        if texts is None:
            values, is_hidden = column.values.to_numpy(), np.zeros(len(column.values), bool)
        else:
            marks = [reading.decimal] if reading.decimal else sorted(own or everywhere)
            mark = marks[0] if len(marks) == 1 else _mark_by_size(column, texts, separator)
            values, is_hidden = _parsed(column, texts, mark)
        if np.isin(values[values < 0], _NO_VALUE).all():
            values = np.where(values < 0, np.nan, values)
        if (huge := np.abs(values) > _LARGEST).any():
            raise InputError(f"The column {column.name!r} holds {column.values[huge][0]}, which is too large a count.")
        found.append(Numbers(column.by_row(values, np.nan), column.by_row(is_hidden, False)))
    return found


def _tidied(texts: pd.Index) -> pd.Index:
    texts = (
        texts.where(~texts.str.fullmatch("(?i)nil"), "0")
        .where(~texts.str.fullmatch(_BLANK), "")
        .str.normalize("NFKC")
        .str.replace("−", "-")
    )
    texts = texts.str.replace(r" ?[%*†]+$|^'", "", regex=True)
    is_spaced = texts.str.fullmatch(r"[-+]?\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?")
    return texts.where(~is_spaced, texts.str.replace("[ '’]", "", regex=True))


def _marks(texts: pd.Index) -> set[str]:
    """The decimal marks that some number here cannot do without."""
    point, comma = (texts.str.fullmatch(pattern) for pattern in _BY_MARK.values())
    return {mark for mark, only in (("point", point & ~comma), ("comma", comma & ~point)) if only.any()}


def _mark_by_size(column: Column, texts: pd.Index, separator: str | None) -> str:
    """Thousands, if the numbers without a mark are in the hundreds, or this is a count in a file that marks them so."""
    if not len(unsure := texts[texts.str.fullmatch(_GROUPED)]):
        return "comma" if _marks(texts) == {"comma"} else "point"
    signs = set(unsure.str[-4])
    plain = texts[texts.str.fullmatch(r"\d+")].astype(float).to_numpy()
    if len(signs) == 1 and not (plain >= 1000).any():
        is_counted = vocabulary.is_count(column.words) and not vocabulary.DERIVED.search(column.words)
        is_usual = (signs == {","} and separator != ";") or (signs == {"."} and separator == ";")
        if (plain >= 300).any() or (is_usual and is_counted) or (signs == {","} and separator == ","):
            return "point" if signs == {","} else "comma"
    thousands, decimals = ("point", "comma") if "," in unsure[0] else ("comma", "point")
    raise Question(
        f"In {column.name!r}, the mark in {unsure[0]} may be for thousands or decimals.",
        {"thousands": {"decimal": thousands}, "decimals": {"decimal": decimals}},
    )


def _parsed(column: Column, texts: pd.Index, mark: str) -> tuple[Floats, Mask]:
    has_exponent = texts.str.fullmatch(r"[-+]?\d+(?:[.,]\d+)?[eE][-+]?\d+")
    plain = texts.str.replace("," if mark == "point" else ".", "").where(texts.str.fullmatch(_BY_MARK[mark]))
    plain = plain.where(~has_exponent, texts).str.replace(",", ".")
    values = pd.to_numeric(plain.to_series(), errors="coerce").to_numpy(np.float64, copy=True)
    is_hidden = np.asarray(texts.str.fullmatch(_HIDDEN), bool)
    for place in np.flatnonzero(is_hidden).tolist():  # the middle of what it may be
        *lowest, highest = map(int, re.findall(r"\d+", texts[place]))
        values[place] = max(sum(lowest) + highest - bool(re.match("<(?!=)", texts[place])), 0) / 2
    if (bad := np.isnan(values) & (texts != "")).any():
        raise InputError(
            f"The column {column.name!r} holds {column.texts[bad][0]!r}, which is not a number as the others are "
            "written. Correct it, or leave it blank."
        )
    return values, is_hidden
