"""Tables as CSV text."""

import re

import pandas as pd

_FORMULA = r"('*[=+\-@\t\r])"  # text that only looks guarded is guarded again, so that it reads back as it was


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no text cell for a formula."""
    guarded = {
        column: table[column].str.replace(f"^{_FORMULA}", r"'\1", regex=True)
        for column in table.columns[table.dtypes == "str"]
    }
    return table.assign(**guarded).to_csv(index=False, float_format="%.12g", lineterminator="\n")


def unguarded(cell: str) -> str:
    """The text that `to_csv` was given."""
    return re.sub(f"^'{_FORMULA}", r"\1", cell)
