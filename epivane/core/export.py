"""Tables as CSV text."""

import pandas as pd


def to_csv(table: pd.DataFrame) -> str:
    """CSV in which a spreadsheet takes no text cell for a formula."""
    guarded = {
        column: table[column].str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True)
        for column in table.columns[table.dtypes == "str"]
    }
    return table.assign(**guarded).to_csv(index=False, float_format="%.12g", lineterminator="\n")
