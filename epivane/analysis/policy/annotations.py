"""A user's own dated notes, and their CSV file."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Annotated, Literal, Self, get_args

import pandas as pd
from pydantic import Field, model_validator

from epivane.core.errors import InputError
from epivane.core.export import unguarded
from epivane.core.names import match_name
from epivane.core.records import Day, Line, Record
from epivane.sources.dataset import Dataset
from epivane.sources.reading.choices import SHARED, Question, Reading
from epivane.sources.reading.columns import Column
lazy from epivane.sources.reading.dates import read_dates
lazy from epivane.sources.reading.files import from_file

Kind = Literal["other", "tightening", "easing", "reporting change"]
KINDS: tuple[Kind, ...] = get_args(Kind)
COLUMNS = ["date", "until", "region", "kind", "text"]
MOST_ANNOTATIONS, LONGEST_TEXT = 1000, 300
LARGEST_FILE = 2_000_000  # bytes
SHAPE = "Name the columns date and text. The columns until, region and kind are optional."


class Annotation(Record):
    date: Day
    text: Annotated[Line, Field(min_length=1, max_length=LONGEST_TEXT)]
    kind: Kind = "other"
    region: Annotated[Line, Field(max_length=200)] = ""  # blank for every region
    until: Day | None = None  # the last day, if it lasted

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.until and self.until < self.date:
            raise ValueError(f"The annotation ends on {self.until}, before it starts on {self.date}")
        return self

    @property
    def key(self) -> str:
        """Stands for it in an address, and gives nothing of it away."""
        return "own-" + hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:8]


def about(
    annotations: Iterable[Annotation], regions: Iterable[str], dataset: Dataset | None = None
) -> list[Annotation]:
    """Those for every region, or for one of these by its name or code in any letter case."""
    regions = list(regions)
    aliases = [alias for region in regions for alias in dataset.places[region].aliases] if dataset else []
    names = {name.casefold() for name in ("", *regions, *aliases)}
    return [each for each in annotations if each.region.casefold() in names]


def annotation_table(annotations: Sequence[Annotation]) -> pd.DataFrame:
    table = pd.DataFrame([each.given for each in annotations], columns=COLUMNS)
    return table.astype(dict.fromkeys(COLUMNS[:2], "datetime64[s]") | dict.fromkeys(COLUMNS[2:], "str"))


def read_annotations(content: bytes, name: str = "The file") -> tuple[list[Annotation], list[str]]:
    """All of them, and the columns that were left out. If any row cannot be read, an error."""
    columns = from_file(content, name, None, replace(SHARED, file_bytes=LARGEST_FILE)).columns
    others = [column.words for column in columns if column.words not in COLUMNS and len(column.values)]
    known = [column for column in columns if column.words in COLUMNS]
    rows = pd.DataFrame({each.words: each.by_row(each.texts.to_numpy(object), None) for each in known})
    if len(rows.columns) < len(known):
        raise InputError(f"A column is there twice. {SHAPE}")
    if missing := [column for column in ("date", "text") if column not in rows]:
        raise InputError(f"The file has no {missing[0]} column. {SHAPE}")
    table = rows.reindex(columns=COLUMNS).astype(object).dropna(how="all")
    if len(table) > MOST_ANNOTATIONS:
        raise InputError(f"{name} has {len(table):,} annotations, and the limit is {MOST_ANNOTATIONS:,}.")
    if table.empty:
        raise InputError(f"{name} has no annotations under its header.")
    # One spelling serves both columns, so either can settle whether the day or the month comes first.
    texts = pd.concat({"date": table["date"], "until": table["until"].dropna()})
    try:
        dates = read_dates(Column.of("date", texts), Reading())
    except Question as question:
        raise InputError(f"{question.text} Write the dates as year-month-day.") from None
    if len(unread := texts[pd.isna(dates.days) | bool(dates.step)]):
        raise InputError(f"Cannot read the date {unread.fillna('').iloc[0]!r}. Write it as 2021-06-26.")
    days = dict(zip(texts.index, dates.days.tolist(), strict=True))
    found = []
    for row, cells in table.fillna("").iterrows():
        try:
            if not cells["text"]:
                raise InputError("It has no text.")
            kind = match_name(cells["kind"] or KINDS[0], KINDS, "kind")
            words = {name: unguarded(cells[name]) for name in ("text", "region")}
            found.append(Annotation(date=days["date", row], until=days.get(("until", row)), kind=kind, **words))  # type: ignore[arg-type]
        except InputError as error:
            raise InputError(f"In the row for {cells['date']}: {error}") from None
    return found, others
