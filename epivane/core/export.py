"""Tables as CSV text and as workbooks."""

import io
import re

import pandas as pd

from epivane.core.errors import InputError

_FORMULA = r"('*[=+\-@\t\r])"  # text that only looks guarded is guarded again, so that it reads back as it was


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no text cell for a formula."""
    guarded = {
        column: table[column].str.replace(f"^{_FORMULA}", r"'\1", regex=True)
        for column in table.columns[table.dtypes == "str"]
    }
    return table.assign(**guarded).to_csv(index=False, float_format="%.12g", lineterminator="\n")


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
