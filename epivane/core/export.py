"""Tables as CSV text and as workbooks."""

import io
import re
from collections.abc import Iterable, Iterator
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pandas as pd

from epivane.core.errors import InputError
from epivane.core.forecast import Forecast
from epivane.core.quantiles import LEVELS, interval

_FORMULA = r"('*[=+\-@\t\r])"  # text that only looks guarded is guarded again, so that it reads back as it was


def to_csv(table: pd.DataFrame, header: bool = True) -> str:
    """CSV in which a spreadsheet takes no text cell for a formula."""
    cells = pd.DataFrame({name: _cells(column) for name, column in table.reset_index(drop=True).items()})
    return cells.to_csv(index=False, header=header, lineterminator="\n")


def csv_pieces(tables: Iterable[pd.DataFrame]) -> Iterator[bytes]:
    """One file, from a table that is too large to hold whole."""
    return (to_csv(table, header=not number).encode() for number, table in enumerate(tables))


def to_zip(name: str, pieces: Iterable[bytes]) -> bytes:
    """An archive of one file, which is never held whole."""
    content = io.BytesIO()
    with (
        ZipFile(content, "w", ZIP_DEFLATED, compresslevel=3) as archive,
        archive.open(name, "w", force_zip64=True) as file,
    ):
        file.writelines(pieces)
    return content.getvalue()


def _cells(column: pd.Series) -> pd.Series:
    """Forecasts repeat their names, dates and levels, so each distinct value is spelled once."""
    if column.dtype != "str" and column.dtype.kind not in "fM":
        return column
    codes, distinct = column.factorize()
    if column.dtype.kind == "f":
        texts = [f"{value:.12g}" for value in distinct.tolist()]
    else:
        texts = pd.Index(distinct).astype("str").str.replace(f"^{_FORMULA}", r"'\1", regex=True).tolist()
    return pd.Series(np.array([*texts, ""], object)[codes], column.index, object)


def to_workbook(sheets: dict[str, pd.DataFrame]) -> bytes:
    """Text stays text, and nothing passes through a temporary file."""
    if any(len(table) >= 2**20 for table in sheets.values()):
        raise InputError("That is more rows than a sheet holds. Choose fewer regions, or CSV.")
    content, options = io.BytesIO(), {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with pd.ExcelWriter(
        content, "xlsxwriter", datetime_format="yyyy-mm-dd", engine_kwargs={"options": options}
    ) as book:
        for name, table in sheets.items():
            sheet = book.book.add_worksheet(name)
            sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))  # or {=1+1} would be a formula
            table.to_excel(book, sheet_name=name, index=False, freeze_panes=(1, 0))
            sheet.set_column(0, len(table.columns), 14)
    return content.getvalue()


def unguarded(cell: str) -> str:
    """The text that `to_csv` was given."""
    return re.sub(f"^'{_FORMULA}", r"\1", cell)


def forecast_workbook(forecast: Forecast) -> bytes:
    """A row for each region and step, on two sheets: the median with its ranges, and all the quantiles."""
    tasks = forecast.to_frame()[["region", "origin", "date", "step"]][:: len(LEVELS)].reset_index(drop=True)
    quantiles = forecast.quantiles.reshape(-1, len(LEVELS))
    summary = tasks.assign(signal=forecast.signal, model=forecast.model, median=forecast.median.ravel())
    for percent in (50, 95):
        summary[f"lower_{percent}"], summary[f"upper_{percent}"] = interval(quantiles, percent)
    return to_workbook({"Forecast": summary, "Quantiles": tasks.join(pd.DataFrame(quantiles, columns=list(LEVELS)))})
