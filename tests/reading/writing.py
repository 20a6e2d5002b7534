"""Writing small files, and reading them back."""

import io
from pathlib import Path

import numpy as np
import xlsxwriter

from epivane.sources.reading.choices import LOCAL, Reading
from epivane.sources.reading.files import from_file
from epivane.sources.reading.reader import read_table

UPLOADS = Path(__file__).parents[1] / "uploads"


CLEAN = "date,region,cases\n2021-01-04,NA,48\n2021-01-05,NA,52\n2021-01-07,NA,7\n2021-01-04,04,1\n"


NAN = np.nan


def read(content, limits=LOCAL, **options):
    content, reading = content if isinstance(content, bytes) else content.encode(), Reading(**options)
    return read_table(from_file(content, "counts", reading.sheet, limits), reading, limits).dataset


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"default_date_format": "dd/mm/yyyy", "strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for place, row in enumerate(rows):
                sheet.write_row(place, 0, row)
    return content.getvalue()


def lines(header, *rows):
    return "\n".join([header, *(",".join(map(str, row)) for row in rows)])


DAYS = [f"2021-01-{day:02}" for day in range(4, 18)]
