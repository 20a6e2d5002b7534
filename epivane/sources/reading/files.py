"""A file's bytes or a frame, as columns under their header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from ftfy import guess_bytes
lazy import pyarrow as pa
lazy from pyarrow import parquet

from epivane.core.errors import InputError
from epivane.sources.reading.choices import Limits
from epivane.sources.reading.columns import Column, Table, as_text
from epivane.sources.reading.spellings import PLAIN_NUMBER, spelling_of
from epivane.sources.reading.workbooks import read_sheet

SUFFIXES = ("csv", "tsv", "txt", "xlsx", "xlsm", "parquet")
_ROWS_SEARCHED = 80
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"


def from_file(content: bytes, name: str, sheet: str | None, limits: Limits) -> Table:
    limits.check("file_bytes", len(content), name)
    if content.startswith(_OLD_WORKBOOK):
        raise InputError(f"{name} is an old or password-protected workbook. Save it as a plain .xlsx file.")
    if content.startswith(b"PK\x03\x04"):
        return _from_rows(*read_sheet(content, name, sheet, limits), limits)
    return _from_parquet(content, name, limits) if content.startswith(b"PAR1") else _from_text(content, name, limits)


def from_frame(frame: pd.DataFrame, limits: Limits) -> Table:
    _check_size(*frame.shape, limits)
    index = frame.index
    if any(name and name not in frame for name in index.names) or isinstance(index, pd.DatetimeIndex | pd.PeriodIndex):
        has_dates = any(kind.kind == "M" for kind in frame.dtypes) or "date" in frame
        frame = frame if has_dates and not any(index.names) else frame.reset_index(allow_duplicates=True)
    return Table(_named(list(frame.columns), [column for _, column in frame.items()]), is_frame=True)


def _check_size(rows: int, columns: int, limits: Limits) -> None:
    for name, size in (("columns", columns), ("rows", rows), ("cells", rows * columns)):
        limits.check(name, size, f"A table of {rows:,} rows by {columns:,} columns")


def _from_text(content: bytes, name: str, limits: Limits) -> Table:
    try:
        encoding = guess_bytes(content)[1]
    except UnicodeError:
        raise InputError(f"{name} is damaged. Save it again as 'CSV UTF-8'.") from None
    if b"\0" in content and encoding != "utf-16":
        raise InputError(f"{name} is not text, an Excel workbook or a Parquet file. Save it as 'CSV UTF-8'.")
    stream = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    lines = [line.lstrip("\ufeff") for line in islice(iter(lambda: stream.readline(10**6), ""), _ROWS_SEARCHED)]
    try:
        splits = {
            mark: [next(csv.reader([line.rstrip("\r\n")], delimiter=mark, skipinitialspace=True), []) for line in lines]
            for mark in ",;\t|"
        }
        separator = max(splits, key=lambda mark: _regularity(splits[mark]))
        rows = splits[separator]
        place, is_header = _find_header(rows, name)
        stream.seek(0)
        for _ in range(place):
            stream.readline()
        reader = csv.reader(iter(stream.readline, ""), delimiter=separator, skipinitialspace=True)
        header = [each.lstrip("\ufeff").strip('"') for each in next(reader)] if is_header else []
        width = max(len(header), *map(len, rows[place + is_header :]), 1)
        _check_size(max(content.count(b"\n"), content.count(b"\r")) - place - 1, width, limits)
        options: dict[str, Any] = {"header": None, "names": range(width), "na_filter": False, "skipinitialspace": True}
        body = pd.read_csv(stream, sep=separator, dtype="str", **options)
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(
            f"Cannot read {name}, counting lines from its header: {' '.join(str(error).split())}"
        ) from None
    columns = _named(header, [column for _, column in body.items()])
    if is_header and (extra := [column for column in columns[len(header) :] if len(column.values)]):
        raise InputError(
            f"{name} has rows with more cells than its header, such as one that ends in {extra[0].sample[0]!r}. "
            f"Put quotes around cells that hold {separator!r}."
        )
    return Table(columns, _above(rows[:place]), separator)


def _regularity(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the usual number of cells, if that is several; and that number."""
    return max(((times, size) for size, times in Counter(map(len, rows)).items() if size > 1), default=(0, 0))


def _from_rows(rows: list[list[Any]], notes: list[str], limits: Limits) -> Table:
    texts = [list(map(as_text, row)) for row in rows[:_ROWS_SEARCHED]]
    place, is_header = _find_header(texts, "The sheet")
    body = np.array(rows[place + is_header :], object).reshape(-1, len(rows[0]))
    _check_size(*body.shape, limits)
    cells = [pd.Series(np.where(column == "", None, column), dtype=object).infer_objects() for column in body.T]
    return Table(_named(texts[place] if is_header else [], cells), [*notes, *_above(texts[:place])])


def _from_parquet(content: bytes, name: str, limits: Limits) -> Table:
    try:
        about = parquet.read_metadata(io.BytesIO(content))
        _check_size(about.num_rows, about.num_columns, limits)
        unpacked = sum(about.row_group(group).total_byte_size for group in range(about.num_row_groups))
        limits.check("file_bytes", unpacked, f"Once unpacked, {name}")
        schema = about.schema.to_arrow_schema()
        if nested := [each.name for each in schema if pa.types.is_nested(each.type)]:
            raise InputError(f"The column {nested[0]!r} holds lists or records. Save {name} without it.")
        frame = parquet.ParquetFile(io.BytesIO(content), read_dictionary=schema.names).read().to_pandas()
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is a damaged Parquet file: {' '.join(str(error).split())}") from None
    return Table(from_frame(frame, limits).columns)


def _find_header(rows: list[list[str]], name: str) -> tuple[int, bool]:
    """The first row of the table proper, and whether it names the columns."""
    rows = [[cell.strip() for cell in row] for row in rows]
    reach = {place: max(np.flatnonzero(list(map(bool, row)))) + 1 for place, row in enumerate(rows) if any(row)}
    if not reach:
        raise InputError(f"{name} is empty.")
    filled = {place: sum(map(bool, rows[place])) for place in reach}
    usual = np.median(list(filled.values())[len(filled) // 3 :])
    # A corner may be blank, as over an index.
    full = [
        place
        for place in filled
        if filled[place] + (not rows[place][0] and reach[place] > 1 and filled[place] >= usual - 1 > 0) >= int(usual)
        and filled[place] >= min(usual, 2) - (not rows[place][0])
    ] or list(filled)

    def is_plain(place: int) -> bool:
        return not re.search(r"\d|^#", "".join(rows[place]))

    def is_remark(place: int, following: int) -> bool:
        first = next(filter(None, rows[place]))
        is_short = filled[place] <= 2 and filled[following] >= filled[place]
        return is_short and (first.endswith(":") or first[0] == "#" or is_plain(following))

    while len(full) > 2 and is_remark(*full[:2]):
        del full[0]
    pairs = zip(rows[full[0]], rows[full[min(1, len(full) - 1)]], strict=False)
    is_data = any(all(spelling_of(cell) and not PLAIN_NUMBER.fullmatch(cell) for cell in pair) for pair in pairs)
    return full[0], not is_data or len(full) == 1


def _above(rows: list[list[str]]) -> list[str]:
    count = sum(any(cell.strip() for cell in row) for row in rows)
    return [f"Lines left out above the header: {count}."] if count else []


def _named(header: Sequence[Any], cells: Sequence[pd.Series]) -> list[Column]:
    names = [" ".join(as_text(name).split()) for name in header] + [""] * (len(cells) - len(header))
    columns = [
        Column.of(name or f"Column {place}", each)
        for place, (name, each) in enumerate(zip(names, cells, strict=True), 1)
    ]
    repeated = Counter(column.name for column in columns if len(column.values))
    if twice := [name for name, times in repeated.items() if times > 1]:
        raise InputError(f"Two columns are named {twice[0]!r}. Rename or remove one.")
    return columns
