"""A column as its distinct values and a code for each row, so that the work on text is done once for each value."""

import datetime
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from epivane.core.arrays import Mask, previous_index
from epivane.core.export import unguarded

Codes = NDArray[np.signedinteger[Any]]
_SAMPLE = 200


def folded(text: str) -> str:
    """Without letter case, accents or extra spaces."""
    if not text.isascii():
        text = "".join(each for each in unicodedata.normalize("NFKD", text) if not unicodedata.combining(each))
    return " ".join(text.casefold().split())


def as_words(text: str) -> str:
    """Such as "date rep" for dateRep."""
    return " ".join(re.findall(r"[^\W\d_]+|\d+|%", folded(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", text))))


def as_text(cell: Any) -> str:
    """A workbook's or a frame's cell. A fraction gets an exponent, so that its point is never taken for thousands."""
    if isinstance(cell, float):
        return f"{cell:.0f}" if cell.is_integer() else str(cell) + "e0" * ("e" not in str(cell))
    if isinstance(cell, pd.Period):
        cell = cell.end_time
    return f"{cell.year:04}-{cell.month:02}-{cell.day:02}" if isinstance(cell, datetime.date) else str(cell)


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    codes: Codes  # into `values`; -1 is blank
    values: pd.Index  # text, or numbers that were stored as numbers

    @classmethod
    def of(cls, name: str, cells: pd.Series) -> Self:
        codes, values = pd.factorize(cells)
        if isinstance(values, pd.CategoricalIndex):
            values = values.categories[values.codes]
        if values.dtype.kind in "iuf":
            return cls(name, codes.astype(np.int32), values.astype("float64"))
        texts = values if values.dtype == "str" else pd.Index(list(map(as_text, values)), dtype="str")
        texts = texts.str.replace("[\u00a0\u2009\u202f]", " ", regex=True)
        texts = texts.str.replace("[\u200b\ufeff]", "", regex=True).str.strip()
        return cls(name, codes, texts).renamed(texts)

    @classmethod
    def stacked(cls, name: str, columns: Sequence[Column]) -> Self:
        """One under another."""
        offsets = np.cumsum([0, *(len(each.values) for each in columns)], dtype=np.int32)
        codes = [
            np.where(each.codes < 0, -1, each.codes + first) for each, first in zip(columns, offsets, strict=False)
        ]
        is_typed = all(each.is_typed for each in columns)
        first, *others = (each.values if is_typed else each.texts for each in columns)
        return cls(name, np.concatenate(codes), values := first.append(others)).renamed(values)

    def renamed(self, values: pd.Index) -> Self:
        """With one of these for each of its values. Equal ones become one, and an empty one is blank."""
        codes, distinct = pd.factorize(values.where(values != ""))
        return replace(self, codes=np.append(codes, -1).astype(np.int32)[self.codes], values=distinct)

    def take(self, rows: Mask | Codes) -> Self:
        """Less the values that these rows do not use."""
        column = replace(self, codes=self.codes[rows])
        return column if column.counts.all() else column.renamed(self.values.where(column.counts > 0))

    def by_row(self, of_values: Any, blank: Any) -> Any:
        return np.append(of_values if len(of_values) else blank, blank)[self.codes]

    def matching(self, pattern: re.Pattern[str]) -> Mask:
        """The rows whose words are wholly this."""
        return self.by_row(np.array([bool(pattern.fullmatch(as_words(text))) for text in self.texts], bool), False)

    @property
    def filled_down(self) -> Codes:
        """Its codes, with each blank as the cell above."""
        return self.codes[previous_index(self.codes >= 0).clip(min=0)]

    def text_at(self, row: int) -> str:
        return "" if self.codes[row] < 0 else as_text(self.values[self.codes[row]])

    @property
    def is_typed(self) -> bool:
        return self.values.dtype.kind == "f"

    @cached_property
    def texts(self) -> pd.Index:
        return pd.Index(list(map(as_text, self.values)), dtype="str") if self.is_typed else self.values

    @cached_property
    def words(self) -> str:
        return as_words(self.name)

    @cached_property
    def counts(self) -> Codes:
        return np.bincount(self.codes + 1, minlength=len(self.values) + 1)[1:]

    @cached_property
    def sample(self) -> list[str]:
        """Cells that are not blank, from rows all through the table."""
        codes = self.codes[self.codes >= 0]
        rows = np.linspace(0, len(codes) - 1, min(len(codes), _SAMPLE)).astype(int)
        return list(map(as_text, self.values[codes[rows]].tolist()))


@dataclass(frozen=True)
class Table:
    columns: list[Column]
    notes: list[str] = field(default_factory=list)
    separator: str | None = None  # if it was text
    is_frame: bool = False

    def __len__(self) -> int:
        return len(self.columns[0].codes) if self.columns else 0

    def head(self, rows: int) -> pd.DataFrame:
        shown = range(min(rows, len(self)))
        return pd.DataFrame({column.name: list(map(column.text_at, shown)) for column in self.columns})


def combined(first: Codes, others: Iterable[Codes]) -> Codes:
    """A code from 0 for each combination of codes."""
    key = pd.factorize(first)[0]
    for codes in others:
        key = pd.factorize(key * (int(codes.max()) + 2) + codes + 1)[0]
    return key


def key_of(columns: Sequence[Column]) -> Codes:
    return combined(columns[0].codes, (each.codes for each in columns[1:]))


def determines(key: Codes, codes: Codes) -> bool:
    """Whether rows with one key all have one code."""
    last = np.empty(key.max() + 2, codes.dtype)
    last[key] = codes
    return bool((last[key] == codes).all())


def joined(columns: list[Column], rows: int, blank: str, between: str = ", ") -> Column:
    """Each row's texts as one, in sorted order."""
    if not columns:
        return Column("", np.zeros(rows, np.int32), pd.Index([blank]))
    codes = key_of(columns)
    firsts = np.empty(codes.max() + 1, np.int64)
    firsts[codes] = np.arange(rows)
    parts = [each.take(firsts) for each in columns]
    texts = zip(*(each.by_row(each.texts.to_numpy(object), "") for each in parts), strict=True)
    names = pd.Index([between.join(map(unguarded, filter(None, each))) or blank for each in texts], dtype="str")
    return in_order(Column(columns[0].name, codes, names).renamed(names))


def in_order(column: Column) -> Column:
    order = column.values.argsort()
    return replace(column, codes=column.by_row(order.argsort(), -1), values=column.values[order])
